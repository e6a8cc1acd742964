package engine

import (
	"slices"

	"pinflow/flows"
)

// Behind lists the ids of all nodes that a record can get to from a node, in any number of hops.
func (g *Graph) Behind(id string) []string {
	return g.walk(id, func(*Output) bool { return true })
}

// InRunOf lists the nodes that can get records of a source's run: those behind its Output
// or behind a node that hears of its dead letters, up to any that gathers records.
func (g *Graph) InRunOf(id string) (reached []string) {
	wires := g.Output(id).wires
	for _, n := range g.nodes {
		if n.about.Traits.HearsDeadLetters {
			wires = slices.Concat(wires, g.Output(n.id).wires)
		}
	}
	passesOn := func(out *Output) bool { return !out.node.about.Traits.Gathers }
	for _, w := range wires {
		if reached = append(reached, w.to.id); !w.to.about.Traits.Gathers {
			reached = append(reached, g.walk(w.to.id, passesOn)...)
		}
	}
	return reached
}

// InHopOf lists the nodes that a hop can reach if it starts at a node.
func (g *Graph) InHopOf(id string) []string {
	return g.walk(id, func(out *Output) bool {
		return !slices.ContainsFunc(out.node.about.Outputs, func(pin flows.Pin) bool { return pin.Name == out.pin && pin.OwnHop })
	})
}

// HoldersAhead lists the holders that must have room before a hop starts at a node:
// those that the hop can reach, less those in the node's own cycle, which only it can drain.
func (g *Graph) HoldersAhead(id string) []string {
	if inner := g.nodes[id].outputs[InnerPin]; inner != nil && inner.inner() {
		return nil
	}
	return slices.DeleteFunc(g.InHopOf(id), func(reached string) bool {
		return !g.nodes[reached].about.Traits.Holder || slices.Contains(g.Behind(reached), id)
	})
}

// walk leaves the start by all its pins, and other nodes by the pins that follow allows.
func (g *Graph) walk(start string, follow func(*Output) bool) []string {
	var reached []string
	seen := map[*graphNode]bool{}
	var leave func(n *graphNode)
	leave = func(n *graphNode) {
		for _, out := range n.outputs {
			if out.inner() || n.id != start && !follow(out) {
				continue
			}
			for _, w := range out.wires {
				if !seen[w.to] && w.signal == "" {
					seen[w.to] = true
					reached = append(reached, w.to.id)
					leave(w.to)
				}
			}
		}
	}
	leave(g.nodes[start])
	return reached
}

// DeadLetterBranches lists the nodes that hear of dead letters, and all behind them.
func (s *Setup) DeadLetterBranches() (ids []string) {
	for id, n := range s.graph.nodes {
		if n.about.Traits.HearsDeadLetters {
			ids = append(append(ids, id), s.graph.Behind(id)...)
		}
	}
	return ids
}

// Signalled reports whether anything is wired to one of the node's further input pins.
func (s *Setup) Signalled(pin string) bool {
	for _, n := range s.graph.nodes {
		for _, out := range n.outputs {
			if slices.ContainsFunc(out.wires, func(w wire) bool { return w.to == s.node && w.signal == pin }) {
				return true
			}
		}
	}
	return false
}
