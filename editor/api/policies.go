package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime/policy"
	"pinflow/runtime/registry"
)

func (s *server) policyRoutes() {
	route(s, operation("listPolicies", "GET /api/retrypolicies", "List the shared policies"), s.listPolicies)
	route(s, operation("getPolicy", "GET /api/retrypolicies/{id}", "Get a policy, with its defaults filled in"), s.getPolicy)
	mayCreate(takes[policy.Policy](s, route(s, operation("putPolicy", "PUT /api/retrypolicies/{id}", "Create or replace a policy"), s.putPolicy)))
	route(s, operation("deletePolicy", "DELETE /api/retrypolicies/{id}", "Delete a policy that no flow uses"), s.deletePolicy)
	takes[PolicyTest](s, route(s, operation("testPolicy", "POST /api/retrypolicies/test", "Say what groups do with a failure that repeats"), s.testPolicy))
	s.budgetRoutes()
}

// takes documents a raw body that its handler reads itself, to name every problem in its own words.
func takes[T any](s *server, op *huma.Operation) *huma.Operation {
	op.RequestBody.Content = content(jsonType, schemaOf[T](s))
	return op
}

// SharedPolicy is a policy that any flow can use.
type SharedPolicy struct {
	ID string `json:"id"`
	policy.Policy
}

func sharedPolicy(item registry.Item[policy.Compiled]) SharedPolicy {
	return SharedPolicy{item.ID, item.Value.Policy}
}

// PolicySummary is a policy in the list.
type PolicySummary struct {
	SharedPolicy
	UpdatedAt time.Time `json:"updatedAt"`
	Flows     []string  `json:"flows" doc:"Those whose draft or deployed revision uses it."`
	Exhausted int       `json:"exhausted" doc:"How many of its budgets are used up."`
}

func (s *server) listPolicies(ctx context.Context, _ *nothing) (*answer[List[PolicySummary]], error) {
	budgets, err := s.allBudgets(ctx)
	return wholeList(s.Policies.List(), func(item registry.Item[policy.Compiled]) PolicySummary {
		users, failure := s.FlowsUsing(ctx, policy.Kind, item.ID)
		err = cmp.Or(err, failure)
		exhausted := slices.DeleteFunc(slices.Clone(budgets), func(u policy.Usage) bool { return u.Policy != item.ID || u.ExhaustedAt == nil })
		return PolicySummary{sharedPolicy(item), item.Updated.UTC(), append([]string{}, users...), len(exhausted)}
	}), err
}

// PolicyPath names a policy.
type PolicyPath struct {
	ID string `path:"id"`
}

func (s *server) getPolicy(_ context.Context, in *PolicyPath) (*tagged[SharedPolicy], error) {
	item, err := s.Policies.Get(in.ID)
	return &tagged[SharedPolicy]{ETag: etag(item.Version), Body: sharedPolicy(item)}, err
}

func (s *server) putPolicy(ctx context.Context, in *struct {
	PolicyPath
	Creating
	RawBody []byte
},
) (*written[SharedPolicy], error) {
	current, missing := s.Policies.Get(in.ID)
	expect, err := in.expect(current.Version, missing)
	if err != nil {
		return nil, err
	}
	item, err := s.Policies.Save(ctx, in.ID, in.RawBody, expect)
	return wrote(missing != nil, item.Version, sharedPolicy(item)), err
}

func (s *server) deletePolicy(ctx context.Context, in *struct {
	PolicyPath
	Precondition
},
) (*nothing, error) {
	current, err := s.Policies.Get(in.ID)
	if err != nil {
		return nil, err
	}
	expect, err := in.expect(current.Version, nil)
	if err != nil {
		return nil, err
	}
	return nil, s.DeletePolicy(ctx, in.ID, expect)
}

const maxSimulated = 1000

// PolicyTest is groups and a failure to try them on.
type PolicyTest struct {
	Groups             []policy.Group `json:"groups"`
	ResultType         string         `json:"resultType,omitempty" enum:"Error,BadResult"`
	Content            string         `json:"content" doc:"An Error's text, or a BadResult's body."`
	Error              string         `json:"error,omitempty" doc:"A BadResult's text, for matchers that look at its status."`
	AttemptsToSimulate int            `json:"attemptsToSimulate,omitempty" minimum:"1" maximum:"1000" doc:"10 unless given."`
}

// PolicyTestResult ends with the first refusal.
type PolicyTestResult struct {
	Attempts []policy.Attempt `json:"attempts"`
}

func (s *server) testPolicy(_ context.Context, in *struct{ RawBody []byte }) (*answer[PolicyTestResult], error) {
	test := PolicyTest{ResultType: string(record.KindError), AttemptsToSimulate: 10}
	if err := policy.Decode(in.RawBody, "", &test); err != nil {
		return nil, err
	}
	if test.AttemptsToSimulate < 1 || test.AttemptsToSimulate > maxSimulated {
		return nil, invalid(flows.Problem{Field: "attemptsToSimulate", Message: fmt.Sprintf("must be from 1 to %d", maxSimulated)})
	}
	if len(test.Content)+len(test.Error) > maxShownBytes {
		return nil, invalid(flows.Problem{Field: "content", Message: fmt.Sprintf("may have at most %d KiB", maxShownBytes>>10)})
	}
	failure := policy.Sample(record.KindError, test.Content, "")
	if strings.EqualFold(test.ResultType, string(record.KindBadResult)) {
		failure = policy.Sample(record.KindBadResult, test.Error, test.Content)
	} else if !strings.EqualFold(test.ResultType, string(record.KindError)) {
		return nil, invalid(flows.Problem{Field: "resultType", Message: "must be Error or BadResult"})
	}
	evaluator, err := policy.CompileDraft("groups", test.Groups)
	if err != nil {
		return nil, err
	}
	return &answer[PolicyTestResult]{PolicyTestResult{evaluator.Simulate(failure, test.AttemptsToSimulate, s.Limits)}}, nil
}
