// Package flowtest owns flow tests: it ties a test file to its flow, makes a trial of each test, and says what differs.
package flowtest

import (
	"context"
	"encoding/json"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/flows"
	"pinflow/runtime/policy"
	"pinflow/runtime/trial"
	"pinflow/runtime/webhook"
)

// Setting is what surrounds a flow under test.
type Setting struct {
	Catalogue *engine.Catalogue
	// Values gives the globals and partners that a test does not.
	Values   expression.Values
	Policies *policy.Policies
	Limits   engine.Limits
}

// TestOutcome is what one test came to.
type TestOutcome struct {
	Name        string       `json:"name"`
	Line        int          `json:"line"`
	Differences []Difference `json:"differences" doc:"The test has passed if there are none."`
}

// Difference is one thing that did not go as a test says.
type Difference struct {
	Line int      `json:"line"`
	What string   `json:"what" example:"sent.erp[0].payload.total"`
	Want string   `json:"want,omitempty"`
	Got  string   `json:"got,omitempty"`
	Seen []string `json:"seen,omitempty" doc:"What happened, when there was more or less of it than expected."`
}

// Run runs tests against a valid flow. Its error is the flows.Problems of Bind, or ctx's.
func (s Setting) Run(ctx context.Context, flow *flows.Flow, tests *flows.Tests) ([]TestOutcome, error) {
	if problems := Bind(tests, flow, s.Catalogue.Types()); problems != nil {
		return nil, problems
	}
	var outcomes []TestOutcome
	for _, test := range tests.Tests {
		result, err := trial.Run(ctx, s.Catalogue, trial.Trial{
			Flow: flow, Test: &test, State: test.State, Values: testValues{s.Values, &test},
			Services: []any{s.Policies, webhook.StandIn()}, Limits: s.Limits,
		})
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		j := &judge{Test: &test, Result: result, differences: []Difference{}}
		switch {
		case err != nil:
			j.add(Difference{Line: test.Line, What: "the flow cannot start: " + err.Error()})
		case result.Stopped != "":
			j.add(Difference{Line: test.Line, What: "the test was stopped, as " + result.Stopped})
		default:
			j.all()
		}
		outcomes = append(outcomes, TestOutcome{test.Name, test.Line, j.differences})
	}
	return outcomes, nil
}

// testValues puts a test's values before those around it.
type testValues struct {
	expression.Values
	test *flows.Test
}

func (v testValues) Global(set, key string) (json.RawMessage, bool) {
	if value, found := v.test.Globals.Value(set, key); found {
		return value, true
	}
	return v.Values.Global(set, key)
}

func (v testValues) Partner(id, key string) (json.RawMessage, bool) {
	if value, found := v.test.Partners.Value(id, key); found {
		return value, true
	}
	return v.Values.Partner(id, key)
}
