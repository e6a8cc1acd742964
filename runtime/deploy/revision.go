package deploy

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pinflow/engine"
	"pinflow/flows"
)

// revision is a compiled flow, and the hops that run on it.
type revision struct {
	document  *flows.Flow
	graph     *engine.Graph
	nodes     map[string]*node
	byKey     map[engine.NodeKey]*node
	listeners []engine.Listener

	// callers is for hops that a caller waits for, hops for all others, and producers for self-starting sources.
	callers, hops, producers context.Context
	stopHops, stopProducers  context.CancelFunc

	// active counts the hops that run, plus retiredBit once no more may start.
	active    atomic.Int64
	drainOnce sync.Once
	// These close, in this order, when the producers have ended, the last hop has, and this and all earlier revisions are closed.
	produced, drained, closed chan struct{}
}

const retiredBit = 1 << 62

func (r *revision) open(callers context.Context) {
	r.callers = callers
	r.hops, r.stopHops = context.WithCancel(callers)
	r.producers, r.stopProducers = context.WithCancel(r.hops)
	r.byKey = make(map[engine.NodeKey]*node, len(r.nodes))
	r.produced, r.drained, r.closed = make(chan struct{}), make(chan struct{}), make(chan struct{})
}

// enter reports whether a hop may start; if so, leave must follow.
func (r *revision) enter() bool {
	if r.active.Add(1) < retiredBit {
		return true
	}
	r.leave()
	return false
}

func (r *revision) leave() {
	if r.active.Add(-1) == retiredBit {
		r.drainOnce.Do(func() { close(r.drained) })
	}
}

// retire lets no more hops start, and asks the producers to end.
func (r *revision) retire() {
	r.stopProducers()
	r.active.Add(1)
	r.active.Or(retiredBit)
	r.leave()
}

func (r *revision) retired() bool { return r.active.Load() >= retiredBit }

// interruptAfter cuts short, after a time, the hops that no caller waits for.
func (r *revision) interruptAfter(wait time.Duration) {
	timer := time.AfterFunc(wait, r.stopHops)
	context.AfterFunc(r.hops, func() { timer.Stop() })
}

// dropNodes ends the nodes that the next revision, if there is one, does not keep.
func (r *revision) dropNodes(next *revision) {
	for id, n := range r.nodes {
		if next == nil || next.nodes[id] != n {
			n.plan.Store(nil)
			n.closeWorkers()
		}
	}
}

// plan is what a node needs of the current revision.
type plan struct {
	revision *revision
	built    engine.Node
	output   *engine.Output
	source   bool
	holder   engine.Holder
	holding  engine.Holding
	gathers  bool
	// writesFiles says that the holder's hops reach a node which keeps the rows of runs in files.
	writesFiles bool
	// ahead are the holders that must have room before a hop starts here.
	ahead []*node
	// failure is why a producer ended early.
	failure atomic.Pointer[error]
}

func (r *revision) planFor(n *node) *plan {
	p := &plan{revision: r, built: r.graph.Node(n.id), output: r.graph.Output(n.id), source: r.graph.Traits(n.id).Source}
	if p.holder, _ = p.built.(engine.Holder); p.holder != nil {
		p.holding, p.gathers = p.holder.Holding(), r.graph.Traits(n.id).Gathers
		p.writesFiles = slices.ContainsFunc(r.graph.InHopOf(n.id), func(id string) bool {
			_, keeps := r.graph.Node(id).(engine.RunWatcher)
			return keeps
		})
	}
	if p.source || p.holder != nil {
		for _, id := range r.graph.HoldersAhead(n.id) {
			p.ahead = append(p.ahead, r.nodes[id])
		}
	}
	return p
}

func (r *revision) plans() map[*node]*plan {
	plans := make(map[*node]*plan, len(r.nodes))
	for _, n := range r.nodes {
		plans[n] = n.plan.Load()
	}
	return plans
}
