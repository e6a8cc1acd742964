package hold

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime/store"
)

const (
	maxListRecords = 10_000
	maxGroupBytes  = 1024
	// storePause is how long an entry waits after the store could not be read.
	storePause = time.Second
)

type aggregateConfig struct {
	Count    int                   `default:"0" min:"0" max:"10000" help:"A list leaves once it has this many records. 0 does not count."`
	Seconds  float64               `default:"0" min:"0" max:"31622400" help:"A list leaves this long after its first record came. 0 sets no time."`
	GroupBy  expression.Expression `example:"payload.customer" help:"Keeps a list for each value. Leave it empty for one list."`
	MaxBytes int                   `default:"8388608" min:"1" max:"16777216" advanced:"true" help:"The most bytes in one list. A record that does not fit starts the next."`
	Room
}

func (c aggregateConfig) Check() []flows.Problem {
	if int64(c.Count) > c.MaxSize {
		return []flows.Problem{{Field: "Count", Message: fmt.Sprintf("is never reached, since only %d records may wait; raise MaxSize", c.MaxSize)}}
	}
	return nil
}

// Aggregate is the node type aggregate.
func Aggregate() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "aggregate", Title: "Aggregate", Group: "Logic", Icon: "merge",
		Summary: "Collects records on disk and passes them on as one list.",
		Help: "A list leaves when it has `Count` records, `Seconds` after its first one came, or when `Flush` is called, whichever is first. " +
			"For a daily roll-up, set neither and wire a Schedule to `Flush`.\n\n" +
			"The list holds the records' payloads, oldest first, and at most 10,000 of them; the rest follow in further lists. " +
			"`meta.count` is its length, and `meta.group` its value of `GroupBy`.\n\n" +
			"A list that fails, with no Retry to take the error, becomes one dead letter.",
		Inputs: []flows.Pin{
			{Name: engine.InputPin, Help: "Adds the record to its list."},
			{Name: "Flush", Help: "Lets every list leave now. The calling record joins none."},
		},
		Outputs: []flows.Pin{{Name: engine.OutputPin, OwnHop: true, Help: "Each list. It is never empty."}},
		Traits:  flows.Traits{Holder: true, Queues: true, Gathers: true},
	}, func(cfg aggregateConfig, setup *engine.Setup) (engine.Node, error) {
		entries, found := engine.Service[keyedEntries](setup)
		if !found {
			return nil, errors.New("an Aggregate needs a store")
		}
		return &aggregate{cfg: cfg, out: setup.Output(engine.OutputPin), state: setup.State, entries: entries}, nil
	})
}

// keyedEntries is the part of store.Work that finds entries by their key.
type keyedEntries interface {
	Keyed(ctx context.Context, holder engine.NodeKey, key record.ID, window store.Window) (store.Claimed, error)
	Keys(ctx context.Context, holder engine.NodeKey, after record.ID, limit int) ([]record.ID, error)
}

// aggregate stores each record under the key of its list. Only a list's first member ever runs: once to
// close the list, and again to send it. So a list is fixed on disk before anyone sees it, and a crash repeats it exactly.
type aggregate struct {
	cfg     aggregateConfig
	out     *engine.Output
	state   *engine.NodeState
	entries keyedEntries
}

// memberTerms are kept with a member's entry.
type memberTerms struct {
	Group  json.RawMessage `json:"group,omitempty"`
	Closed bool            `json:"closed,omitempty"`
}

func (a *aggregate) Holding() engine.Holding {
	return engine.Holding{Workers: 1, MaxSize: a.cfg.MaxSize, Parks: true}
}

func (a *aggregate) Handle(h *engine.Hop, r record.Record) (err error) {
	if err := countQueued(&r); err != nil {
		return err
	}
	var terms memberTerms
	if !a.cfg.GroupBy.IsZero() {
		if terms.Group, err = a.cfg.GroupBy.AppendJSON(nil, h.Scope(r)); err != nil {
			return err
		}
		if len(terms.Group) > maxGroupBytes {
			return record.Unrecoverable("GroupBy gives %d bytes, and may give at most %d", len(terms.Group), maxGroupBytes)
		}
	}
	if !r.JSON && !utf8.Valid(r.Payload) {
		return record.Failed(record.TypeFormat, "the payload is neither JSON nor UTF-8 text, so it cannot be an item of a list")
	}
	size := len(item(r)) + len(",")
	if size+len("[") > a.cfg.MaxBytes {
		return record.Unrecoverable("the record alone makes a list of more than %d bytes (MaxBytes)", a.cfg.MaxBytes)
	}
	// A run's end, or an order's next record, must not wait for the list.
	r.Trace.Run, r.Trace.Order, r.Error, r.Meta = record.ID{}, record.Order{}, nil, nil
	h.When(a.join(h.Address(a.out, engine.Entry{Record: r, Terms: encode(terms)}), terms.Group, size))
	h.Count(a.out, engine.Counts{Entered: 1})
	return nil
}

// HandlePin takes the calls of Flush.
func (a *aggregate) HandlePin(h *engine.Hop, _ string, r record.Record) error {
	h.When(a.flush(h.Address(a.out, engine.Entry{Record: record.Record{ID: r.ID, Payload: []byte("(Flush)")}})))
	return nil
}

func (a *aggregate) Resume(h *engine.Hop, e *engine.Entry) {
	if e.Key.IsZero() {
		a.sweep(h, e)
		return
	}
	var terms memberTerms
	_ = json.Unmarshal(e.Terms, &terms) // encode wrote them
	if terms.Closed {
		a.send(h, e, terms.Group)
		return
	}
	terms.Closed = true
	h.When(a.close(e.Key, terms.Group))
	a.again(h, *e, encode(terms), time.Time{})
}

func (a *aggregate) again(h *engine.Hop, e engine.Entry, terms []byte, due time.Time) {
	e.Terms, e.Due = terms, due
	h.Hold(a.out, e)
}

func (a *aggregate) send(h *engine.Hop, first *engine.Entry, group []byte) {
	found, err := a.entries.Keyed(h.Context(), a.state.Key, first.Key, store.Window{Records: maxListRecords, Bytes: math.MaxInt})
	members := found.Entries
	if err != nil || len(members) == 0 || members[0].Seq != first.Seq {
		// If it was purged, this is not stored either.
		a.again(h, *first, first.Terms, h.Now().Add(storePause))
		return
	}
	h.Take(members[1:]...)
	finish(h, h.RunAnew(a.out, listOf(members, group)), int64(len(members)))
}

// listOf gives a record whose id follows from all its members, so that no other list is taken for a repeat of it.
func listOf(members []*engine.Entry, group []byte) record.Record {
	list := record.Record{JSON: true, ContentType: record.JSONType, Trace: record.Trace{Source: members[0].Record.Trace.Source}}
	var deliveries []byte
	for _, member := range members {
		list.Payload = append(append(list.Payload, ','), item(member.Record)...)
		list.Trace.Queued = max(list.Trace.Queued, member.Record.Trace.Queued)
		deliveries = append(deliveries, member.Delivery[:]...)
	}
	list.Payload[0] = '['
	list.Payload = append(list.Payload, ']')
	list.ID = record.IDOf(deliveries)
	list.Trace.Correlation = list.ID
	list.Meta = encode(struct {
		Count int             `json:"count"`
		Group json.RawMessage `json:"group,omitempty"`
	}{len(members), group})
	return list
}

func item(r record.Record) []byte {
	if r.JSON {
		return jsonedit.Trim(r.Payload)
	}
	return jsonedit.AppendString(nil, string(r.Payload))
}

// encode takes only values that have a JSON form, and leaves their raw parts as they are.
func encode(value any) []byte {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return jsonedit.Trim(encoded.Bytes())
}

func (a *aggregate) Status(counts engine.Counts) string { return level("Collected", counts) }
