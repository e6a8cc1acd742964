// Package suggest proposes a retry policy from a flow's own failures, by built-in rules or through
// an AI provider, and says what it would change. It owns the provider's settings, and all that is sent there.
package suggest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/runtime/audit"
	"pinflow/runtime/deploy"
	"pinflow/runtime/policy"
	"pinflow/runtime/store"
	"pinflow/runtime/values"
)

// Suggester makes suggestions. It changes no flow and no policy.
type Suggester struct {
	Store     store.Store
	Catalogue *engine.Catalogue
	Values    *values.Values
	Flows     *deploy.Deployer
	Policies  *policy.Policies
	Audit     *audit.Trail
}

// ErrNoFailures says that there is nothing to learn from.
var ErrNoFailures = errors.New("there are no failures to learn from")

// The sources of a suggestion.
const (
	BuiltIn    = "BuiltIn"
	ByProvider = "Provider"
)

// Suggestion is a policy that has passed the rules for saving.
type Suggestion struct {
	Source      string         `json:"source" enum:"BuiltIn,Provider"`
	Label       string         `json:"label" doc:"Who made it, in words."`
	Policy      policy.Policy  `json:"policy"`
	Explanation string         `json:"explanation"`
	Failures    int            `json:"failures" doc:"How many it was made from."`
	Changes     []PolicyChange `json:"changes"`
	Sent        string         `json:"sent" doc:"The exact message that went to the provider, or that the built-in rules read."`
}

// proposal is a suggestion before it is checked.
type proposal struct {
	name, explanation string
	groups            []policy.Group
}

// Suggest learns from a flow's failures of so many days. If node is a deployed Retry or Policy, only those behind it count.
func (s *Suggester) Suggest(ctx context.Context, flowID, node string, days int) (Suggestion, error) {
	flow, err := s.deployed(ctx, flowID)
	if err != nil {
		return Suggestion{}, err
	}
	deciders := s.decidersOf(flow)
	if only, found := deciders[node]; found {
		deciders = map[string]*decider{node: only}
	} else {
		node = ""
	}
	kinds, err := s.gather(ctx, store.Query{Flow: flowID, Node: node, From: time.Now().AddDate(0, 0, -days)})
	if err != nil {
		return Suggestion{}, err
	}
	if len(kinds) == 0 {
		return Suggestion{}, fmt.Errorf("%w in the last %d days", ErrNoFailures, days)
	}
	provider, err := s.Provider(ctx)
	if err != nil {
		return Suggestion{}, err
	}
	facts := summarize(flow, days, kinds, deciders)
	result := Suggestion{Source: BuiltIn, Label: "Built-in rules, no AI", Failures: facts.Failures, Sent: facts.message()}
	if provider.BaseURL != "" {
		result.Source, result.Label = ByProvider, provider.label()
	}
	s.Audit.Record(ctx, audit.Entry{Action: audit.SuggestPolicy, Flow: flowID, Node: node, What: result.Label, Count: int64(facts.Failures)})

	var proposed proposal
	if result.Source == BuiltIn {
		proposed = byRules(facts)
	} else if proposed, err = provider.ask(ctx, result.Sent); err != nil {
		return Suggestion{}, err
	}
	compiled, err := proposed.check("Retries for " + flowID)
	if err != nil {
		return Suggestion{}, &Failure{InvalidAnswer, "the suggested policy could not be saved: " + err.Error()}
	}
	result.Policy, result.Explanation, result.Changes = compiled.Policy, proposed.explanation, changes(kinds, deciders, compiled.Evaluator)
	return result, nil
}

func (s *Suggester) deployed(ctx context.Context, id string) (*flows.Flow, error) {
	newest, err := s.Flows.Revisions(ctx, id, store.Paging{Limit: 1})
	if err != nil {
		return nil, err
	}
	if len(newest.Items) == 0 {
		return nil, fmt.Errorf("%w, as the flow was never deployed", ErrNoFailures)
	}
	flow, problems := s.Catalogue.Read("", newest.Items[0].Document)
	if flow == nil {
		return nil, problems
	}
	return flow, nil
}

// check applies the rules for saving. Alerts are left to the user.
func (p proposal) check(usualName string) (policy.Compiled, error) {
	document, err := json.Marshal(policy.Policy{Name: cmp.Or(strings.TrimSpace(p.name), usualName), Groups: withoutAlerts(p.groups)})
	if err != nil {
		return policy.Compiled{}, err
	}
	return policy.Read(document)
}

func withoutAlerts(groups []policy.Group) []policy.Group {
	bare := make([]policy.Group, len(groups))
	for i, g := range groups {
		g.AlertMode, g.AlertChannelID, g.AlertHandlerID = "", "", ""
		bare[i] = g
	}
	return bare
}

func (s *summary) message() string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(s) // all its parts were decoded from JSON, or are text and numbers
	return strings.TrimSpace(text.String())
}
