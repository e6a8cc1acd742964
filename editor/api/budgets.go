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

func (s *server) resetBudget(ctx context.Context, flow string, in FlowBudgetReset) error {
	budgets, err := s.Budgets(ctx, flow)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(budgets, func(u policy.Usage) bool { return u.Policy == in.Policy && u.Group == in.Group })
	if i < 0 {
		return fmt.Errorf("a budget of the group %q in the flow %q: %w", in.Group, flow, store.ErrNotFound)
	}
	entry := audit.Entry{Action: audit.ResetBudget, Flow: flow, What: "the budget of " + budgets[i].GroupName, Count: budgets[i].Used, Reason: in.Reason}
	return s.audited(ctx, s.Policies.Reset(ctx, in.Policy, flow, in.Group), entry)
}
