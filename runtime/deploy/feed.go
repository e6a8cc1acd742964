package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
)

// produce runs a revision's self-starting sources until they have all ended.
func (f *flow) produce(rev *revision) {
	for changed := f.committer.Changed(); f.held.Load() && !rev.retired(); changed = f.committer.Changed() {
		select {
		case <-changed:
		case <-rev.producers.Done():
		}
	}
	var producers sync.WaitGroup
	for n, p := range rev.plans() {
		if p == nil || p.revision != rev || rev.retired() {
			continue
		}
		if producer, ok := p.built.(engine.Producer); ok {
			producers.Go(func() {
				f.AsLeader(rev.producers, func(ctx context.Context) { n.produce(ctx, producer, p) })
			})
		}
	}
	producers.Wait()
	close(rev.produced)
	f.committer.Notify()
}

func (n *node) produce(ctx context.Context, producer engine.Producer, p *plan) {
	defer func() {
		if cause := recover(); cause != nil {
			n.fail(p, record.Unrecoverable("the node panicked: %v", cause))
		}
	}()
	for {
		err := cmp.Or(producer.Produce(ctx), n.written.sync())
		if err == nil || ctx.Err() != nil {
			return
		}
		// A store that is away comes back, and that is no fault of the source.
		if _, away := n.flow.store.Nodes(ctx, n.flow.id); away == nil {
			n.fail(p, err)
			return
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return
		}
	}
}

func (n *node) fail(p *plan, err error) {
	p.failure.Store(&err)
	n.flow.log.Error().Err(err).Str("node", n.id).Msg("the source has failed")
}

// Feed runs a hop for a source that does not wait for its commit.
func (n *node) Feed(ctx context.Context, r record.Record) error { return n.feed(ctx, r, nil) }

// Reject makes a dead letter of a record that could not be read.
func (n *node) Reject(ctx context.Context, r record.Record, cause *record.Error) error {
	return n.feed(ctx, r, cause)
}

func (n *node) feed(ctx context.Context, r record.Record, unreadable *record.Error) error {
	p, err := n.enterWhen(ctx, func(p *plan) (bool, error) { return n.refusal(p) == nil && !n.flow.committer.Behind(), nil })
	if err != nil {
		return err
	}
	defer p.revision.leave()
	h := p.revision.graph.Begin(p.revision.hops)
	var outage error
	if unreadable != nil {
		h.RecordOnce(h.Unreadable(p.output, r, unreadable), engine.Dead, "The record could not be read")
	} else if branch := h.RunSource(p.output, r); branch.Error != nil {
		// A run's source still has the row, so it stops there and makes no dead letter of each one that follows.
		if branch.Error.Outage && !r.Trace.Run.IsZero() {
			outage = branch.Error
		} else {
			h.RecordOnce(branch, engine.Dead, engine.NobodyTookIt)
		}
	}
	result, err := n.written.end(h)
	if result.Interrupted {
		return context.Canceled
	}
	if result.Unit != nil {
		n.flow.commitLater(result.Unit, nil)
	}
	return cmp.Or(outage, err)
}

// enterWhen enters the running revision once a condition holds, which only a commit or a Notify can bring about.
func (n *node) enterWhen(ctx context.Context, ready func(*plan) (bool, error)) (*plan, error) {
	for {
		changed := n.flow.committer.Changed()
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		p, err := n.enter()
		if err != nil {
			return nil, err
		}
		ok, err := ready(p)
		if ok && err == nil {
			return p, nil
		}
		p.revision.leave()
		if err != nil {
			return nil, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// Remember stores a value once all that was fed is safe.
func (n *node) Remember(key string, value []byte) error {
	if err := n.written.sync(); err != nil {
		return err
	}
	unit := &engine.Unit{Flow: n.flow.id, Marks: []engine.Mark{{Node: n.state.Key, Key: key, Value: value}}}
	n.state.StageFindings(unit)
	n.flow.committer.Later(n.flow.job(unit, nil))
	return n.awaitCommits()
}

// awaitCommits waits until all that is staged is on disk. A full disk only delays that, until the flow stops.
func (n *node) awaitCommits() error {
	for {
		err, p := n.flow.committer.Flush(), n.plan.Load()
		if err == nil || p == nil {
			return err
		}
		select {
		case <-time.After(time.Second):
		case <-p.revision.hops.Done():
			return err
		}
	}
}

// Recall gives what Remember stored.
func (n *node) Recall(key string) ([]byte, error) {
	return n.flow.store.Mark(context.Background(), n.state.Key, key, time.Now())
}

// EndRun tells the nodes that watch runs, once all of the run's records are settled.
func (n *node) EndRun(ctx context.Context, run record.ID) error {
	if p := n.plan.Load(); p != nil && len(n.runWatchers(p)) == 0 {
		return nil
	}
	if err := errors.Join(n.written.sync(), n.awaitCommits()); err != nil {
		return err
	}
	p, err := n.enterWhen(ctx, func(*plan) (bool, error) {
		waiting, err := n.flow.store.WaitingInRun(ctx, run)
		return waiting == 0, err
	})
	if err != nil {
		return err
	}
	defer p.revision.leave()
	return n.endWatches(p, engine.RunEnd{Run: run, Oldest: run, Received: true})
}

func (n *node) endWatches(p *plan, end engine.RunEnd) (err error) {
	for _, id := range n.runWatchers(p) {
		if failure := p.revision.graph.Node(id).(engine.RunWatcher).EndRun(end); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", id, failure))
		}
	}
	return err
}

// runWatchers gives their ids, sorted, so that a run that ends again after a crash does so in the same order.
func (n *node) runWatchers(p *plan) []string {
	watchers := slices.DeleteFunc(p.revision.graph.InRunOf(n.id), func(id string) bool {
		_, watches := p.revision.graph.Node(id).(engine.RunWatcher)
		return !watches
	})
	slices.Sort(watchers)
	return slices.Compact(watchers)
}
