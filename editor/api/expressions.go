package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime/store"
)

const (
	maxEvaluationBytes = 4 << 20
	maxResultBytes     = 4 << 10
	evaluationTime     = 2 * time.Second
)

func (s *server) expressionRoutes() {
	route(s, operation("listFunctions", "GET /api/expressions/functions", "List the functions that expressions can call"), listFunctions)
	op := operation("evaluateExpression", "POST /api/expressions/evaluate", "Work out a config field for a sample, with every secret as ***")
	op.MaxBodyBytes = maxEvaluationBytes
	route(s, op, evaluator{s.Values, s.Store, make(chan struct{}, 1)}.evaluate)
}

func listFunctions(context.Context, *nothing) (*answer[List[string]], error) {
	names := expression.Functions()
	return &answer[List[string]]{List[string]{Items: names, Total: int64(len(names))}}, nil
}

// Evaluation asks what a config field gives.
type Evaluation struct {
	Kind   flows.FieldKind   `json:"kind" enum:"text,integer,number,condition,expression,value"`
	Source string            `json:"source" maxLength:"65536" doc:"What the field holds; for a value, its JSON."`
	Sample *EvaluationSample `json:"sample,omitempty"`
	Flow   string            `json:"flow,omitempty" maxLength:"200" doc:"The flow whose state is read."`
}

// EvaluationSample is a record as text, so that its digits stay.
type EvaluationSample struct {
	Payload string `json:"payload"`
	Meta    string `json:"meta,omitempty" doc:"A JSON object."`
	Error   string `json:"error,omitempty" doc:"A JSON object, as expressions see it."`
}

// Evaluated has a result or a problem, or needs a sample.
type Evaluated struct {
	Result      string `json:"result,omitempty" doc:"The first 4 KiB of the result's JSON."`
	Clipped     bool   `json:"clipped,omitempty"`
	Problem     string `json:"problem,omitempty" doc:"Why it does not compile, or fails on the sample."`
	NeedsSample bool   `json:"needsSample,omitempty"`
}

type evaluator struct {
	values    expression.Values
	documents store.Documents
	// turn lets one evaluation run at a time, so that typing never takes more than one core from the flows.
	turn chan struct{}
}

func (e evaluator) evaluate(ctx context.Context, in *struct{ Body Evaluation }) (*answer[Evaluated], error) {
	sample, err := in.Body.Sample.record()
	if err != nil {
		return nil, err
	}
	state, err := store.State(ctx, e.documents, in.Body.Flow)
	if err != nil {
		return nil, err
	}
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, evaluationTime)
	defer cancel()
	return &answer[Evaluated]{evaluated(expression.Preview(ctx, e.values, in.Body.Kind, in.Body.Source, sample, state.Value))}, nil
}

func evaluated(result []byte, err error) Evaluated {
	shown := func(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxResultBytes)], "") }
	switch {
	case errors.Is(err, expression.ErrNoSample):
		return Evaluated{NeedsSample: true}
	case err != nil:
		return Evaluated{Problem: shown(record.AsError(err).Message)}
	}
	return Evaluated{Result: shown(string(result)), Clipped: len(result) > maxResultBytes}
}

func (s *EvaluationSample) record() (*record.Record, error) {
	if s == nil {
		return nil, nil
	}
	r := record.Record{ID: record.NewID(time.Now()), Payload: []byte(s.Payload), Meta: []byte(cmp.Or(strings.TrimSpace(s.Meta), "{}"))}
	r.JSON = json.Valid(r.Payload)
	if r.Meta[0] != '{' || !json.Valid(r.Meta) {
		return nil, invalid(flows.Problem{Field: "sample.meta", Message: "must be a JSON object"})
	}
	if s.Error == "" {
		return &r, nil
	}
	var seen struct {
		record.Error
		RetryAfter float64 // in seconds
	}
	if json.Unmarshal([]byte(s.Error), &seen) != nil {
		return nil, invalid(flows.Problem{Field: "sample.error", Message: "must be a JSON object with the fields of an error"})
	}
	seen.Error.RetryAfter = time.Duration(seen.RetryAfter * float64(time.Second))
	r.Error = &seen.Error
	return &r, nil
}
