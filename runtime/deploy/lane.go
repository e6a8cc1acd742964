package deploy

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"pinflow/engine"
	"pinflow/runtime/store"
)

// LaneWorkers is how many manual retries of one lane run at once.
const LaneWorkers = 32

// lanes has an empty document for each lane, so that a start finds them.
const lanes store.Kind = "lanes"

// laneNode is the id and the type of a lane's one node in the store.
const laneNode = "lane"

// Lane is a holder outside all flows, in which manual retries wait. It outlasts deploys,
// deletions and crashes, and keeps manual retries out of the flows' own holders and their counters.
type Lane struct {
	outside
	name string
	// FailuresInARow counts the newest results that are failures.
	FailuresInARow atomic.Int64
}

// laneFlow is the name under which the store keeps a lane's node. No flow's id has a slash.
func laneFlow(name string) string { return "lanes/" + name }

// Lane gives the lane of a name, and makes it if there is none.
func (d *Deployer) Lane(ctx context.Context, name string) (*Lane, error) {
	if lane, open := d.lanes.Load(name); open {
		return lane.(*Lane), nil
	}
	err := d.exclusively(func() error {
		if _, open := d.lanes.Load(name); open {
			return nil
		}
		if err := d.store.Switch(ctx, store.Switch{
			Flow: laneFlow(name), Nodes: map[string]string{laneNode: laneNode},
			Documents: []store.Change{{Kind: lanes, ID: name, Value: []byte("{}")}},
		}); err != nil {
			return err
		}
		return d.openLane(ctx, name)
	})
	if err != nil {
		return nil, err
	}
	return d.Lane(ctx, name)
}

func (d *Deployer) openLane(ctx context.Context, name string) error {
	nodes, err := d.store.Nodes(ctx, laneFlow(name))
	if err != nil {
		return err
	}
	l := &Lane{name: name}
	l.start(d, laneFlow(name), nodes[laneNode].Key, laneHost{l})
	d.lanes.Store(name, l)
	return nil
}

// Start stores the retries that may start, together with the documents, and has them run.
func (l *Lane) Start(ctx context.Context, retries []store.Retry, documents ...store.Change) error {
	defer l.workers.Arrived("")
	return l.deployer.store.StartRetries(ctx, l.key, retries, time.Now(), documents...)
}

// Counts gives the retries that entered, succeeded, failed (as GaveUp) and wait.
func (l *Lane) Counts(ctx context.Context) (engine.Counts, error) {
	return l.deployer.LaneCounts(ctx, l.name)
}

// LaneCounts is Counts for a lane that may not be there.
func (d *Deployer) LaneCounts(ctx context.Context, name string) (engine.Counts, error) {
	nodes, err := d.store.Nodes(ctx, laneFlow(name))
	return nodes[laneNode].Counts, err
}

// AwaitAtMost gives the counts once no more than so many retries wait.
func (l *Lane) AwaitAtMost(ctx context.Context, waiting int64) (engine.Counts, error) {
	for {
		changed := l.deployer.committer.Changed()
		counts, err := l.Counts(ctx)
		if err != nil || counts.Waiting <= waiting {
			return counts, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return counts, ctx.Err()
		}
	}
}

// Remove ends an empty lane, and changes the documents with that.
func (l *Lane) Remove(ctx context.Context, documents ...store.Change) error {
	d := l.deployer
	return d.exclusively(func() error {
		documents = append(documents, store.Change{Kind: lanes, ID: l.name})
		if err := d.store.Switch(ctx, store.Switch{Flow: laneFlow(l.name), Documents: documents}); err != nil {
			return fmt.Errorf("remove the lane %s: %w", l.name, err)
		}
		return errors.Join(d.catchUpLanes(ctx), d.store.Dispose(ctx))
	})
}
