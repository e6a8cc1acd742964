package policy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime/notify"
	"pinflow/runtime/registry"
	"pinflow/runtime/store"
)

// Kind is the kind of a shared policy's document, and of a reference to one.
const Kind = "policy"

// Compiled is a shared policy that is ready to judge.
type Compiled struct {
	Policy
	*Evaluator
}

// Policies are the shared policies of a store, and the budgets of all.
type Policies struct {
	*registry.Registry[Compiled]
	store  store.Store
	alerts *notify.Notifications
}

// Open loads the policies.
func Open(ctx context.Context, s store.Store, alerts *notify.Notifications) (*Policies, error) {
	shared, err := registry.Open(ctx, s, Kind, Read)
	return &Policies{shared, s, alerts}, err
}

// Fixed gives shared policies for a dry run, which only reads them.
func Fixed(byID map[string]Compiled) *Policies {
	return &Policies{Registry: registry.Fixed(Kind, byID)}
}

// Read checks a policy's document, in which an id is passed over. Its error is a flows.Problems.
func Read(document []byte) (compiled Compiled, err error) {
	var given struct {
		Policy
		ID string `json:"id"`
	}
	if err := Decode(document, "", &given); err != nil {
		return compiled, err
	}
	compiled.Policy = Policy{Name: strings.TrimSpace(given.Name), Groups: append([]Group{}, given.Groups...), AlertChannelID: given.AlertChannelID}
	compiled.Evaluator, err = Compile("groups", compiled.Groups)
	if problems, _ := errors.AsType[flows.Problems](err); compiled.Name == "" || len(compiled.Name) > 200 {
		err = append(problems, flows.Problem{Field: "name", Message: "is required, and has at most 200 characters"})
	}
	return compiled, err
}

// Save stores a policy, which running flows follow from their next failure. The budgets of groups that it no longer has go.
func (p *Policies) Save(ctx context.Context, id string, document []byte, expect store.Version) (registry.Item[Compiled], error) {
	compiled, err := Read(document)
	if err != nil {
		return registry.Item[Compiled]{}, err
	}
	if err := flows.Unresolved(compiled.Channels(), func(_, id string) bool { return p.alerts.Has(id) }).Err(); err != nil {
		return registry.Item[Compiled]{}, err
	}
	encoded, _ := json.Marshal(compiled.Policy) // it was decoded from JSON
	item, err := p.Put(ctx, id, encoded, expect)
	if err == nil {
		err = p.dropInAllFlows(ctx, id, func(group string) bool {
			return !slices.ContainsFunc(compiled.Groups, func(g Group) bool { return g.ID == group })
		})
	}
	return item, err
}

// Remove deletes a policy with its budgets.
func (p *Policies) Remove(ctx context.Context, id string, expect store.Version) error {
	if err := p.Delete(ctx, id, expect); err != nil {
		return err
	}
	return p.Reset(ctx, id, "", "")
}

// Reset gives a flow a group's whole total again. An empty policy stands for the inline ones, and an empty flow or group for all.
func (p *Policies) Reset(ctx context.Context, policy, flow, group string) error {
	picks := func(id string) bool { return group == "" || id == group }
	if flow == "" {
		return p.dropInAllFlows(ctx, policy, picks)
	}
	return p.dropIn(ctx, []string{flow}, policy, picks)
}

func (p *Policies) dropInAllFlows(ctx context.Context, policy string, picks func(group string) bool) error {
	stored, err := p.store.Documents(ctx, budgetKind, "", store.Paging{})
	if err != nil {
		return err
	}
	var ids []string
	for _, document := range stored.Items {
		ids = append(ids, document.ID)
	}
	return p.dropIn(ctx, ids, policy, picks)
}

func (p *Policies) dropIn(ctx context.Context, flowIDs []string, policy string, picks func(group string) bool) error {
	unit := &engine.Unit{}
	for _, flow := range flowIDs {
		unit.Conditions = append(unit.Conditions, drop(flow, func(key string, _ *Spending) bool {
			group, ours := strings.CutPrefix(key, budgetKey(policy, ""))
			return ours && picks(group)
		}))
	}
	_, err := p.store.Commit(context.WithoutCancel(ctx), []*engine.Unit{unit})
	return err
}

// FlowDeletion gives the store changes that take a deleted flow's budgets with it.
func FlowDeletion(flow string) []store.Change {
	return []store.Change{{Kind: budgetKind, ID: flow}, {Kind: overrideKind, ID: flow}}
}

// Usage is one budget of one flow.
type Usage struct {
	Flow          string     `json:"flow"`
	Policy        string     `json:"policy,omitempty" doc:"Empty for an inline policy."`
	Group         string     `json:"group"`
	GroupName     string     `json:"groupName"`
	Used          int64      `json:"used"`
	Total         *int64     `json:"total" doc:"Null is no limit."`
	ExhaustedAt   *time.Time `json:"exhaustedAt" doc:"When the total was used up."`
	Refused       int64      `json:"refused" doc:"The failures that have got no retry since."`
	LastFailureAt time.Time  `json:"lastFailureAt,omitzero"`
	LastExchange  record.ID  `json:"lastExchange,omitzero"`
	Alert         Alerting   `json:"alert"`
}

func usageOf(flow, policy string, evaluator *Evaluator, spent budgets) (all []Usage) {
	for _, g := range evaluator.Allowing() {
		usage := Usage{Flow: flow, Policy: policy, Group: g.ID, GroupName: g.Name, Total: g.Budget.MaxAttemptsTotal.Limit}
		if s := spent[budgetKey(policy, g.ID)]; s != nil {
			usage.Used, usage.LastFailureAt, usage.LastExchange = s.Used, s.LastFailureAt, s.LastExchange
			if g.refusalAt(s.Used) != "" {
				// A total that was lowered has been used up since the last failure.
				usage.ExhaustedAt, usage.Refused = new(cmp.Or(s.ExhaustedAt, s.LastFailureAt)), s.Refused
			}
		}
		all = append(all, usage)
	}
	return all
}
