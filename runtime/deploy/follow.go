package deploy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"pinflow/engine"
	"pinflow/runtime/queue"
	"pinflow/runtime/store"
)

// Follow takes in what other processes on the store have done. Calls may not overlap.
func (d *Deployer) Follow(ctx context.Context, news store.News) (err error) {
	d.followLead()
	if d.behind || slices.Contains(news.Kinds, deployments) || slices.Contains(news.Kinds, lanes) {
		err = d.caughtUp(func() error { return d.catchUpLanes(ctx) })
		d.behind = err != nil
	}
	if slices.Contains(news.Kinds, streaks) {
		err = errors.Join(err, d.followAutoPauses(ctx))
	}
	workers := d.workersByKey()
	for _, track := range news.Tracks {
		if w := workers[track.Holder]; w != nil {
			w.Arrived(track.Name)
		}
	}
	if news.Unclaimed {
		for _, w := range workers {
			w.Reclaim()
		}
	}
	if slices.Contains(news.Kinds, reportKind) {
		err = errors.Join(err, d.readReports(ctx))
	}
	if news.Counts != nil {
		err = errors.Join(err, d.shareReports(ctx))
		for _, f := range d.all() {
			f.followCounts(news.Counts)
		}
		d.janitor.look()
		d.committer.Notify()
	}
	return err
}

func (d *Deployer) workersByKey() map[engine.NodeKey]*queue.Workers {
	workers := map[engine.NodeKey]*queue.Workers{}
	d.eachOutside(func(w *queue.Workers) { workers[w.Key()] = w })
	for _, f := range d.all() {
		if rev := f.current.Load(); rev != nil {
			for key, n := range rev.byKey {
				if n.workers != nil {
					workers[key] = n.workers
				}
			}
		}
	}
	return workers
}

// followCounts learns how full the holders are, and lets the other processes learn what this one has counted.
func (f *flow) followCounts(stored map[engine.NodeKey]engine.Counts) {
	rev := f.current.Load()
	if rev == nil {
		return
	}
	f.levels.Lock()
	unsaved := false
	for key, n := range rev.byKey {
		n.waiting.Store(stored[key].Waiting)
		own := n.state.Counts()
		unsaved = unsaved || own.Succeeded+own.Failed > n.stored.Succeeded+n.stored.Failed
	}
	if f.levels.Unlock(); unsaved {
		f.saveCounts()
	}
}

func (d *Deployer) followAutoPauses(ctx context.Context) (err error) {
	for _, f := range d.all() {
		if rev := f.current.Load(); rev != nil && rev.document.AutoPauseAfter > 0 {
			err = errors.Join(err, f.loadAutoPause(ctx))
			f.syncWorkers(rev)
		}
	}
	return err
}

// catchUp makes what runs here what the store says is deployed. It needs the control lock.
func (d *Deployer) catchUp(ctx context.Context) error {
	saved, err := d.store.Documents(ctx, deployments, "", store.Paging{})
	if err != nil {
		return err
	}
	gone, changed := d.Deployed(), false
	for _, document := range saved.Items {
		if i, listed := slices.BinarySearch(gone, document.ID); listed {
			gone = slices.Delete(gone, i, i+1)
		}
		if f := d.all()[document.ID]; f != nil && f.version == document.Version {
			continue
		}
		if !changed && d.options.Refresh != nil {
			err = d.options.Refresh(ctx)
		}
		if changed = true; err == nil {
			err = d.follow(ctx, document)
		}
		if err != nil {
			return fmt.Errorf("start the flow %s: %w", document.ID, err)
		}
	}
	for _, id := range gone {
		d.drop(d.all()[id])
	}
	if changed {
		d.publishListeners()
	}
	return nil
}

// follow brings one flow to its stored deployment.
func (d *Deployer) follow(ctx context.Context, document store.Document) error {
	saved := deployment{version: document.Version}
	if err := json.Unmarshal(document.Value, &saved); err != nil {
		return err
	}
	f, err := d.sameFlow(ctx, document.ID)
	if err != nil {
		return err
	}
	if f == nil {
		f = d.newFlow(document.ID, saved)
		d.list(f.id, f)
	}
	before, rev := f.settings(), f.current.Load()
	f.saved.Store(&saved)
	if err := f.loadAutoPause(ctx); err != nil {
		return err
	}
	switch {
	case rev == nil || rev.graph.Revision != saved.Revision || !saved.Stopped && saved.Starts != before.Starts:
		err = f.restore(ctx)
	case saved.Stopped && !rev.retired():
		f.halt(rev)
	default:
		f.syncWorkers(rev)
	}
	if err == nil {
		f.version = document.Version
	}
	return err
}

// sameFlow gives a deployed flow, unless a node of it has been removed and added again since, and so is another.
func (d *Deployer) sameFlow(ctx context.Context, id string) (*flow, error) {
	f := d.all()[id]
	if f == nil || f.current.Load() == nil {
		return f, nil
	}
	stored, err := d.store.Nodes(ctx, id)
	for nodeID, n := range f.current.Load().nodes {
		if now := stored[nodeID]; err == nil && now.Type == n.nodeType && now.Key != n.state.Key {
			d.drop(f)
			return nil, nil
		}
	}
	return f, err
}

// restore builds the stored revision. If that no longer works, the flow is Failed and keeps its records.
func (f *flow) restore(ctx context.Context) error {
	saved := f.settings()
	// A store that cannot be read says nothing about the flow.
	if _, err := f.Revision(ctx, f.id, saved.Revision); err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	rev, problem := f.rebuild(ctx, saved.Revision)
	if f.failure.Store(nil); problem != nil {
		f.failure.Store(&problem)
		f.log.Error().Err(problem).Msg("the flow cannot start here; its records are kept")
	}
	if rev == nil {
		if old := f.current.Load(); old != nil {
			f.halt(old)
		}
		return nil
	}
	// Even a flow that does not run is installed, so that its callers get 503 and come back.
	return f.install(ctx, rev, problem == nil && !saved.Stopped)
}

// drop ends a flow that is no longer deployed.
func (d *Deployer) drop(f *flow) {
	d.list(f.id, nil)
	d.publishListeners()
	if rev := f.current.Load(); rev != nil {
		f.halt(rev)
		rev.dropNodes(nil)
	}
}

// catchUpLanes opens and closes lanes as the store has them. It needs the control lock.
func (d *Deployer) catchUpLanes(ctx context.Context) error {
	saved, err := d.store.Documents(ctx, lanes, "", store.Paging{})
	if err != nil {
		return err
	}
	for name, lane := range d.lanes.Range {
		if !slices.ContainsFunc(saved.Items, func(document store.Document) bool { return document.ID == name }) {
			d.lanes.Delete(name)
			lane.(*Lane).workers.Close()
		}
	}
	for _, document := range saved.Items {
		if _, open := d.lanes.Load(document.ID); !open && err == nil {
			err = d.openLane(ctx, document.ID)
		}
	}
	return err
}
