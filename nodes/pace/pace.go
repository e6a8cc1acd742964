// Package pace spaces the calls to a destination evenly. Time that went unused is
// never made up for, so there is no burst after a pause.
package pace

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// The gaps are a little wider than the rate asks for, since the network moves requests closer together.
	// The wider gap between starts lets a line that has formed for sending dissolve.
	startGap, sendGap = 1.03, 1.02
	// lateness is how much of a timer's delay the next call may make up for, or high rates would fall far short.
	lateness = 2 * time.Millisecond
)

// Pacer is the rate of one destination.
type Pacer struct {
	starts, sends gate
	// holders is guarded by the set.
	holders int
}

// Start waits for a call's turn to begin. The error is ctx's.
func (p *Pacer) Start(ctx context.Context) error { return p.starts.pass(ctx) }

// Send waits until a request that has its connection may go out. That takes time only if connections came
// late and together, or if the request is a further one of its call, which then also costs a start.
func (p *Pacer) Send(ctx context.Context, further bool) error {
	if further {
		p.starts.owed.Add(1)
	}
	return p.sends.pass(ctx)
}

// gate lets callers pass one gap apart, in the order in which they came.
type gate struct {
	gap time.Duration
	// last holds the time of the last passage, unless the caller at the front has taken it.
	last chan time.Time
	owed atomic.Int64
}

func (g *gate) open(gap float64, perSecond float64, last time.Time) {
	g.gap, g.last = time.Duration(gap/perSecond*float64(time.Second)), make(chan time.Time, 1)
	g.last <- last
}

func (g *gate) pass(ctx context.Context) error {
	var last time.Time
	select {
	case last = <-g.last:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { g.last <- last }()
	last = last.Add(g.gap * time.Duration(g.owed.Swap(0)))
	due := last.Add(g.gap)
	select {
	case <-time.After(time.Until(due)):
	case <-ctx.Done():
		return ctx.Err()
	}
	if last = time.Now().Add(-lateness); last.Before(due) {
		last = due
	}
	return nil
}

// rested reports whether a caller would pass at once. Nobody may be at the gate.
func (g *gate) rested() bool {
	last := <-g.last
	g.last <- last
	return time.Since(last) >= g.gap
}

type key struct {
	destination string
	perSecond   float64
}

// Set owns the pacers of one server.
type Set struct {
	// since stands for a new pacer's last call, which the process before this one may have made just then.
	since time.Time

	mu      sync.Mutex
	pacers  map[key]*Pacer
	sweepAt int
}

// NewSet makes a set whose first calls wait until one gap from now.
func NewSet() *Set { return &Set{since: time.Now(), pacers: map[key]*Pacer{}} }

// Hold gives the pacer that all calls to a destination (scheme://host:port) with that rate share. Release must follow.
func (s *Set) Hold(destination string, perSecond float64) *Pacer {
	s.mu.Lock()
	defer s.mu.Unlock()
	k := key{destination, perSecond}
	p := s.pacers[k]
	if p == nil {
		s.sweep()
		p = &Pacer{}
		p.starts.open(startGap, perSecond, s.since)
		p.sends.open(sendGap, perSecond, s.since)
		s.pacers[k] = p
	}
	p.holders++
	return p
}

// Release ends one Hold.
func (s *Set) Release(p *Pacer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.holders--
}

// sweep forgets the pacers that hold nothing back, since records can name any number of destinations.
func (s *Set) sweep() {
	if len(s.pacers) > s.sweepAt {
		maps.DeleteFunc(s.pacers, func(_ key, p *Pacer) bool { return p.holders == 0 && p.starts.rested() && p.sends.rested() })
		s.sweepAt = 2 * len(s.pacers)
	}
}
