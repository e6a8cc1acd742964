package deploy

import (
	"context"
	"fmt"

	"pinflow/engine"
	"pinflow/runtime/commit"
	"pinflow/runtime/queue"
	"pinflow/runtime/store"
)

// outside is what all holders outside flows have: a node in the store, and its workers.
type outside struct {
	deployer *Deployer
	key      engine.NodeKey
	workers  *queue.Workers
	// ready closes once workers is set.
	ready chan struct{}
}

func (o *outside) start(d *Deployer, name string, key engine.NodeKey, host queue.Host) {
	o.deployer, o.key, o.ready = d, key, make(chan struct{})
	o.workers = queue.Start(d.store, key, host, d.options.Log.With().Str("holder", name).Logger(), &d.running)
	close(o.ready)
}

// runs leaves the work to the leader, whose memory then knows a lane's failures and a channel's pace.
func (o *outside) runs() bool {
	<-o.ready
	return !o.deployer.held.Load() && o.deployer.store.Leads()
}

// Blocked holds the workers back while commits are behind.
func (o *outside) Blocked() <-chan struct{} {
	if changed := o.deployer.committer.Changed(); o.deployer.committer.Behind() {
		return changed
	}
	return nil
}

func (d *Deployer) eachOutside(do func(*queue.Workers)) {
	for _, lane := range d.lanes.Range {
		do(lane.(*Lane).workers)
	}
	if d.outbox != nil {
		do(d.outbox.workers)
	}
}

// Under these names the store keeps the outbox's node. No flow's id has a slash.
const outboxFlow, outboxNode = "outbox/", "outbox"

// Courier works off the outbox.
type Courier interface {
	Holding(track string) engine.Holding
	// Carry does what an entry asks for, and adds to the unit that removes it. It reports false if ctx cut it short.
	Carry(ctx context.Context, e *engine.Entry, unit *engine.Unit) bool
}

// Outbox is the holder of what flows have to tell. Any hop's unit may add to it, and it outlasts the flows.
type Outbox struct {
	outside
	courier Courier
}

// OpenOutbox starts the outbox. It is for Watcher.Attach to call.
func (d *Deployer) OpenOutbox(ctx context.Context, courier Courier) (*Outbox, error) {
	nodes, err := d.store.Nodes(ctx, outboxFlow)
	if err == nil && len(nodes) == 0 {
		if err = d.store.Switch(ctx, store.Switch{Flow: outboxFlow, Nodes: map[string]string{outboxNode: outboxNode}}); err == nil {
			nodes, err = d.store.Nodes(ctx, outboxFlow)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("open the outbox: %w", err)
	}
	d.outbox = &Outbox{courier: courier}
	d.outbox.start(d, outboxNode, nodes[outboxNode].Key, outboxHost{d.outbox})
	return d.outbox, nil
}

// Add stages an entry.
func (o *Outbox) Add(unit *engine.Unit, e engine.Entry) {
	e.Holder, e.Node = o.key, outboxNode
	unit.Entries = append(unit.Entries, e)
}

// Commit resolves conditions that belong to no hop, and returns once they are stored.
func (o *Outbox) Commit(conditions ...engine.Condition) error {
	return o.deployer.committer.Commit(commit.Job{Owner: outboxHost{o}, Unit: &engine.Unit{Conditions: conditions}})
}

// Drain returns once no track with a name has entries.
func (o *Outbox) Drain(ctx context.Context) error {
	committer := o.deployer.committer
	for {
		changed := committer.Changed()
		tracks, err := o.deployer.store.Tracks(ctx, o.key)
		if delete(tracks, ""); err != nil || len(tracks) == 0 {
			return err
		}
		if err := committer.Err(); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (o *Outbox) arrived(e *engine.Entry) {
	if o != nil && e.Holder == o.key {
		o.workers.Arrived(e.Track)
	}
}

// outboxHost is the outbox as its workers and the writer see it.
type outboxHost struct{ *Outbox }

func (o outboxHost) Holding(track string) (engine.Holding, bool) {
	return o.courier.Holding(track), o.runs()
}

func (o outboxHost) Run(e *engine.Entry) {
	unit := &engine.Unit{Claimed: e}
	if o.courier.Carry(o.deployer.hops, e, unit) {
		o.deployer.committer.Later(commit.Job{Owner: o, Unit: unit})
	} else {
		o.workers.GiveBack(e)
	}
}

func (outboxHost) Rider() *engine.Unit { return nil }

func (o outboxHost) Committed(units []*engine.Unit, _ *engine.Unit, _ map[engine.NodeKey]int64) {
	for _, unit := range units {
		for part := range unit.Parts {
			for i := range part.Entries {
				o.arrived(&part.Entries[i])
			}
		}
	}
}

func (o outboxHost) Dropped(unit *engine.Unit) {
	if unit.Claimed != nil {
		o.workers.GiveBack(unit.Claimed)
	}
}
