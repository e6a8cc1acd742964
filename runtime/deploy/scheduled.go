package deploy

import (
	"context"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// Scheduled is an automatic retry that waits.
type Scheduled struct {
	store.WaitingEntry
	Flow string
	// Paused says that it will not run when it is due.
	Paused bool
}

// ScheduledRetries lists the automatic retries that wait, soonest first. An empty flow or node means all.
func (d *Deployer) ScheduledRetries(ctx context.Context, flowID, nodeID string, paging store.Paging) (store.Page[Scheduled], error) {
	var keys []engine.NodeKey
	holders := map[engine.NodeKey]*node{}
	for id, f := range d.all() {
		rev := f.current.Load()
		if rev == nil || flowID != "" && id != flowID {
			continue
		}
		for _, n := range rev.nodes {
			if traits := rev.graph.Traits(n.id); traits.Holder && (traits.Catches || traits.Delivers) && (nodeID == "" || n.id == nodeID) {
				keys, holders[n.state.Key] = append(keys, n.state.Key), n
			}
		}
	}
	entries, err := d.store.Scheduled(ctx, keys, paging)
	page := store.Page[Scheduled]{Total: entries.Total, Next: entries.Next}
	for _, e := range entries.Items {
		holder := holders[e.Holder]
		runs := holder.runs(e.Track)
		e.Node = holder.id
		page.Items = append(page.Items, Scheduled{WaitingEntry: e, Flow: holder.flow.id, Paused: !runs})
	}
	return page, err
}

// Hastened is the result of Run now.
type Hastened struct {
	// Retries counts those that were not due yet, or an Aggregate's lists.
	Retries int64 `json:"retries"`
	// Paused says that they go on waiting until their node runs again.
	Paused bool `json:"paused"`
}

// RunNow makes a holder's retry of an exchange due at once, or for a zero id all its retries. A holder that gathers sends its lists.
func (d *Deployer) RunNow(ctx context.Context, flowID, nodeID string, exchange record.ID) (Hastened, error) {
	n, p, err := d.node(flowID, nodeID, isHolder)
	if err != nil {
		return Hastened{}, err
	}
	defer n.workers.Hold()()
	var moved int64
	if p.gathers {
		moved, err = n.rollUp(ctx)
	} else {
		moved, err = d.store.Hasten(ctx, n.state.Key, exchange, time.Now())
	}
	x, _ := d.store.Exchange(ctx, exchange) // for none, the holder as a whole is asked
	return Hastened{Retries: moved, Paused: !n.runs(x.Destination())}, err
}
