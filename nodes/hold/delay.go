package hold

import (
	"errors"
	"fmt"
	"time"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime/store"
)

const (
	cancelPin = "Cancel"
	// longestDelay is ten years.
	longestDelay = 3660 * 24 * time.Hour
)

type delayConfig struct {
	Seconds expression.Number     `min:"0" max:"316224000" example:"86400" help:"How long each record waits."`
	Until   expression.Text       `example:"{{ payload.remindAt }}" help:"In place of Seconds, the time at which the record leaves, such as 2030-01-31T09:00:00+01:00."`
	Key     expression.Expression `example:"payload.userId" help:"A record on Cancel removes all waiting records with the same key."`
	Capacity
}

func (c delayConfig) Check() []flows.Problem {
	switch {
	case c.Seconds.IsZero() && c.Until.IsZero():
		return []flows.Problem{{Field: "Seconds", Message: "say how long records wait, with Seconds or with Until"}}
	case c.Until.IsZero():
		return nil
	case !c.Seconds.IsZero():
		return []flows.Problem{{Field: "Until", Message: "a Delay has Seconds or Until, not both"}}
	}
	if text, literal := c.Until.Literal(); literal {
		if _, err := parseUntil(text, time.Now()); err != nil {
			return []flows.Problem{{Field: "Until", Message: err.Error()}}
		}
	}
	return nil
}

// Delay is the node type delay.
func Delay() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "delay", Title: "Delay", Group: "Logic", Icon: "clock",
		Summary: "Keeps each record on disk for a time, unless it is cancelled.",
		Help: "A record waits for `Seconds`, or `Until` a time, and then goes to `Output`. Its wait goes on across restarts and deploys.\n\n" +
			"To call a wait off, set `Key` and wire the event that ends it to `Cancel`: a confirmation removes the reminder with the same user id. " +
			"Wire one record to `Cancel` and then to `Input` to start its wait anew.\n\n" +
			"A record that fails behind the Delay, with no Retry to take the error, becomes a dead letter.",
		Inputs: []flows.Pin{
			{Name: engine.InputPin, Help: "Starts the record's wait."},
			{Name: cancelPin, Help: "Removes the waiting records that have this record's Key."},
		},
		Outputs: []flows.Pin{{Name: engine.OutputPin, OwnHop: true, Help: "Each record, when its time has come."}},
		Traits:  flows.Traits{Holder: true, Queues: true, Delays: true},
	}, func(cfg delayConfig, setup *engine.Setup) (engine.Node, error) {
		entries, found := engine.Service[keyedEntries](setup)
		if !found {
			return nil, errors.New("a Delay needs a store")
		}
		if cfg.Key.IsZero() && setup.Signalled(cancelPin) {
			return nil, flows.Problem{Field: "Key", Message: "is needed, since Cancel is wired: it says which records a call cancels"}
		}
		return &delay{cfg: cfg, out: setup.Output(engine.OutputPin), state: setup.State, entries: entries}, nil
	})
}

type delay struct {
	cfg     delayConfig
	out     *engine.Output
	state   *engine.NodeState
	entries keyedEntries
}

func (d *delay) Holding() engine.Holding {
	return engine.Holding{Workers: d.cfg.Workers, MaxSize: d.cfg.MaxSize}
}

func (d *delay) Handle(h *engine.Hop, r record.Record) error {
	scope := h.Scope(r)
	key, err := keyOf(d.cfg.Key, scope)
	if err != nil {
		return err
	}
	due, err := d.due(scope)
	if err != nil {
		return err
	}
	r.Trace.Order = record.Order{}
	return enqueue(h, d.out, &engine.Entry{Record: r, Key: key, Due: due})
}

func (d *delay) due(scope *expression.Scope) (time.Time, error) {
	now := scope.Now()
	if d.cfg.Until.IsZero() {
		seconds, err := d.cfg.Seconds.Eval(scope)
		if err == nil && (seconds < 0 || seconds > longestDelay.Seconds()) {
			err = record.Failed(record.TypeExpression, "Seconds gives %v, and must be from 0 to ten years", seconds)
		}
		return now.Add(time.Duration(seconds * float64(time.Second))), err
	}
	text, err := d.cfg.Until.Eval(scope)
	if err != nil {
		return now, err
	}
	until, err := parseUntil(text, now)
	if err != nil {
		return now, record.Failed(record.TypeExpression, "Until: %v", err)
	}
	return now.Add(max(until.Sub(now), 0)), nil
}

// parseUntil guesses no time zone.
func parseUntil(text string, now time.Time) (time.Time, error) {
	until, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return until, fmt.Errorf("%.80q is not a time with a zone, such as 2030-01-31T09:00:00Z; date( ) reads other forms", text)
	}
	if until.Sub(now) > longestDelay {
		return until, fmt.Errorf("%s is more than ten years away", text)
	}
	return until, nil
}

// HandlePin takes the calls of Cancel.
func (d *delay) HandlePin(h *engine.Hop, _ string, r record.Record) error {
	key, err := keyOf(d.cfg.Key, h.Scope(r))
	if !key.IsZero() {
		h.OnKey(d.out, key, engine.PurgeAll)
	}
	return err
}

// Resume asks the store once more, since an entry may be cancelled while it is claimed and waits for a worker.
func (d *delay) Resume(h *engine.Hop, e *engine.Entry) {
	if !e.Key.IsZero() {
		// A cancel takes all of a key's entries, so an older one is there only if this one is.
		oldest, err := d.entries.Keyed(h.Context(), d.state.Key, e.Key, store.Window{Records: 1, Bytes: 1})
		if err != nil || len(oldest.Entries) == 0 || oldest.Entries[0].Seq > e.Seq {
			// If it was cancelled, this is not stored either.
			again := *e
			again.Due = h.Now().Add(storePause)
			h.Hold(d.out, again)
			return
		}
	}
	finish(h, h.Run(d.out, e.Record), 1)
}

func (d *delay) Status(counts engine.Counts) string { return level("Delayed", counts) }
