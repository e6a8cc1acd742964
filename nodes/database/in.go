package database

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/nodes/into"
)

var quotedDate = regexp.MustCompile(`^"\d{4}-\d\d-\d\d`)

type inConfig struct {
	Address
	Query      expression.Text `required:"true" example:"SELECT * FROM orders WHERE state = :state" widget:"sql" help:"One SELECT, with :name for each value."`
	Parameters parameters      `help:"The value of each :name."`
	Cursor     string          `example:"updated_at" help:"A column of the result that only grows. Each run then reads only what is new, in that order. Leave it empty to read every row each time."`
	Into       string          `default:"payload" advanced:"true" help:"Where a row goes: payload, or a field such as payload.row of the record that called."`
	Tuning
}

func (c inConfig) Check() []flows.Problem {
	var p problems
	s, err := (&query{text: c.Query, parameters: c.Parameters}).check(p.checkLink(c.Address, c.Tuning))
	if s != nil && c.Cursor != "" {
		err = s.takesCursor()
	}
	p.note("Query", err)
	_, err = into.Parse(c.Into)
	p.note("Into", err)
	return p
}

// In is the node type sql-in.
func In(pools *Pools) *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "sql-in", Title: "SQL in", Group: "Sources", Icon: "database",
		Summary: "Reads a query's rows, one record for each.",
		Help: "Runs `Query` each time `Input` is called, as a rule by a Schedule. With `Input` unwired, it runs once when the flow starts.\n\n" +
			"Set `Cursor` to a column such as `id` or `updated_at`, and it remembers how far it got, also across a crash. " +
			"It adds the condition and the order to your query by itself.\n\n" +
			"It only reads. To mark a row as done, put an SQL out behind it.",
		Inputs:  []flows.Pin{{Name: engine.InputPin, Help: "Runs the query."}},
		Outputs: []flows.Pin{{Name: engine.OutputPin, OwnHop: true, Help: "One record for each row."}},
		Traits:  flows.Traits{Source: true, Connects: true, Testable: true},
	}, func(cfg inConfig, setup *engine.Setup) (engine.Node, error) {
		place, err := into.Parse(cfg.Into)
		n := &inNode{
			link: pools.link(cfg.Address, cfg.Tuning), name: setup.Flow + "/" + setup.Node,
			query: query{text: cfg.Query, parameters: cfg.Parameters}, cursor: cfg.Cursor, into: place,
			called: setup.Called(), inlet: setup.Inlet, scopes: setup.Scopes, out: setup.Output(engine.OutputPin), log: setup.Log,
		}
		n.reads = true
		return n, err
	})
}

type inNode struct {
	*link
	name   string
	query  query
	cursor string
	into   into.Place

	called bool
	inlet  engine.Inlet
	scopes *expression.Pool
	out    *engine.Output
	log    zerolog.Logger
}

// Handle reads for a trigger.
func (n *inNode) Handle(h *engine.Hop, trigger record.Record) error {
	r := &reading{inNode: n, trigger: trigger, origin: h.Delivery(), run: trigger.Trace.Run}
	r.found = func(rows int64) { h.Found(n.out, r.run, engine.Found{Records: rows}) }
	r.found(0)
	if err := n.into.Fits(trigger); err != nil {
		return err
	}
	return r.read(h.Context(), h.Scope(trigger))
}

// Produce reads once, as a run of its own, unless the node waits to be called.
func (n *inNode) Produce(ctx context.Context) error {
	if n.called {
		return nil
	}
	scope := n.scopes.Get()
	defer scope.Release()
	r := &reading{inNode: n, origin: record.NewID(time.Now()), ownsRun: true, found: func(int64) {}}
	if err := r.read(ctx, scope); err != nil {
		return errors.New(scope.Redact(err.Error()))
	}
	return nil
}

// takeTurn lets one call read at a time, whatever its revision.
func (n *inNode) takeTurn(ctx context.Context) (done func(), err error) {
	shared, _ := n.pools.turns.LoadOrStore(n.name, make(chan struct{}, 1))
	turn := shared.(chan struct{})
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// takesCursor refuses a query that would give the same few rows for ever.
func (s *statement) takesCursor() error {
	for _, word := range []string{"LIMIT", "FETCH", "OFFSET"} {
		if _, has := s.outer[word]; has {
			return fmt.Errorf("has %s, which would hide new rows from Cursor; take it out", word)
		}
	}
	return nil
}

// placeKey names a place by all that chooses the rows, so that other rows are never skipped in its name.
// The list of columns is left out, and may change.
func (n *inNode) placeKey(t target, s *statement, scope *expression.Scope) (string, error) {
	chosen := s.words
	if from, has := s.outer["FROM"]; has && strings.EqualFold(s.words[0], "SELECT") {
		chosen = chosen[from:]
	}
	key := fmt.Appendln(nil, t, t.database, n.cursor, chosen)
	for _, p := range n.query.parameters {
		value, err := p.Value.AppendJSON(nil, scope)
		if err != nil {
			return "", err
		}
		// A time that is worked out, as by now(), would have every run start over.
		if reads := p.Value.Reads(); reads.Expressions == 0 || reads.Record || !quotedDate.Match(value) {
			key = append(append(key, ' '), value...)
		}
	}
	return record.IDOf(key).String(), nil
}
