package suggest

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pinflow/engine/record"
	"pinflow/runtime/policy"
)

var (
	placeholder = regexp.MustCompile(`\s*(<\w+>|…)\s*`)
	// passing is how a line speaks of trouble that ends by itself.
	passing = regexp.MustCompile(`(?i)^\w+: (408|429|5\d\d):|time(d )?out|connection|unavailable|temporar|try again|busy|\b(dead)?lock(ed)?\b|rate limit|too many|quota`)
	// outages are the types of failures that are no fault of the record.
	outages = []string{record.TypeHTTPRequest, record.TypeTimeout, record.TypeCircuitOpen, record.TypeSMTP, record.TypeIO}
)

// byRules is the built-in suggester. Whatever it sees, it covers outages, so that the first one finds the flow ready.
func byRules(s *summary) proposal {
	var limited, down, recovering int
	var recovers, lasts []policy.Matcher
	for _, kind := range s.Errors {
		errorType, message, _ := strings.Cut(kind.Line, ": ")
		switch {
		case strings.HasPrefix(message, "429:"):
			limited += kind.Count
		case slices.Contains(outages, errorType):
			down += kind.Count
		case kind.RetrySucceeded > 0 || passing.MatchString(kind.Line):
			recovers, recovering = append(recovers, matcherFor(kind.Line)), recovering+kind.Count
		default:
			lasts = append(lasts, matcherFor(kind.Line))
		}
	}

	p := proposal{explanation: "Outages are retried for about three hours, starting after a minute so that an open breaker has cooled down."}
	if limited > 0 {
		p.add("Rate limits", "A longer wait that the partner asks for is kept.", backoff(10, 60, 900, limited), regex(`^429:`))
		p.explanation += " Rate limits have a budget of their own."
	}
	var ofOutages []policy.Matcher
	for _, name := range outages {
		ofOutages = append(ofOutages, policy.Matcher{Type: "exceptionType", Value: json.RawMessage(strconv.Quote(name))})
	}
	p.add("Outages", "Server errors, timeouts, and trouble with the network or the disk.", backoff(8, 60, 3600, down), ofOutages...)
	if recovers != nil {
		p.add("Errors that pass", "A retry has cured these, or their text says that they pass.", backoff(5, 30, 900, recovering), recovers...)
		p.explanation += " Other errors that a retry has cured, or that sound temporary, get five retries."
	}
	if lasts != nil {
		p.add("Errors that last", "No retry has cured these.", nil, lasts...)
		p.explanation += " Errors that no retry has cured become dead letters at once."
	}
	p.addBadResponses(s)
	return p
}

// addBadResponses keeps what the user has decided about them, since a count gives no reason to change it.
func (p *proposal) addBadResponses(s *summary) {
	var kept []policy.Group
	for _, current := range s.Current {
		for _, g := range current.Groups {
			g.Matchers = slices.DeleteFunc(slices.Clone(g.Matchers), func(m policy.Matcher) bool { return m.Type == "exceptionType" })
			if slices.Contains(g.AppliesTo, string(record.KindBadResult)) && len(g.Matchers) > 0 {
				g.AppliesTo = []string{string(record.KindBadResult)}
				kept = append(kept, g)
			}
		}
	}
	for _, g := range kept[:min(len(kept), policy.MaxGroups-len(p.groups))] {
		if slices.ContainsFunc(p.groups, func(other policy.Group) bool { return other.ID == g.ID }) {
			g.ID = fmt.Sprintf("bad-responses-%d", len(p.groups))
		}
		p.groups = append(p.groups, g)
	}
	if kept != nil {
		p.explanation += " Your groups for bad responses stay."
	} else if s.BadResponses > 0 {
		p.add("Bad responses", "The other side has answered, and refused the record.", nil, regex(".*"))
		p.groups[len(p.groups)-1].AppliesTo = []string{string(record.KindBadResult)}
		p.explanation += " Bad responses are not retried, since the same record would be refused again."
	}
}

// add appends a group for errors, which blocks them if it has no budget.
func (p *proposal) add(name, notes string, budget *policy.Budget, matchers ...policy.Matcher) {
	g := policy.Group{
		ID: policy.Slug(name), Name: name, Notes: notes, Priority: new(len(p.groups) + 1),
		AppliesTo: []string{string(record.KindError)}, Matchers: matchers, Action: policy.Allow, Budget: budget,
	}
	if budget == nil {
		g.Action = policy.Block
	}
	p.groups = append(p.groups, g)
}

// backoff has a total that would have let every failure that was seen use all its retries.
func backoff(retries int64, firstSeconds, longestSeconds float64, seen int) *policy.Budget {
	const step = 1000
	total := (int64(seen)*retries/step + 1) * step
	return &policy.Budget{
		MaxAttemptsPerError: &retries, MaxAttemptsTotal: policy.Total{Given: true, Limit: &total},
		DelayStrategy: &policy.Delay{Type: "exponential", InitialDelayMs: new(firstSeconds * 1000), MaxDelayMs: new(longestSeconds * 1000)},
	}
}

func regex(pattern string) policy.Matcher { return policy.Matcher{Type: "regex", Pattern: pattern} }

// matcherFor fits the errors that a line stands for.
func matcherFor(line string) policy.Matcher {
	parts := placeholder.Split(line, -1)
	for i := range parts {
		parts[i] = regexp.QuoteMeta(parts[i])
	}
	m := regex("^" + strings.Join(parts, ".*"))
	m.Flags = new("is")
	return m
}
