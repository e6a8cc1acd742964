package codec

import (
	"bytes"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
)

// Failure writes an error, which may be nil.
func (w *Writer) Failure(e *record.Error) {
	w.Bool(e != nil)
	if e == nil {
		return
	}
	w.Text(string(e.Kind))
	w.Text(e.Type)
	w.Text(e.Message)
	w.Text(e.Node)
	w.Int(int64(e.Status))
	w.Text(e.Body)
	w.Int(int64(e.RetryAfter))
	w.Text(e.Reason)
	w.Uint(uint64(len(e.Causes)))
	for _, cause := range e.Causes {
		w.Text(cause)
	}
}

// Failure reads an error.
func (r *Reader) Failure() *record.Error {
	if !r.Bool() {
		return nil
	}
	e := &record.Error{
		Kind: record.Kind(r.name()), Type: r.Text(), Message: r.Text(), Node: r.Text(),
		Status: int(r.Int()), Body: r.Text(), RetryAfter: time.Duration(r.Int()), Reason: r.Text(),
	}
	for range r.Len() {
		e.Causes = append(e.Causes, r.Text())
	}
	return e
}

// Record writes a record. The payload comes last, so a large one is copied once.
func (w *Writer) Record(rec *record.Record) {
	w.ID(rec.ID)
	w.Text(rec.ContentType)
	w.Bool(rec.JSON)
	w.Failure(rec.Error)
	w.Text(rec.Trace.Source)
	w.ID(rec.Trace.Correlation)
	w.ID(rec.Trace.Run)
	w.order(rec.Trace.Order)
	w.Int(int64(rec.Trace.Queued))
	w.Bytes(rec.Meta)
	w.Bytes(rec.Payload)
}

// Record reads a record, whose Payload and Meta point into the value until Detach.
func (r *Reader) Record() record.Record {
	return record.Record{
		ID: r.ID(), ContentType: r.name(), JSON: r.Bool(), Error: r.Failure(),
		Trace: record.Trace{Source: r.name(), Correlation: r.ID(), Run: r.ID(), Order: r.order(), Queued: int32(r.Int())},
		Meta:  r.Bytes(), Payload: r.Bytes(),
	}
}

func (w *Writer) order(order record.Order) {
	w.Uint(order.Queue)
	w.ID(order.Key)
}

func (r *Reader) order() record.Order { return record.Order{Queue: r.Uint(), Key: r.ID()} }

// Detach gives a record bytes of its own, in one allocation.
func Detach(rec *record.Record) {
	both, split := bytes.Join([][]byte{rec.Meta, rec.Payload}, nil), len(rec.Meta)
	if rec.Meta != nil {
		rec.Meta = both[:split:split]
	}
	if rec.Payload != nil {
		rec.Payload = both[split:]
	}
}

// Entry writes an entry without Holder, Track, Due and Seq, which are its key. Of a
// record that is in its chain, only the run and the order are written.
func (w *Writer) Entry(e *engine.Entry) {
	w.Time(e.Since)
	w.ID(e.Key)
	w.ID(e.Delivery)
	w.ID(e.Chain)
	w.ID(e.Last)
	w.Int(int64(e.Attempts))
	w.Bytes(e.Terms)
	w.Bool(e.GaveUp)
	w.Bool(e.Dead)
	w.Bool(e.Inner)
	if e.InChain() {
		w.ID(e.Record.Trace.Run)
		w.order(e.Record.Trace.Order)
	} else {
		w.Record(&e.Record)
	}
}

// Entry reads an entry, whose record is as Record gives it.
func (r *Reader) Entry() engine.Entry {
	e := engine.Entry{
		Since: r.Time(), Key: r.ID(), Delivery: r.ID(), Chain: r.ID(), Last: r.ID(),
		Attempts: int(r.Int()), Terms: bytes.Clone(r.Bytes()), GaveUp: r.Bool(), Dead: r.Bool(), Inner: r.Bool(),
	}
	if e.InChain() {
		e.Record.Trace.Run, e.Record.Trace.Order = r.ID(), r.order()
	} else {
		e.Record = r.Record()
	}
	return e
}

// Exchange writes an exchange without its ID, which is its key.
func (w *Writer) Exchange(x *engine.Exchange) {
	w.ID(x.Chain)
	w.ID(x.RetryFor)
	w.Int(int64(x.Number))
	w.Text(x.Flow)
	w.Int(int64(x.Revision))
	w.Text(x.Node)
	w.Text(x.Pin)
	w.ID(x.RecordID)
	w.ID(x.Correlation)
	w.Text(x.Source)
	w.Text(x.Group)
	w.Failure(x.Error)
	w.Text(x.Reason)
	w.Time(x.StartedOn)
	w.Time(x.FinishedOn)
	w.Time(x.RetryAt)
	w.Bool(x.Manual)
	w.Text(x.Note)
	w.ID(x.Correction)
	w.Uint(uint64(len(x.Properties)))
	for _, property := range x.Properties {
		w.Text(property.Name)
		w.Text(property.Value)
	}
}

// Exchange reads the exchange that has an id.
func (r *Reader) Exchange(id record.ID) engine.Exchange {
	x := engine.Exchange{
		ID: id, Chain: r.ID(), RetryFor: r.ID(), Number: int(r.Int()),
		Flow: r.name(), Revision: int(r.Int()), Node: r.name(), Pin: r.name(),
		RecordID: r.ID(), Correlation: r.ID(), Source: r.name(),
		Group: r.name(), Error: r.Failure(), Reason: r.Text(), StartedOn: r.Time(), FinishedOn: r.Time(), RetryAt: r.Time(),
		Manual: r.Bool(), Note: r.Text(), Correction: r.ID(),
	}
	for range r.Len() {
		x.Properties = append(x.Properties, engine.Property{Name: r.name(), Value: r.Text()})
	}
	return x
}

// Counts writes a node's counters.
func (w *Writer) Counts(c engine.Counts) {
	for _, n := range [...]int64{c.Entered, c.Succeeded, c.Failed, c.Waiting, c.GaveUp, c.Purged} {
		w.Int(n)
	}
}

// Counts reads a node's counters.
func (r *Reader) Counts() engine.Counts {
	return engine.Counts{Entered: r.Int(), Succeeded: r.Int(), Failed: r.Int(), Waiting: r.Int(), GaveUp: r.Int(), Purged: r.Int()}
}
