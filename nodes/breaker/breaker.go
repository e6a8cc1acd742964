// Package breaker stops calls to a destination that keeps failing, and lets one
// probe through after a cool-down. Nodes that call the same destination with the
// same settings share a breaker through a Set.
package breaker

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/sony/gobreaker/v2"

	"pinflow/engine/record"
)

// Settings say when a breaker opens and for how long.
type Settings struct {
	// Failures in a row open the breaker; zero means no breaker.
	Failures int
	OpenFor  time.Duration
}

// Outcome is what a call showed of its destination.
type Outcome uint8

// The outcomes of a call.
const (
	// Answered includes a refusal: the destination is there.
	Answered Outcome = iota
	Failed
	// Unknown is for a call that ended for a reason of the caller's own.
	Unknown
)

var (
	errFailed  = errors.New("failed")
	errIgnored = errors.New("ignored")
)

// Breaker guards one destination. A nil Breaker lets every call through.
type Breaker struct {
	key     key
	circuit *gobreaker.CircuitBreaker[struct{}]
	phase   atomic.Pointer[phase]
}

// phase mirrors the circuit's state, with what gobreaker does not tell.
type phase struct {
	state gobreaker.State
	since time.Time
	// over is closed when callers that wait for a probe should ask again.
	over chan struct{}
}

func newBreaker(k key) *Breaker {
	b := &Breaker{key: k}
	b.phase.Store(&phase{over: make(chan struct{})})
	b.circuit = gobreaker.NewCircuitBreaker[struct{}](gobreaker.Settings{
		// gobreaker is still open at the very end of its timeout, when a retry falls due.
		Timeout:     k.OpenFor - time.Nanosecond,
		ReadyToTrip: func(counts gobreaker.Counts) bool { return int(counts.ConsecutiveFailures) >= k.Failures },
		IsExcluded:  func(err error) bool { return errors.Is(err, errIgnored) },
		OnStateChange: func(_ string, _, to gobreaker.State) {
			close(b.phase.Swap(&phase{state: to, since: time.Now(), over: make(chan struct{})}).over)
		},
	})
	return b
}

// Do runs call and returns nil, or says why it did not run it: the circuit is open,
// or ctx ended during the wait for a probe. repeat says that the record has failed
// before, so that one bad record cannot open the circuit for all the others.
func (b *Breaker) Do(ctx context.Context, repeat bool, call func() Outcome) error {
	if b == nil {
		call()
		return nil
	}
	for {
		before := b.phase.Load()
		_, err := b.circuit.Execute(func() (struct{}, error) { return struct{}{}, b.weigh(ctx, repeat, call()) })
		switch {
		case errors.Is(err, gobreaker.ErrOpenState):
			return b.refusal()
		case errors.Is(err, gobreaker.ErrTooManyRequests):
			select {
			case <-before.over:
				continue
			case <-ctx.Done():
				return ctx.Err()
			}
		case errors.Is(err, errIgnored):
			b.offerProbe()
		}
		return nil
	}
}

func (b *Breaker) weigh(ctx context.Context, repeat bool, outcome Outcome) error {
	// gobreaker drops the results of calls from before the half-open state, so this is true of the probe alone.
	probe := b.phase.Load().state == gobreaker.StateHalfOpen
	switch {
	case outcome == Answered:
		return nil
	case outcome == Unknown, ctx.Err() != nil, repeat && !probe:
		return errIgnored
	default:
		return errFailed
	}
}

// offerProbe wakes the waiting callers after a probe that showed nothing, so that one of them takes its place.
func (b *Breaker) offerProbe() {
	now := b.phase.Load()
	if now.state == gobreaker.StateHalfOpen && b.phase.CompareAndSwap(now, &phase{now.state, now.since, make(chan struct{})}) {
		close(now.over)
	}
}

func (b *Breaker) left(p *phase) time.Duration {
	if p.state != gobreaker.StateOpen {
		return 0
	}
	return time.Until(p.since.Add(b.key.OpenFor))
}

// Refusal gives the error of a circuit that has opened since Do let a call in, and else nil.
func (b *Breaker) Refusal() *record.Error {
	if b == nil || b.left(b.phase.Load()) <= 0 {
		return nil
	}
	return b.refusal()
}

func (b *Breaker) refusal() *record.Error {
	left := max(b.left(b.phase.Load()), time.Millisecond)
	failure := record.Failed(record.TypeCircuitOpen, "503: ServiceUnavailable: circuit open for %s (%d failures in a row; next try in %s)",
		b.key.destination, b.key.Failures, wholeSeconds(left))
	failure.Status, failure.RetryAfter = http.StatusServiceUnavailable, left
	return failure
}

// Status is a line for the canvas, and empty while the circuit is closed.
func (b *Breaker) Status() string {
	if b == nil {
		return ""
	}
	now := b.phase.Load()
	if left := b.left(now); left > 0 {
		return fmt.Sprintf("Circuit open - next try in %s", wholeSeconds(left))
	}
	if now.state != gobreaker.StateClosed {
		return "Circuit half open - one call decides"
	}
	return ""
}

func wholeSeconds(d time.Duration) time.Duration { return (d + time.Second - 1).Truncate(time.Second) }
