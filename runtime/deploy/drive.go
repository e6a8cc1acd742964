package deploy

import (
	"context"
	"errors"

	"pinflow/engine"
)

// Drive implements engine.Driver. The node's own pause is its own matter, since a run by hand passes it.
func (n *node) Drive(ctx context.Context, pin string, fill func(*engine.Hop, *engine.Output) error) error {
	p, err := n.enterWhen(ctx, func(p *plan) (bool, error) {
		paused := n.state.Paused.Load() && n.flow.paused()
		return !paused && p.roomAhead() && !n.flow.janitor.full.Load() && !n.flow.committer.Behind(), nil
	})
	if err != nil {
		return err
	}
	defer p.revision.leave()
	hop, cut := context.WithCancel(p.revision.hops)
	defer cut()
	defer context.AfterFunc(ctx, func() {
		if errors.Is(context.Cause(ctx), engine.ErrCutShort) {
			cut()
		}
	})()
	h := p.revision.graph.Begin(hop)
	failure := fill(h, p.revision.graph.Pin(n.id, pin))
	result, err := n.written.end(h)
	if result.Interrupted {
		return context.Canceled
	}
	// The hop's result speaks for the rows that its receivers fed, so their files come first.
	for _, other := range p.revision.nodes {
		err = errors.Join(err, other.written.sync())
	}
	if err = errors.Join(failure, err); err != nil || result.Unit == nil {
		return err
	}
	n.flow.committer.Later(n.flow.job(result.Unit, nil))
	return n.awaitCommits()
}

// Decide implements engine.Driver.
func (n *node) Decide(condition engine.Condition) error {
	return n.flow.committer.Commit(n.flow.job(&engine.Unit{Flow: n.flow.id, Conditions: []engine.Condition{condition}}, nil))
}

// EndWatches implements engine.Driver.
func (n *node) EndWatches(end engine.RunEnd) error {
	p, err := n.enter()
	if err != nil {
		return err
	}
	defer p.revision.leave()
	return n.endWatches(p, end)
}

// Changed implements engine.Driver.
func (n *node) Changed() <-chan struct{} { return n.flow.committer.Changed() }
