package notify

import (
	"bytes"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
)

// windowKind has a cell for each quiet window that is open.
const windowKind = "quiet-window"

// owedFor is how long the ends of windows go on trying to report what a channel failed to send.
const owedFor = 24 * time.Hour

// windowName says which window an event goes through, and how long that is.
type windowName struct {
	Key    string        `json:"key"`
	Length time.Duration `json:"length"`
}

// window is the time after a message in which more of the same are only counted.
type window struct {
	Until time.Time `json:"until"`
	// Held counts the events that no message has told of, and Last is the newest.
	Held int64   `json:"held,omitempty"`
	Last *parcel `json:"last,omitempty"`
	// Row stands for those that this window held back, in the list of sends.
	Row Send `json:"row,omitzero"`
}

func windowCell(key string) engine.Cell { return engine.Cell{Kind: windowKind, ID: key} }

// event is an alert that goes through a quiet window.
type event struct {
	Alert
	// kind tells it from the other events of its flow that the channel hears of.
	kind  string
	quiet time.Duration
}

// offer sends an event through a channel, or holds it back.
func (n *Notifications) offer(cells *engine.Cells, then *engine.Unit, to Saved, e event) {
	p, now := pack(to, e.Alert), time.Now()
	if e.quiet <= 0 {
		n.post(then, p)
		return
	}
	key := e.Flow + "/" + e.kind + "/" + to.ID
	// A channel that writes to each partner must not keep one partner's news from another.
	if n.options.Values.Partners.Has(e.Partner) && bytes.Contains(to.Value.Config, []byte("partner")) {
		key += "/" + e.Partner
	}
	p.Window, p.Happened = windowName{key, e.quiet}, now
	w := engine.Edit[window](cells, windowCell(key))
	if !now.Before(w.Until) {
		p.Events = w.Held + 1
		n.report(then, w, p)
		return
	}
	if w.Row.ID.IsZero() {
		w.Row = p.Send
		w.Row.stamp(now.Add(time.Microsecond)) // after the window's message, even on a coarse clock
	}
	w.Held, w.Last = w.Held+1, &p
	w.Row.State, w.Row.Exchange, w.Row.Suppressed = HeldBack, e.Exchange, w.Row.Suppressed+1
	w.Row.note(then, "")
}

// report sends a parcel with the window's count, and starts the next window.
func (n *Notifications) report(then *engine.Unit, w *window, p parcel) {
	p.Send.Suppressed = w.Held
	n.post(then, p)
	n.openWindow(then, w, p.Window)
}

func (n *Notifications) openWindow(then *engine.Unit, w *window, name windowName) {
	now := time.Now()
	// The store keeps a due time less finely, and endOfWindow compares the two.
	*w = window{Until: now.Add(name.Length).Truncate(time.Millisecond)}
	n.outbox.Add(then, engine.Entry{Due: w.Until, Since: now, Record: record.Record{Payload: []byte(name.Key)}})
}

// endOfWindow closes the window that an entry was set for, unless a later one has taken its place.
func (n *Notifications) endOfWindow(e *engine.Entry) engine.Condition {
	key := string(e.Record.Payload)
	return func(cells *engine.Cells, then *engine.Unit) {
		if !engine.Read[window](cells, windowCell(key)).Until.After(e.Due) {
			n.closeWindow(cells, then, key)
		}
	}
}

// closeWindow reports what was held back, so that the end of an outage is told although no further event comes.
func (n *Notifications) closeWindow(cells *engine.Cells, then *engine.Unit, key string) {
	w := engine.Edit[window](cells, windowCell(key))
	if w.Last == nil {
		engine.Delete[window](cells, windowCell(key))
		return
	}
	p := *w.Last
	p.Events = w.Held
	n.report(then, w, p)
}

// owe gives the events of a send that failed back to its window, so that an outage which takes the channel with it is still told.
func (n *Notifications) owe(p parcel) engine.Condition {
	return func(cells *engine.Cells, then *engine.Unit) {
		if time.Since(p.Happened) >= owedFor {
			return
		}
		w := engine.Edit[window](cells, windowCell(p.Window.Key))
		if w.Until.IsZero() {
			n.openWindow(then, w, p.Window)
		}
		if w.Held += p.Events; w.Last == nil {
			w.Last = &p
		}
	}
}
