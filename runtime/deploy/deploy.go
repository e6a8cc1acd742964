package deploy

import (
	"context"
	"errors"
	"maps"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/runtime/store"
)

// Deploy makes a valid flow the next revision and runs it. A paused flow stays paused.
// After an error the old revision runs on.
func (d *Deployer) Deploy(ctx context.Context, document *flows.Flow, waiting store.Disposal) (number int, err error) {
	ctx = context.WithoutCancel(ctx)
	err = d.exclusively(func() error {
		f, rev, err := d.prepare(ctx, document)
		if err != nil {
			return err
		}
		number = rev.graph.Revision
		saved := f.settings()
		saved.Revision, saved.Stopped, saved.NodesPaused = number, false, maps.Clone(saved.NodesPaused)
		maps.DeleteFunc(saved.NodesPaused, func(id string, _ bool) bool { return rev.nodes[id] == nil })
		changes := []store.Change{saved.change(f.id), {Kind: revisions, ID: revisionID(f.id, number), Value: flows.Format(document), Expect: store.Absent}}
		// Failures from before the flow last stopped counting them are in no row with those to come.
		if old := d.Document(f.id); f.autoPause.Load() == nil && (old == nil || old.AutoPauseAfter == 0) {
			changes = append(changes, endStreak(f.id))
		}
		if err := f.switchTo(ctx, nodeTypes(document), waiting, changes...); err != nil {
			rev.graph.Close()
			return err
		}
		f.saved.Store(&saved)
		d.list(f.id, f)
		return f.run(ctx, rev)
	})
	if err != nil {
		return 0, err
	}
	d.options.Log.Info().Str("flow", document.ID).Int("revision", number).Msg("deployed")
	err = d.store.Dispose(ctx)
	if f := d.all()[document.ID]; f != nil {
		f.lookForWoken()
	}
	return number, err
}

// prepare builds the next revision of a flow, and changes nothing.
func (d *Deployer) prepare(ctx context.Context, document *flows.Flow) (*flow, *revision, error) {
	if err := d.options.Values.CheckFlow(document, d.options.Catalogue.Types()).Err(); err != nil {
		return nil, nil, err
	}
	number, err := d.nextRevision(ctx, document.ID)
	if err != nil {
		return nil, nil, err
	}
	f := d.all()[document.ID]
	if f == nil {
		f = d.newFlow(document.ID, deployment{})
	}
	rev, err := f.build(document, number)
	if err != nil {
		return nil, nil, err
	}
	if err := d.checkClaims(rev); err != nil {
		rev.graph.Close()
		return nil, nil, err
	}
	return f, rev, nil
}

// Plan is what a deploy would do.
type Plan struct {
	Revision int `json:"revision"`
	flows.Changes
	// Waiting counts the records in each holder that has any, and Stranded those in the holders that would go.
	Waiting  map[string]int64 `json:"waiting"`
	Stranded map[string]int64 `json:"stranded"`
}

// Preview says what Deploy would change, or fails as Deploy would.
func (d *Deployer) Preview(ctx context.Context, document *flows.Flow) (Plan, error) {
	plan := Plan{Waiting: map[string]int64{}, Stranded: map[string]int64{}}
	err := d.exclusively(func() error {
		f, rev, err := d.prepare(ctx, document)
		if err != nil {
			return err
		}
		rev.graph.Close()
		var running *flows.Flow
		if current := f.current.Load(); current != nil {
			running = current.document
		}
		plan.Revision, plan.Changes = rev.graph.Revision, flows.Diff(running, document)
		stored, err := d.store.Nodes(ctx, f.id)
		types := nodeTypes(document)
		for id, node := range stored {
			if node.Counts.Waiting > 0 {
				plan.Waiting[id] = node.Counts.Waiting
				if types[id] != node.Type {
					plan.Stranded[id] = node.Counts.Waiting
				}
			}
		}
		return err
	})
	return plan, err
}

// Remove takes a flow out of the running ones, together with some changes of documents.
func (d *Deployer) Remove(ctx context.Context, id string, waiting store.Disposal, with ...store.Change) error {
	ctx = context.WithoutCancel(ctx)
	err := d.exclusively(func() error {
		f := d.all()[id]
		if f == nil {
			_, err := d.store.Change(ctx, with...)
			return err
		}
		if err := f.switchTo(ctx, nil, waiting, append(with, store.Change{Kind: deployments, ID: id}, endStreak(id))...); err != nil {
			return err
		}
		d.drop(f)
		return nil
	})
	if err != nil {
		return err
	}
	return d.store.Dispose(ctx)
}

// switchTo has the store move the flow to other nodes. The holders that go start no hop from then on.
func (f *flow) switchTo(ctx context.Context, types map[string]string, waiting store.Disposal, documents ...store.Change) error {
	var releases []func()
	var unread error
	if rev := f.current.Load(); rev != nil {
		for id, n := range rev.nodes {
			if n.workers != nil && types[id] != n.nodeType {
				cells, err := f.deletions(ctx, engine.ListsCell(n.state.Key))
				documents, unread = append(documents, cells...), errors.Join(unread, err)
				releases = append(releases, n.workers.Hold())
			}
		}
	}
	// Records that are done but not yet removed must not count as waiting.
	err := errors.Join(unread, f.committer.Flush())
	if err == nil {
		err = f.store.Switch(ctx, store.Switch{Flow: f.id, Revision: f.settings().Revision, Nodes: types, Waiting: waiting, Documents: documents})
	}
	if err != nil {
		for _, release := range releases {
			release()
		}
	}
	return err
}

func nodeTypes(document *flows.Flow) map[string]string {
	types := make(map[string]string, len(document.Nodes))
	for _, node := range document.Nodes {
		types[node.ID] = node.Type
	}
	return types
}
