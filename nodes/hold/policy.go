package hold

import (
	"encoding/json"
	"errors"
	"fmt"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/runtime/notify"
	"pinflow/runtime/policy"
	"pinflow/runtime/retry"
)

type policyConfig struct {
	Policy     string          `refers:"policy" help:"A shared policy. Changes to it apply at once."`
	Groups     json.RawMessage `widget:"policy-groups" channels:"alertChannelId" help:"A policy of this node's own, in place of a shared one."`
	History    string          `default:"All" choices:"Failures,All" advanced:"true" help:"All also keeps an exchange for each record that succeeds at once."`
	DeadLetter bool            `default:"true" advanced:"true" help:"Keep a dead letter even when the GaveUp branch has taken the record."`
	Capacity
}

func (c policyConfig) Check() []flows.Problem {
	_, err := c.inline()
	problems, _ := errors.AsType[flows.Problems](err)
	return problems
}

// inline gives nil for a node with a shared policy.
func (c policyConfig) inline() (*policy.Evaluator, error) {
	var groups []policy.Group
	if c.Groups != nil {
		if err := policy.Decode(c.Groups, "Groups", &groups); err != nil {
			return nil, err
		}
	}
	switch {
	case c.Policy != "" && len(groups) > 0:
		return nil, flows.Problems{{Field: "Groups", Message: "a node has a shared Policy or its own Groups, not both"}}
	case c.Policy == "" && len(groups) == 0:
		return nil, flows.Problems{{Field: "Policy", Message: "choose a shared policy, or give the node Groups of its own"}}
	case c.Policy != "":
		return nil, nil
	}
	return policy.Compile("Groups", groups)
}

// Policy is the node type policy.
func Policy() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "policy", Title: "Policy", Group: "Reliability", Icon: "scale",
		Summary: "A Retry that decides by the kind of failure, within budgets.",
		Help: "A record goes to `Output` at once. If anything there fails, the policy's first matching group says whether it is tried again, and when. " +
			"A failure that no group matches is not retried.\n\n" +
			"A group limits the retries of each record, and those of the whole flow. A total that is used up comes back with the next success, or when someone resets it.\n\n" +
			"A record that gets no retry becomes a dead letter, and then goes to `GaveUp`, where `error.reason` says why.",
		Outputs: []flows.Pin{
			{Name: engine.OutputPin, Help: "The branch that is tried and retried."},
			{Name: "GaveUp", Failure: true, OwnHop: true, Help: "The original record, once the policy allows no more retries."},
		},
		Traits: flows.Traits{Holder: true, Catches: true},
	}, func(cfg policyConfig, setup *engine.Setup) (engine.Node, error) {
		inline, err := cfg.inline()
		if err != nil {
			return nil, err
		}
		policies, _ := engine.Service[*policy.Policies](setup)
		if inline == nil && (policies == nil || !policies.Has(cfg.Policy)) {
			return nil, flows.Problem{Field: "Policy", Message: fmt.Sprintf("there is no policy %q", cfg.Policy)}
		}
		_, live := engine.Service[notify.Alerts](setup)
		decider := &policy.Decider{Flow: setup.Flow, Shared: cfg.Policy, Inline: inline, Policies: policies, Dry: !live}
		return policyNode{Decider: decider, Mechanism: &retry.Mechanism{
			Output: setup.Output(engine.OutputPin), GaveUp: setup.Output("GaveUp"),
			State: setup.State, Limits: setup.Limits, Decider: decider,
			Settings:  engine.Holding{Workers: cfg.Workers, MaxSize: cfg.MaxSize},
			RecordAll: cfg.History == "All", DeadLetter: cfg.DeadLetter,
		}}, nil
	})
}

// policyNode holds records as a Retry does, and shows its budgets.
type policyNode struct {
	*retry.Mechanism
	*policy.Decider
}
