package deploy

import (
	"context"
	"errors"
	"slices"

	"pinflow/engine/expression"
	"pinflow/flows"
	"pinflow/runtime/store"
	"pinflow/runtime/values"
)

// Batch gathers changes of several flows, which the store then makes in one transaction.
type Batch struct {
	d     *Deployer
	in    surroundings
	moves []move
	// built are the new revisions. They only prove that the flows build, and never run.
	built []*revision
	// serving is who will hold which addresses.
	serving map[string]*revision
}

// Together lends a batch to some work, during which nothing else is deployed here.
func (d *Deployer) Together(work func(*Batch) error) error {
	b := &Batch{d: d, in: d.present()}
	return d.exclusively(func() error {
		defer func() {
			for _, rev := range b.built {
				rev.graph.Close()
			}
		}()
		b.serving = d.serving()
		return work(b)
	})
}

// Assume has flows checked with the values and services that there will be.
func (b *Batch) Assume(v *values.Values, services ...any) {
	b.in = surroundings{v, expression.NewPool(v), slices.Concat(services, b.d.options.Services)}
}

// Held says what keeps a deployed flow from running: Stopped, Failed, Paused or nothing.
func (b *Batch) Held(id string) State {
	switch f := b.d.all()[id]; {
	case f == nil:
	case f.settings().Stopped:
		return Stopped
	case f.failure.Load() != nil:
		return Failed
	case f.paused():
		return Paused
	}
	return ""
}

// Check fails if a flow that stays as it is would no longer build.
func (b *Batch) Check(ctx context.Context, document *flows.Flow) error {
	_, rev, err := b.d.buildNext(ctx, document, b.in)
	if err == nil {
		rev.graph.Close()
	}
	return err
}

// Deploy adds a valid flow's next revision. A flow that is paused or stopped stays so.
func (b *Batch) Deploy(ctx context.Context, document *flows.Flow) (Plan, error) {
	delete(b.serving, document.ID)
	f, rev, err := b.d.buildNext(ctx, document, b.in)
	if err != nil {
		return Plan{}, err
	}
	saved, changes := f.advance(rev, f.settings().Stopped)
	b.built, b.moves = append(b.built, rev), append(b.moves, move{f, nodeTypes(document), changes})
	if !saved.Stopped {
		b.serving[f.id] = rev
	}
	return f.preview(ctx, document, saved.Revision)
}

// Remove adds the removal of a deployed flow.
func (b *Batch) Remove(ctx context.Context, id string) (Plan, error) {
	f, err := b.d.find(id)
	if err != nil {
		return Plan{}, err
	}
	delete(b.serving, id)
	b.moves = append(b.moves, f.removal())
	return f.preview(ctx, &flows.Flow{}, 0)
}

// Clashes maps each added flow that claims a taken address to its error.
func (b *Batch) Clashes() map[string]error {
	clashes := map[string]error{}
	for _, rev := range b.built {
		others := b.serving
		if others[rev.graph.Flow] == nil {
			others = nil
		}
		if err := rev.checkClaims(others); err != nil {
			clashes[rev.graph.Flow] = err
		}
	}
	return clashes
}

// Commit stores the batch and some documents. After an error nothing has changed; otherwise Follow must be called.
func (b *Batch) Commit(ctx context.Context, waiting store.Disposal, documents []store.Change) error {
	return b.d.switchFlows(ctx, waiting, append(b.moves, move{documents: documents})...)
}

// Follow runs what was committed, as if another process had done that.
func (b *Batch) Follow(ctx context.Context) (err error) {
	if refresh := b.d.options.Refresh; refresh != nil {
		err = refresh(ctx)
	}
	return errors.Join(err, b.d.catchUp(ctx))
}

// Dispose does with the records of removed holders what a batch asked for.
func (d *Deployer) Dispose(ctx context.Context) error {
	err := d.store.Dispose(ctx)
	for _, f := range d.all() {
		f.lookForWoken()
	}
	return err
}
