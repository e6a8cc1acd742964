package engine

import (
	"cmp"
	"strings"
	"sync"
	"sync/atomic"

	"pinflow/flows"
)

// traffic is what watchers see of a node's output pins, across revisions.
type traffic struct {
	// sent maps a pin's name to its *atomic.Int64, and taps a wire's name to its *Tap.
	sent, taps sync.Map
}

func lasting[T any](in *sync.Map, key string) *T {
	value, _ := in.LoadOrStore(key, new(T))
	return value.(*T)
}

// joinTraffic gives the node's pins the counters and taps that they had in earlier revisions.
func (n *graphNode) joinTraffic() {
	for pin, out := range n.outputs {
		out.sent = lasting[atomic.Int64](&n.state.traffic.sent, pin)
		for i := range out.wires {
			out.wires[i].tap = lasting[Tap](&n.state.traffic.taps, pin+" "+out.wires[i].to.id+" "+out.wires[i].signal)
		}
	}
}

// Sent counts, for each pin of a node that has sent any, the records sent since the process started.
func (g *Graph) Sent(id string) (sent map[string]int64) {
	for pin, out := range g.nodes[id].outputs {
		if count := out.sent.Load(); count > 0 && !out.inner() {
			if sent == nil {
				sent = map[string]int64{}
			}
			sent[pin] = count
		}
	}
	return sent
}

// Tap gives a wire's tap, or nil if the graph has no such wire. Pins are read in any letter case.
func (g *Graph) Tap(w flows.Wire) *Tap {
	from := g.nodes[w.From.Node]
	if from == nil {
		return nil
	}
	for pin, out := range from.outputs {
		for _, wired := range out.wires {
			if strings.EqualFold(pin, w.From.Pin) && wired.to.id == w.To.Node && strings.EqualFold(cmp.Or(wired.signal, InputPin), w.To.Pin) {
				return wired.tap
			}
		}
	}
	return nil
}
