package deploy

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// Stop ends a flow's work and returns when its last hop has. Its records stay, and its callers get 503.
func (d *Deployer) Stop(ctx context.Context, id string) error {
	var rev *revision
	err := d.change(id, func(f *flow) error {
		if err := f.save(ctx, func(saved *deployment) { saved.Stopped = true }); err != nil {
			return err
		}
		if rev = f.current.Load(); rev != nil {
			f.halt(rev)
			f.saveCounts()
			d.publishListeners()
		}
		return nil
	})
	if err != nil || rev == nil {
		return err
	}
	select {
	case <-rev.closed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Pause pauses every holder and self-starting source of a flow.
func (d *Deployer) Pause(ctx context.Context, id string) error {
	return d.change(id, func(f *flow) error {
		return f.save(ctx, func(saved *deployment) { saved.Paused, saved.NodesPaused = true, nil })
	})
}

// Resume lets all of a flow run again, whether it was paused, stopped or had failed.
func (d *Deployer) Resume(ctx context.Context, id string) error {
	resume := func(saved *deployment) { saved.Stopped, saved.Paused, saved.NodesPaused = false, false, nil }
	return d.change(id, func(f *flow) error {
		if current := f.current.Load(); current != nil && !current.retired() && f.problem() == nil {
			return f.save(ctx, resume, endStreak(id))
		}
		rev, err := f.rebuild(ctx, f.settings().Revision)
		if err == nil {
			err = d.checkClaims(rev)
		}
		if err == nil {
			err = f.save(ctx, func(saved *deployment) { resume(saved); saved.Starts++ }, endStreak(id))
		}
		if err == nil {
			return f.run(context.WithoutCancel(ctx), rev)
		}
		if rev != nil {
			rev.graph.Close()
		}
		return err
	})
}

// SetNodePaused pauses or resumes one holder or source.
func (d *Deployer) SetNodePaused(ctx context.Context, flowID, nodeID string, paused bool) error {
	return d.change(flowID, func(f *flow) error {
		if _, _, err := f.node(nodeID, func(p *plan) bool { return p.holder != nil || p.source }); err != nil {
			return err
		}
		return f.save(ctx, func(saved *deployment) {
			nodes := map[string]bool{}
			maps.Copy(nodes, saved.NodesPaused)
			nodes[nodeID], saved.NodesPaused = paused, nodes
			if !paused && !f.paused() {
				delete(nodes, nodeID)
			}
		})
	})
}

// Waiting lists the records in a holder, in the order in which they will run.
func (d *Deployer) Waiting(ctx context.Context, flowID, nodeID string, paging store.Paging) (store.Page[store.WaitingEntry], error) {
	n, _, err := d.node(flowID, nodeID, isHolder)
	if err != nil {
		return store.Page[store.WaitingEntry]{}, err
	}
	return d.store.Waiting(ctx, n.state.Key, paging)
}

// Purge removes the records that wait in a holder now, and says how many.
func (d *Deployer) Purge(ctx context.Context, flowID, nodeID string) (int64, error) {
	n, _, err := d.node(flowID, nodeID, isHolder)
	if err != nil {
		return 0, err
	}
	return n.purge(ctx)
}

func (n *node) purge(ctx context.Context, tracks ...string) (int64, error) {
	f := n.flow
	defer n.workers.Hold()()
	// Records that are done must not count as purged. If commits fail, so does the purge, with its own error.
	_ = f.committer.Flush()
	purged, err := f.store.Purge(context.WithoutCancel(ctx), n.state.Key, tracks...)
	if p := n.plan.Load(); p != nil && p.gathers {
		err = errors.Join(err, n.closeLists(context.WithoutCancel(ctx)))
	}
	f.lookForWoken()
	// An empty count makes the writer read the holder's level anew.
	f.committer.Later(f.job(&engine.Unit{Flow: f.id, Counts: []engine.Count{{Node: n.state.Key}}}, nil))
	_ = f.committer.Flush()
	return purged, err
}

// Inject presses a source's button, and returns once the hop has committed. A failure becomes a dead letter.
func (d *Deployer) Inject(_ context.Context, flowID, nodeID string, payload []byte) (record.ID, error) {
	n, p, err := d.node(flowID, nodeID, func(p *plan) bool {
		_, injects := p.built.(engine.Injector)
		return injects
	})
	if err != nil {
		return record.ID{}, err
	}
	r, err := p.built.(engine.Injector).Injection(payload)
	if err != nil {
		return record.ID{}, err
	}
	answer, err := n.call(r, nil, engine.Dead)
	return answer.ID, err
}

func (d *Deployer) change(id string, change func(*flow) error) error {
	return d.exclusively(func() error {
		f, err := d.find(id)
		if err != nil {
			return err
		}
		return change(f)
	})
}

// save stores changed settings, and returns once the pauses among them hold.
func (f *flow) save(ctx context.Context, edit func(*deployment), with ...store.Change) error {
	saved := f.settings()
	edit(&saved)
	if _, err := f.store.Change(ctx, append(with, saved.change(f.id))...); err != nil {
		return err
	}
	f.saved.Store(&saved)
	err := f.loadAutoPause(context.WithoutCancel(ctx))
	if rev := f.current.Load(); rev != nil {
		f.syncWorkers(rev)
	}
	return err
}

func isHolder(p *plan) bool { return p.holder != nil }

func (d *Deployer) node(flowID, nodeID string, fits func(*plan) bool) (*node, *plan, error) {
	f, err := d.find(flowID)
	if err != nil {
		return nil, nil, err
	}
	return f.node(nodeID, fits)
}

func (f *flow) node(id string, fits func(*plan) bool) (*node, *plan, error) {
	rev := f.current.Load()
	if rev == nil {
		return nil, nil, fmt.Errorf("%w: its revision does not build", ErrNotDeployed)
	}
	var p *plan
	n := rev.nodes[id]
	if n != nil {
		p = n.plan.Load()
	}
	if p == nil {
		return nil, nil, fmt.Errorf("the node %s in the deployed flow: %w", id, store.ErrNotFound)
	}
	if !fits(p) {
		return nil, nil, ErrWrongNode
	}
	return n, p, nil
}
