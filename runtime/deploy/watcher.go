package deploy

import (
	"context"
	"time"

	"pinflow/engine"
	"pinflow/flows"
)

// Watcher follows how flows fare.
type Watcher interface {
	// Attach is called once, before any flow is built.
	Attach(ctx context.Context, d *Deployer) error
	// Observer gives nil for a flow that asks for nothing.
	Observer(document *flows.Flow) engine.Observer
	// AutoPaused is called inside the condition that pauses a flow, with the failure that did.
	AutoPaused(then *engine.Unit, document *flows.Flow, last *engine.Attempt, failures int)
}

// watch adds only the observers that a revision needs, so that other flows pay nothing.
func (f *flow) watch(rev *revision) {
	if watcher := f.options.Watcher; watcher != nil {
		if observer := watcher.Observer(rev.document); observer != nil {
			rev.graph.AddObserver(observer)
		}
	}
	if rev.document.AutoPauseAfter > 0 {
		rev.graph.AddObserver(streakCounter{f, rev.document})
	}
}

// Go runs work that ends with the deployer, whose Close waits for it.
func (d *Deployer) Go(work func(ctx context.Context)) { d.running.Go(func() { work(d.open) }) }

// Document gives the deployed revision of a flow, or nil. It takes no lock.
func (d *Deployer) Document(id string) *flows.Flow {
	if f := d.all()[id]; f != nil {
		if rev := f.current.Load(); rev != nil {
			return rev.document
		}
	}
	return nil
}

// RunningSince gives when a flow was last deployed or resumed. It is zero while the flow is paused, stopped or held.
func (d *Deployer) RunningSince(ctx context.Context, id string) (time.Time, error) {
	f := d.all()[id]
	if f == nil || d.held.Load() || f.paused() || f.settings().Stopped {
		return time.Time{}, nil
	}
	saved, err := d.store.Document(ctx, deployments, id)
	return saved.Updated, err
}
