package postgres

import (
	"context"
	"errors"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
	"pinflow/runtime/store/rules"
)

// Why a database cannot be filled from another store.
var (
	ErrNotEmpty = errors.New("the database already holds Pinflow data")
	ErrInUse    = errors.New("another Pinflow is using the database")
)

// Load fills an empty database with all that dump gives it, in one transaction.
func (s *Store) Load(ctx context.Context, dump func(context.Context, rules.Sink) error) error {
	return s.transact(ctx, exclusive, func(t *txn) error {
		var used, others bool
		t.exec(`SET LOCAL idle_in_transaction_session_timeout = 0`)
		t.now(`SELECT EXISTS (SELECT FROM documents) OR EXISTS (SELECT FROM nodes) OR EXISTS (SELECT FROM chains),
			EXISTS (SELECT FROM processes WHERE id <> $1 AND expires > now())`, list(s.id), list(&used, &others), func() {})
		switch {
		case others:
			return ErrInUse
		case used:
			return ErrNotEmpty
		}
		err := dump(ctx, &loader{t: t})
		t.flush()
		t.exec(`SELECT setval('versions', (SELECT coalesce(max(version), 1) FROM documents)), setval('arrivals', (SELECT coalesce(max(seq), 1) FROM entries)),
			setval('nodes_key_seq', (SELECT greatest(max(key), (SELECT max(order_queue) FROM entries), 1) FROM nodes))`)
		return err
	})
}

// loader is a rules.Sink that keeps no more than a batch in memory.
type loader struct {
	t           *txn
	rows, bytes int
}

func (l *loader) Err() error { return l.t.err }

func (l *loader) took(size int) {
	if l.rows, l.bytes = l.rows+1, l.bytes+size; l.rows < rules.BatchRows && l.bytes < rules.BatchBytes {
		return
	}
	l.t.flush()
	l.t.send()
	l.rows, l.bytes = 0, 0
	clear(l.t.chainRows)
	clear(l.t.exchanges)
	clear(l.t.marks)
}

func (l *loader) Document(kind store.Kind, doc store.Document) {
	l.t.exec(`INSERT INTO documents VALUES ($1, $2, $3, $4, $5)`, text(kind), text(doc.ID), append([]byte{}, doc.Value...), int64(doc.Version), doc.Updated)
	l.took(len(doc.Value))
}

func (l *loader) Node(flow, id string, node store.Node) {
	l.t.exec(`INSERT INTO nodes (key, flow, id, type) VALUES ($1, $2, $3, $4)`, int64(node.Key), text(flow), text(id), text(node.Type))
	node.Counts.Waiting, l.t.live[node.Key] = 0, true
	l.t.countsOf(node.Key).Add(node.Counts)
	l.took(0)
}

func (l *loader) Entry(e engine.Entry) {
	codec.Detach(&e.Record)
	l.t.addEntry(e)
	clear(l.t.orders) // they stand as they did
	l.took(len(e.Record.Payload))
}

func (l *loader) Mark(node engine.NodeKey, key, value []byte, expires time.Time) {
	l.t.setMark(markID{node, string(key)}, value, expires)
	l.took(len(value))
}

func (l *loader) Line(line engine.Line) {
	l.t.putLine(&line)
	l.took(len(line.Value))
}

func (l *loader) Chain(c rules.Chain, exchanges []rules.Exchange, records map[record.ID]record.Record) {
	size := 0
	l.t.chainRows[c.ID] = &chainRow{}
	l.t.SaveChain(c)
	for i := range exchanges {
		x := &exchanges[i]
		if l.t.PutExchange(x); c.Fate == engine.Dead && x.ID == c.Last {
			l.t.File(&x.Exchange, c.Cause)
		}
	}
	for correction, rec := range records {
		l.t.PutRecord(c.ID, correction, &rec)
		size += len(rec.Payload)
	}
	l.took(size)
}
