package deploy

import (
	"context"

	"pinflow/engine"
)

// term is a time in which this process leads those that share its store.
type term struct {
	context.Context
	end context.CancelCauseFunc
}

// followLead begins or ends a term. Only Start and Follow call it, so never two at once.
func (d *Deployer) followLead() {
	current := d.term.Load()
	if d.store.Leads() == (current != nil) {
		return
	}
	if current != nil {
		d.term.Store(nil)
		current.end(engine.ErrCutShort) // the next leader does it again
	} else {
		next := &term{}
		next.Context, next.end = context.WithCancelCause(d.open)
		d.term.Store(next)
	}
	d.committer.Notify()
}

// AsLeader runs work that only one process may do, once this one leads. If it stops leading, that ends
// the work's context, and the work starts again with the next term. It returns when the work is done or ctx ends.
func (d *Deployer) AsLeader(ctx context.Context, work func(ctx context.Context)) {
	for ctx.Err() == nil {
		changed := d.committer.Changed()
		current := d.term.Load()
		if current == nil || current.Err() != nil {
			select {
			case <-changed:
			case <-ctx.Done():
			}
			continue
		}
		leading, cancel := context.WithCancelCause(ctx)
		stop := context.AfterFunc(current, func() { cancel(context.Cause(current)) })
		work(leading)
		if cancel(nil); stop() {
			return
		}
	}
}

// mayRun leaves a holder to the leader if its order, its rate or its files would not hold with workers in several processes.
func (d *Deployer) mayRun(p *plan) bool {
	return p.holding.Workers > 1 && p.holding.RatePerSecond == 0 && !p.writesFiles || d.store.Leads()
}
