package engine

import (
	"context"
	"errors"
)

// Driver is the Inlet of a source that stages more than its hops' results, as a schedule does.
type Driver interface {
	// Drive waits while the flow is paused or a holder is full, lets fill run a hop at one of the source's
	// pins, and returns once that has committed. If fill fails or the hop is interrupted, nothing is committed.
	Drive(ctx context.Context, pin string, fill func(h *Hop, out *Output) error) error
	// Decide commits a condition, and waits for that. It works while the source is being stopped, too.
	Decide(condition Condition) error
	// EndWatches tells the RunWatchers behind Output of a run's end.
	EndWatches(end RunEnd) error
	// Changed gives a channel that closes at the next commit.
	Changed() <-chan struct{}
}

// ErrCutShort, as the cause that ends the context given to Drive, interrupts its hop at once.
var ErrCutShort = errors.New("the hop was cut short")

// Pin gives an output pin that a node of the graph asked for when it was built.
func (g *Graph) Pin(id, pin string) *Output { return g.nodes[id].outputs[pin] }
