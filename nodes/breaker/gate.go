package breaker

import (
	"context"
	"sync/atomic"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
)

// Config is the part of a node's config that sets its breaker.
type Config struct {
	BreakerFailures    int     `default:"10" min:"0" max:"1000000" advanced:"true" help:"After this many errors in a row, calls to the host pause. 0 never pauses."`
	BreakerOpenSeconds float64 `default:"60" min:"0.001" max:"86400" advanced:"true" help:"How long calls pause before one is tried again."`
}

// Settings gives what the config means.
func (c Config) Settings() Settings {
	return Settings{Failures: c.BreakerFailures, OpenFor: time.Duration(c.BreakerOpenSeconds * float64(time.Second))}
}

// Gate leads one node's calls through the breakers of their destinations.
type Gate struct {
	set      *Set
	settings Settings
	last     atomic.Pointer[Breaker]
}

// Gate makes a node's gate. It holds nothing between calls.
func (s *Set) Gate(config Config) *Gate { return &Gate{set: s, settings: config.Settings()} }

// Call gives the failure of call, or says why it was not made.
func (g *Gate) Call(h *engine.Hop, destination string, call func() (Outcome, *record.Error)) error {
	return g.CallIn(h.Context(), h.Repeat(), destination, call)
}

// CallIn is Call for a source that has no hop.
func (g *Gate) CallIn(ctx context.Context, repeat bool, destination string, call func() (Outcome, *record.Error)) error {
	b := g.set.Hold(destination, g.settings)
	defer g.set.Release(b)
	g.last.Store(b)
	var failure *record.Error
	err := b.Do(ctx, repeat, func() (outcome Outcome) {
		outcome, failure = call()
		return outcome
	})
	if failure != nil {
		return failure
	}
	return err
}

// Status is that of the last call's breaker.
func (g *Gate) Status(engine.Counts) string { return g.last.Load().Status() }
