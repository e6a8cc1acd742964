package policy

import (
	"context"
	"encoding/json"
	"strings"

	"pinflow/engine"
	"pinflow/flows"
)

// Of gives the policy of a valid flow's node, with its id if it is shared. It is false for a node that has none.
func (p *Policies) Of(node flows.Node) (id string, compiled Compiled, ok bool) {
	var config struct {
		Policy string
		Groups []Group
	}
	if !strings.EqualFold(node.Type, Kind) || json.Unmarshal(node.Config, &config) != nil {
		return "", compiled, false
	}
	if config.Policy != "" {
		item, err := p.Get(config.Policy)
		return item.ID, item.Value, err == nil
	}
	evaluator, err := Compile("Groups", config.Groups)
	return "", Compiled{Policy{Groups: config.Groups}, evaluator}, err == nil
}

// ForgetUnused drops the budgets and alert overrides of the groups that a flow's new revision no longer has.
func (p *Policies) ForgetUnused(ctx context.Context, flow *flows.Flow) error {
	used := map[string]bool{}
	for _, node := range flow.Nodes {
		id, compiled, _ := p.Of(node)
		for _, g := range compiled.Groups {
			used[budgetKey(id, g.ID)] = true
		}
	}
	unit := &engine.Unit{Conditions: []engine.Condition{
		drop(flow.ID, func(key string, _ *Spending) bool { return !used[key] }),
		keepOverrides(flow.ID, used),
	}}
	_, err := p.store.Commit(context.WithoutCancel(ctx), []*engine.Unit{unit})
	return err
}
