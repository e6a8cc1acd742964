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
		saved, changes := f.advance(rev, false)
		if err := d.switchFlows(ctx, waiting, move{f, nodeTypes(document), changes}); err != nil {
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

// advance gives the deployment that has a revision as the flow's own, and the changes that store both.
func (f *flow) advance(rev *revision, stopped bool) (deployment, []store.Change) {
	saved := f.settings()
	saved.Revision, saved.Stopped, saved.NodesPaused = rev.graph.Revision, stopped, maps.Clone(saved.NodesPaused)
	maps.DeleteFunc(saved.NodesPaused, func(id string, _ bool) bool { return rev.nodes[id] == nil })
	changes := []store.Change{saved.change(f.id), {Kind: revisions, ID: revisionID(f.id, saved.Revision), Value: flows.Format(rev.document), Expect: store.Absent}}
	// Failures from before the flow last stopped counting them are in no row with those to come.
	if old := f.Document(f.id); f.autoPause.Load() == nil && (old == nil || old.AutoPauseAfter == 0) {
		changes = append(changes, endStreak(f.id))
	}
	return saved, changes
}

// prepare builds the next revision of a flow, and changes nothing.
func (d *Deployer) prepare(ctx context.Context, document *flows.Flow) (*flow, *revision, error) {
	f, rev, err := d.buildNext(ctx, document, d.present())
	if err != nil {
		return nil, nil, err
	}
	if err := d.checkClaims(rev); err != nil {
		rev.graph.Close()
		return nil, nil, err
	}
	return f, rev, nil
}

func (d *Deployer) buildNext(ctx context.Context, document *flows.Flow, in surroundings) (*flow, *revision, error) {
	if err := in.values.CheckFlow(document, d.options.Catalogue.Types()).Err(); err != nil {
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
	rev, err := f.buildIn(in, document, number)
	return f, rev, err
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
func (d *Deployer) Preview(ctx context.Context, document *flows.Flow) (plan Plan, err error) {
	err = d.exclusively(func() error {
		f, rev, err := d.prepare(ctx, document)
		if err != nil {
			return err
		}
		rev.graph.Close()
		plan, err = f.preview(ctx, document, rev.graph.Revision)
		return err
	})
	return plan, err
}

func (f *flow) preview(ctx context.Context, document *flows.Flow, number int) (Plan, error) {
	plan := Plan{Revision: number, Changes: flows.Diff(f.Document(f.id), document), Waiting: map[string]int64{}, Stranded: map[string]int64{}}
	stored, err := f.store.Nodes(ctx, f.id)
	types := nodeTypes(document)
	for id, node := range stored {
		if node.Counts.Waiting > 0 {
			plan.Waiting[id] = node.Counts.Waiting
			if types[id] != node.Type {
				plan.Stranded[id] = node.Counts.Waiting
			}
		}
	}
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
		if err := d.switchFlows(ctx, waiting, f.removal(with...)); err != nil {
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

// move takes a flow to other nodes, with some changes of documents. Without a flow it is only those.
type move struct {
	flow      *flow
	types     map[string]string
	documents []store.Change
}

func (f *flow) removal(with ...store.Change) move {
	return move{flow: f, documents: append(with, store.Change{Kind: deployments, ID: f.id}, endStreak(f.id))}
}

// switchFlows has the store make some moves at once. The holders that go start no hop from then on.
func (d *Deployer) switchFlows(ctx context.Context, waiting store.Disposal, moves ...move) error {
	var releases []func()
	var unread error
	switches := make([]store.Switch, len(moves))
	for i, m := range moves {
		change := &switches[i]
		if *change = (store.Switch{Nodes: m.types, Waiting: waiting, Documents: m.documents}); m.flow == nil {
			continue
		}
		change.Flow, change.Revision = m.flow.id, m.flow.settings().Revision
		rev := m.flow.current.Load()
		if rev == nil {
			continue
		}
		for id, n := range rev.nodes {
			if n.workers != nil && m.types[id] != n.nodeType {
				cells, err := m.flow.deletions(ctx, engine.ListsCell(n.state.Key))
				change.Documents, unread = append(change.Documents, cells...), errors.Join(unread, err)
				releases = append(releases, n.workers.Hold())
			}
		}
	}
	// Records that are done but not yet removed must not count as waiting.
	err := errors.Join(unread, d.committer.Flush())
	if err == nil {
		err = d.store.Switch(ctx, switches...)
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
