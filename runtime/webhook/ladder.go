package webhook

import (
	"fmt"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/retry"
)

const (
	jitter = 0.2
	// quietFor is how long an alert silences those for dropped events.
	quietFor = 24 * time.Hour
	// lastErrorRunes keeps the cell small, which each failure writes.
	lastErrorRunes = 500
	// entryOverhead is about what the store needs for a delivery beside its record.
	entryOverhead = 256
)

// Ladder is the endpoints as one node uses them: it stages deliveries, and decides on those that fail.
type Ladder struct {
	*Endpoints
	// Pin is the branch that makes an attempt.
	Pin *engine.Output
	// Dry treats every endpoint as Active, and leaves its health alone.
	Dry bool
}

// Stage makes a delivery for each endpoint that subscribes to a type, and reports whether any does.
// recordFor gives what an endpoint's delivery stores.
func (l *Ladder) Stage(h *engine.Hop, eventType string, now time.Time, recordFor func(endpoint string) record.Record) bool {
	subscribers := *l.subscribers.Load()
	named, general := subscribers[eventType], subscribers[""]
	var entered int64
	for _, some := range [...][]*Endpoint{named, general} {
		for _, e := range some {
			delivery := e.delivery(recordFor(e.ID), h.Delivery(), now)
			if !l.Dry && l.IsDegraded(e.ID) {
				h.When(l.holdOrSkip(e, h.Address(l.Pin, delivery)))
				continue
			}
			h.Hold(l.Pin, delivery)
			entered++
		}
	}
	if entered > 0 {
		h.Count(l.Pin, engine.Counts{Entered: entered})
	}
	return len(named)+len(general) > 0
}

// holdOrSkip decides on an event for an endpoint that has stopped, unless it has been re-enabled meanwhile.
func (l *Ladder) holdOrSkip(e *Endpoint, delivery engine.Entry) engine.Condition {
	return func(cells *engine.Cells, then *engine.Unit) {
		if engine.Read[health](cells, healthCell(e.ID)).degraded() {
			h, size := engine.Edit[health](cells, healthCell(e.ID)), int64(len(delivery.Record.Payload)+len(delivery.Record.Meta)+entryOverhead)
			noRoom := l.MaxHeldBytes > 0 && *engine.Read[int64](cells, heldBytesCell)+size > l.MaxHeldBytes
			if e.WhenStopped == Skip || h.Held >= e.MaxHeld || noRoom {
				if h.Skipped++; e.WhenStopped == Hold && !h.Overflowed {
					h.Overflowed = true
					l.alert(then, e, h, overflowed(e, noRoom))
				}
				return
			}
			h.Held, h.HeldBytes = h.Held+1, h.HeldBytes+size
			*engine.Edit[int64](cells, heldBytesCell) += size
		}
		then.Entries = append(then.Entries, delivery)
		then.Counts = append(then.Counts, engine.Count{Node: delivery.Holder, Counts: engine.Counts{Entered: 1}})
	}
}

// Delivered stages a success, which ends an endpoint's run of failures.
func (l *Ladder) Delivered(h *engine.Hop, e *Endpoint) { h.When(e.succeeded) }

// Decide implements retry.Decider.
func (l *Ladder) Decide(h *engine.Hop, failed engine.Branch, delivery *engine.Entry) retry.Decision {
	decision := retry.Decision{Group: delivery.Track, Jitter: jitter}
	item, err := l.Get(delivery.Track)
	if err != nil {
		decision.Reason = "The endpoint " + delivery.Track + " was deleted"
		return decision
	}
	e := item.Value
	if decision.Again = delivery.Attempts < len(e.ScheduleSeconds); decision.Again {
		decision.Wait = seconds(e.ScheduleSeconds[delivery.Attempts])
	} else {
		decision.Reason = fmt.Sprintf("The schedule of the endpoint %s has no retry after attempt %d", e.ID, delivery.Attempts+1)
	}
	if !l.Dry {
		h.When(l.countFailure(e, failed.Error, delivery, !decision.Again))
		// This may be the failure that stops the endpoint.
		h.Await()
	}
	return decision
}

// countFailure runs when the attempt has been recorded, so the delivery names its exchange.
func (l *Ladder) countFailure(e *Endpoint, failure *record.Error, delivery *engine.Entry, last bool) engine.Condition {
	now, text := time.Now().UTC(), fmt.Sprintf("%.*s", lastErrorRunes, failure.Error())
	return func(cells *engine.Cells, then *engine.Unit) {
		h := engine.Edit[health](cells, healthCell(e.ID))
		h.ConsecutiveFailures, h.LastError, h.LastFailureAt = h.ConsecutiveFailures+1, text, now
		switch {
		case !h.degraded() && e.StopAfterFailures > 0 && h.ConsecutiveFailures >= e.StopAfterFailures:
			h.DegradedAt, h.AlertedAt = now, now
			then.After = append(then.After, func() { l.follow(e.ID) })
			l.alert(then, e, h, stopped(e, delivery))
		case last && (h.AlertedAt.IsZero() || now.Sub(h.AlertedAt) >= quietFor):
			h.AlertedAt = now
			l.alert(then, e, h, dropped(delivery))
		}
	}
}
