package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"pinflow/runtime/audit"
	"pinflow/runtime/policy"
	"pinflow/runtime/store"
)

func (s *server) budgetRoutes() {
	route(s, operation("listPolicyUsage", "GET /api/retrypolicies/{id}/usage", "List a policy's budgets in each deployed flow"), s.listPolicyUsage)
	route(s, operation("resetPolicyUsage", "POST /api/retrypolicies/{id}/usage/reset", "Give a budget its whole total again"), s.resetPolicyUsage)
	route(s, operation("listFlowBudgets", "GET /api/flows/{id}/budgets", "List a flow's budgets, those of inline policies too"), s.listFlowBudgets)
	route(s, operation("resetFlowBudget", "POST /api/flows/{id}/budgets/reset", "Give one of a flow's budgets its whole total again"), s.resetFlowBudget)
	route(s, operation("routePolicyAlert", "PUT /api/retrypolicies/{id}/usage/alert", "Say where one flow's alert for a group goes"), s.routePolicyAlert)
	route(s, operation("routeFlowAlert", "PUT /api/flows/{id}/budgets/alert", "Say where the alert for one of a flow's budgets goes"), s.routeFlowAlert)
}

func (s *server) allBudgets(ctx context.Context) (all []policy.Usage, err error) {
	for _, flow := range s.Flows.Deployed() {
		some, err := s.Budgets(ctx, flow)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}

func (s *server) listPolicyUsage(ctx context.Context, in *PolicyPath) (*answer[List[policy.Usage]], error) {
	if _, err := s.Policies.Get(in.ID); err != nil {
		return nil, err
	}
	all, err := s.allBudgets(ctx)
	return wholeList(slices.DeleteFunc(all, func(u policy.Usage) bool { return u.Policy != in.ID }), same), err
}

func (s *server) listFlowBudgets(ctx context.Context, in *FlowPath) (*answer[List[policy.Usage]], error) {
	if _, err := s.Drafts.Stored(ctx, in.ID); err != nil {
		return nil, err
	}
	budgets, err := s.Budgets(ctx, in.ID)
	return wholeList(budgets, same), err
}

// BudgetReset names a budget of a shared policy.
type BudgetReset struct {
	Flow           string `json:"flow,omitempty"`
	SubscriptionID string `json:"subscriptionId,omitempty" doc:"Another name for flow."`
	Group          string `json:"group" doc:"The group's id."`
	Reason         string `json:"reason,omitempty" maxLength:"1000"`
}

func (s *server) resetPolicyUsage(ctx context.Context, in *struct {
	PolicyPath
	Body BudgetReset
},
) (*nothing, error) {
	return nil, s.resetBudget(ctx, cmp.Or(in.Body.Flow, in.Body.SubscriptionID), FlowBudgetReset{in.ID, in.Body.Group, in.Body.Reason})
}

// FlowBudgetReset names a budget of a flow.
type FlowBudgetReset struct {
	Policy string `json:"policy,omitempty" doc:"Empty for an inline policy."`
	Group  string `json:"group" doc:"The group's id."`
	Reason string `json:"reason,omitempty" maxLength:"1000"`
}

func (s *server) resetFlowBudget(ctx context.Context, in *struct {
	FlowPath
	Body FlowBudgetReset
},
) (*nothing, error) {
	return nil, s.resetBudget(ctx, in.ID, in.Body)
}

func (s *server) budget(ctx context.Context, flow, policyID, group string) (policy.Usage, error) {
	budgets, err := s.Budgets(ctx, flow)
	if err != nil {
		return policy.Usage{}, err
	}
	i := slices.IndexFunc(budgets, func(u policy.Usage) bool { return u.Policy == policyID && u.Group == group })
	if i < 0 {
		return policy.Usage{}, fmt.Errorf("a budget of the group %q in the flow %q: %w", group, flow, store.ErrNotFound)
	}
	return budgets[i], nil
}

func (s *server) resetBudget(ctx context.Context, flow string, in FlowBudgetReset) error {
	budget, err := s.budget(ctx, flow, in.Policy, in.Group)
	if err != nil {
		return err
	}
	entry := audit.Entry{Action: audit.ResetBudget, Flow: flow, What: "the budget of " + budget.GroupName, Count: budget.Used, Reason: in.Reason}
	return s.audited(ctx, s.Policies.Reset(ctx, in.Policy, flow, in.Group), entry)
}

// AlertOverride is one flow's own route for the alert of a shared policy's group. Inherit removes it.
type AlertOverride struct {
	Flow           string `json:"flow,omitempty"`
	SubscriptionID string `json:"subscriptionId,omitempty" doc:"Another name for flow."`
	Group          string `json:"group" doc:"The group's id."`
	policy.Route
}

func (s *server) routePolicyAlert(ctx context.Context, in *struct {
	PolicyPath
	Body AlertOverride
},
) (*nothing, error) {
	return nil, s.routeAlert(ctx, cmp.Or(in.Body.Flow, in.Body.SubscriptionID), FlowAlertOverride{in.ID, in.Body.Group, in.Body.Route})
}

// FlowAlertOverride is a flow's own route for the alert of one of its budgets. Inherit removes it.
type FlowAlertOverride struct {
	Policy string `json:"policy,omitempty" doc:"Empty for an inline policy."`
	Group  string `json:"group" doc:"The group's id."`
	policy.Route
}

func (s *server) routeFlowAlert(ctx context.Context, in *struct {
	FlowPath
	Body FlowAlertOverride
},
) (*nothing, error) {
	return nil, s.routeAlert(ctx, in.ID, in.Body)
}

func (s *server) routeAlert(ctx context.Context, flow string, in FlowAlertOverride) error {
	if _, err := s.budget(ctx, flow, in.Policy, in.Group); err != nil {
		return err
	}
	return s.Policies.Override(ctx, in.Policy, flow, in.Group, in.Route)
}
