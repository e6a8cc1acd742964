package engine

import (
	"iter"
	"slices"
)

// Observer hears how a flow's hops end. A node that implements it observes its own flow.
type Observer interface {
	// Observe is called as a hop ends that has results or stages anything, and may add conditions to its unit.
	// A result is an attempt behind a holder that retries, or the outcome of a hop that has none and hands its
	// record to no holder or receiver. One that is not recorded has no ID.
	Observe(unit *Unit, results []Attempt)
}

// AddObserver must come before the first hop.
func (g *Graph) AddObserver(o Observer) { g.observers = append(g.observers, o) }

// Unrecorded notes a success that leaves no exchange.
func (h *Hop) Unrecorded(branch Branch) {
	if h.graph.observers != nil {
		x := h.describe(branch)
		x.StartedOn, x.Number = branch.Started, 1
		h.results = append(h.results, Attempt{Exchange: x, Record: branch.Record})
	}
}

func (h *Hop) tellObservers() {
	u := h.unit
	if h.results = append(h.results, u.Attempts...); h.results == nil && h.origin.Output != nil && len(u.Entries) == 0 && h.finders == nil {
		h.Unrecorded(h.origin)
	}
	for _, o := range h.graph.observers {
		o.Observe(u, h.results)
	}
}

// MayKill reports whether committing the unit can make a dead letter.
func (u *Unit) MayKill() bool {
	return len(u.Verdicts) > 0 || slices.ContainsFunc(u.Attempts, func(a Attempt) bool { return a.Error != nil })
}

// DeadLetters yields those that a unit makes, but for a manual retry's, which only takes another's place.
// Inside a condition, it includes those of the conditions before.
func (u *Unit) DeadLetters() iter.Seq[*Attempt] {
	return func(yield func(*Attempt) bool) {
		for part := range u.Parts {
			for i := range part.Attempts {
				if a := &part.Attempts[i]; a.Fate == Dead && !a.Manual && !yield(a) {
					return
				}
			}
			for _, verdict := range part.Verdicts {
				if verdict.Dead != nil && !yield(verdict.Dead) {
					return
				}
			}
		}
	}
}
