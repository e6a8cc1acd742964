package engine

import (
	"cmp"
	"fmt"
	"time"

	"pinflow/engine/record"
)

// BranchOf gives the wired pin whose branch an exchange ran, or says why this revision has none.
func (g *Graph) BranchOf(x *Exchange) (*Output, error) {
	n := g.nodes[x.Node]
	if n == nil {
		return nil, fmt.Errorf("revision %d of %s has no node %s", g.Revision, g.Flow, x.Node)
	}
	out := n.outputs[x.Pin]
	if out == nil || !out.Wired() {
		return nil, fmt.Errorf("revision %d of %s has nothing wired to %s.%s", g.Revision, g.Flow, x.Node, x.Pin)
	}
	return out, nil
}

// RunManual makes the one attempt of a pending exchange, and sets its error and properties.
// The caller stages the exchange.
func (h *Hop) RunManual(out *Output, x *Exchange, r record.Record) {
	r.Trace.Order = record.Order{} // its turn is long over
	h.delivery, h.repeat, h.manual = x.ID, true, out
	branch := h.Run(out, r)
	x.Error = cmp.Or(branch.Error, h.sentBack)
	if watcher, watches := out.node.built.(SuccessWatcher); watches && x.Error == nil {
		watcher.Succeeded(h, branch)
	}
	x.Error, x.Properties = Shorten(x.Error), h.properties(r)
	if x.FinishedOn = time.Now(); h.graph.observers != nil {
		h.results = append(h.results, Attempt{Exchange: *x, Record: r})
	}
}
