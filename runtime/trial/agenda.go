package trial

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
)

// heldEntry is something that is to happen: a holder's entry, or else what act does.
type heldEntry struct {
	engine.Entry
	due time.Duration
	act func()
}

// clock is the simulated time.
func (r *run) clock() time.Time { return r.test.Start.Add(r.now) }

// plan puts something behind all else that is due by then.
func (r *run) plan(held heldEntry) {
	after, _ := slices.BinarySearchFunc(r.held, held.due+1, func(other heldEntry, due time.Duration) int { return cmp.Compare(other.due, due) })
	r.held = slices.Insert(r.held, after, held)
}

// work does all that is planned, in the order of time.
func (r *run) work() {
	for r.ctx.Err() == nil && r.next() {
		held := r.held[0]
		r.running, r.now, r.held = held.Entry, held.due, r.held[1:]
		if held.act != nil {
			held.act()
		} else {
			h := r.graph.Begin(r.ctx)
			h.RunEntry(r.graph.Node(held.Node).(engine.Holder), new(held.Entry))
			r.finish(h)
		}
		r.advanceOrders()
		r.endRuns(held.Record.Trace.Run)
	}
}

// next reports whether anything is left to do. For a sample, a list that is not full leaves at last, so that the trial shows it.
func (r *run) next() bool {
	if len(r.held) == 0 && len(r.parked) > 0 && r.Test == nil {
		r.act(engine.KeyAction{Holder: r.parked[0].Holder, Key: r.parked[0].Key, Verb: engine.WakeFirst})
	}
	return len(r.held) > 0 && (r.test.For == 0 || r.held[0].due <= r.test.For)
}

func (r *run) hold(e engine.Entry) {
	if !e.Inner && !r.graph.Output(e.Node).Wired() {
		r.add(Step{Kind: Stays, Node: e.Node}, &e.Record)
		return
	}
	if e.Seq == 0 {
		if order := e.Record.Trace.Order; inOwnQueue(&e) && (r.busy(order) || r.keyed(e.Holder, order.Key) != nil) {
			e.Key, e.Due = order.Key, engine.Parked
		}
		r.numbered++
		e.Seq = r.numbered
	}
	due := r.now
	switch {
	case e.IsParked():
		r.parked = append(r.parked, e)
		return
	case e.Due.IsZero():
		due = r.turn(e.Node, r.graph.Node(e.Node).(engine.Holder).Holding().RatePerSecond)
	default:
		wait := max(e.Due.Sub(r.clock()), 0)
		r.add(Step{Kind: Waits, Node: e.Node, WaitMilliseconds: wait.Milliseconds()}, &e.Record)
		due += wait
	}
	if due < r.now {
		r.stop(errors.New("its waits add up to centuries"))
	}
	r.plan(heldEntry{Entry: e, due: due})
}

// turn books the next free time at a node with a rate.
func (r *run) turn(node string, perSecond float64) time.Duration {
	if perSecond == 0 {
		return r.now
	}
	at := max(r.now, r.freeAt[node])
	r.freeAt[node] = at + time.Duration(min(1/perSecond, maxGap.Seconds())*float64(time.Second))
	return at
}

// maxGap keeps a tiny rate within what a duration holds.
const maxGap = 366 * 24 * time.Hour

func inOwnQueue(e *engine.Entry) bool { return engine.NodeKey(e.Record.Trace.Order.Queue) == e.Holder }

// busy reports whether a record of the order is on its way.
func (r *run) busy(order record.Order) bool {
	return slices.ContainsFunc(r.held, func(held heldEntry) bool { return held.Record.Trace.Order == order })
}

// advanceOrders gives each order that is no longer busy to its next record, as a store's commit does.
func (r *run) advanceOrders() {
	seen := map[record.Order]bool{}
	for _, e := range slices.Clone(r.parked) {
		order := e.Record.Trace.Order
		if inOwnQueue(&e) && !seen[order] && !r.busy(order) {
			r.remove(&e)
			e.Key, e.Due = record.ID{}, time.Time{}
			r.hold(e)
		}
		seen[order] = true
	}
}
