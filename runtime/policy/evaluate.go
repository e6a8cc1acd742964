package policy

import (
	"fmt"
	"slices"
	"time"

	"pinflow/engine/record"
)

// Evaluator judges failures by a list of groups. It is pure, and safe for concurrent use.
type Evaluator struct {
	// groups are the enabled ones, in the order in which they are tried.
	groups []*group
}

type group struct {
	*Group
	onError, onBadResult bool
	matchers             []matcher
}

func (g *group) matches(s *subject) bool {
	applies := s.Kind == record.KindError && g.onError || s.Kind == record.KindBadResult && g.onBadResult
	return applies && (len(g.matchers) == 0 || slices.ContainsFunc(g.matchers, s.passes))
}

// Verdict is what a policy says of one failure, before the shared total is asked.
type Verdict struct {
	// Group is nil if none matched.
	Group *Group
	Retry bool
	// Delay has no jitter.
	Delay time.Duration
	// Reason says why there is no retry.
	Reason string
}

// Evaluate judges a failure of a record that has had so many retries.
func (e *Evaluator) Evaluate(failure *record.Error, retries int64) Verdict {
	s := newSubject(failure)
	i := slices.IndexFunc(e.groups, func(g *group) bool { return g.matches(&s) })
	if i < 0 {
		return Verdict{Reason: "No matching group (default block)"}
	}
	switch g := e.groups[i].Group; {
	case g.Action == Block:
		return Verdict{Group: g, Reason: "Group '" + g.Name + "' explicitly blocks this error"}
	case g.Budget == nil:
		return Verdict{Group: g, Reason: "Group '" + g.Name + "' allows retries but has no budget, so none can be scheduled"}
	case retries >= *g.Budget.MaxAttemptsPerError:
		return Verdict{Group: g, Reason: fmt.Sprintf("Per-message cap reached (%d) in group '%s'", *g.Budget.MaxAttemptsPerError, g.Name)}
	default:
		return Verdict{Group: g, Retry: true, Delay: g.Budget.DelayStrategy.before(retries)}
	}
}

// refusalAt says why a group whose total has had so many retries allows no more, or nothing.
func (g *Group) refusalAt(used int64) string {
	if total := g.Budget.MaxAttemptsTotal.Limit; total != nil && used >= *total {
		return fmt.Sprintf("Group total cap reached (%d) for group '%s'", *total, g.Name)
	}
	return ""
}

// Allowing lists the enabled groups that allow retries, in the order in which they are tried.
func (e *Evaluator) Allowing() (groups []*Group) {
	for _, g := range e.groups {
		if g.Action == Allow && g.Budget != nil {
			groups = append(groups, g.Group)
		}
	}
	return groups
}
