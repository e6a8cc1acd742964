package deploy

import (
	"sync/atomic"

	"pinflow/engine"
	"pinflow/runtime/queue"
	"pinflow/runtime/store"
)

// node is a deployed node, for as long as its id and type stay. It is a source's inlet and a holder's host.
type node struct {
	flow     *flow
	id       string
	nodeType string
	state    engine.NodeState
	// plan is nil once the node is gone.
	plan atomic.Pointer[plan]

	// stored is how much of the calls counted in state the store has. Only the writer changes it, under the flow's levels.
	stored engine.Counts

	workers *queue.Workers
	// waiting counts committed entries, and staged those on their way to a commit.
	waiting, staged atomic.Int64
	stopped         stoppedTracks

	written  writtenFiles
	calledBy keyLocks
}

func (n *node) load(stored store.Node) {
	n.state.Key, n.stored = stored.Key, stored.Counts
	n.state.Entered.Store(stored.Counts.Entered)
	n.state.Succeeded.Store(stored.Counts.Succeeded)
	n.state.Failed.Store(stored.Counts.Failed)
	n.waiting.Store(stored.Counts.Waiting)
}

// enter admits a hop to the running revision, whose leave must follow.
func (n *node) enter() (*plan, error) {
	for p := n.plan.Load(); p != nil; {
		if p.revision.enter() {
			return p, nil
		}
		next := n.plan.Load()
		if next == p {
			return nil, errStopped
		}
		p = next
	}
	return nil, engine.ErrGone
}

func (n *node) level() int64 { return n.staged.Load() + n.waiting.Load() }

func (n *node) full() bool {
	p := n.plan.Load()
	return p != nil && n.level() >= p.holding.MaxSize && !n.roomBesideStopped(p)
}

func (p *plan) roomAhead() bool {
	for _, holder := range p.ahead {
		if holder.full() {
			return false
		}
	}
	return true
}

func (n *node) closeWorkers() {
	if n.workers != nil {
		n.workers.Close()
	}
}

// Holding gives the holder's settings, and whether this process may run a track's entries.
func (n *node) Holding(track string) (engine.Holding, bool) {
	p := n.plan.Load()
	if p == nil {
		return engine.Holding{}, false
	}
	return p.holding, n.runs(track) && n.flow.mayRun(p)
}

// runs reports whether a track's entries may run, in any process.
func (n *node) runs(track string) bool {
	p := n.plan.Load()
	if p == nil || p.revision.retired() || n.flow.held.Load() || n.state.Paused.Load() {
		return false
	}
	if tracked, ok := p.built.(engine.Tracked); ok {
		return tracked.Runs(track)
	}
	return p.output.Wired()
}

// Blocked holds the workers back while commits are behind or a holder ahead is full.
func (n *node) Blocked() <-chan struct{} {
	changed := n.flow.committer.Changed()
	if p := n.plan.Load(); p == nil || n.flow.committer.Behind() || !p.roomAhead() {
		return changed
	}
	return nil
}

// Run runs an entry's hop.
func (n *node) Run(e *engine.Entry) {
	p, err := n.enter()
	if err != nil {
		n.workers.GiveBack(e)
		return
	}
	defer p.revision.leave()
	h := p.revision.graph.Begin(p.revision.hops)
	h.RunEntry(p.holder, e)
	result, files := h.End(nil)
	if result.Interrupted {
		n.workers.GiveBack(e)
		return
	}
	n.flow.commitLater(result.Unit, files)
}
