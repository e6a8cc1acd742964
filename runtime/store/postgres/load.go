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
	ErrNotEmpty = errors.New("the database already holds Pinflow data; name an empty one")
	ErrInUse    = errors.New("another Pinflow is using the database")
)

// Loaded counts what Load has stored.
type Loaded struct{ Documents, Waiting, Exchanges, DeadLetters, Marks, Lines int64 }

// Load fills an empty database with all that dump gives it, in one transaction.
func (s *Store) Load(ctx context.Context, dump func(context.Context, rules.Sink) error) (Loaded, error) {
	l := &loader{}
	err := s.transact(ctx, exclusive, func(t *txn) error {
		l.t = t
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
		err := dump(ctx, l)
		t.flush()
		t.exec(`SELECT setval('arrivals', (SELECT coalesce(max(seq), 1) FROM entries))`)
		return err
	})
	return l.Loaded, err
}

// loader is a rules.Sink that keeps no more than a batch in memory.
type loader struct {
	Loaded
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

func (l *loader) Spent(node engine.NodeKey, version store.Version) {
	l.t.exec(`SELECT setval('nodes_key_seq', greatest($1::bigint, 1)), setval('versions', greatest($2::bigint, 1))`, int64(node), int64(version))
}

func (l *loader) Document(kind store.Kind, doc store.Document) {
	l.Documents++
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
	l.Waiting++
	codec.Detach(&e.Record)
	l.t.addEntry(e)
	clear(l.t.orders) // they stand as they did
	l.took(len(e.Record.Payload))
}

func (l *loader) Mark(node engine.NodeKey, key, value []byte, expires time.Time) {
	l.Marks++
	l.t.setMark(markID{node, string(key)}, value, expires)
	l.took(len(value))
}

func (l *loader) Line(line engine.Line) {
	l.Lines++
	l.t.putLine(&line)
	l.took(len(line.Value))
}

func (l *loader) Chain(c rules.Chain, exchanges []rules.Exchange, records map[record.ID]record.Record) {
	size := 0
	l.Exchanges += int64(len(exchanges))
	l.t.chainRows[c.ID] = &chainRow{}
	l.t.SaveChain(c)
	for i := range exchanges {
		x := &exchanges[i]
		if l.t.PutExchange(x); c.Fate == engine.Dead && x.ID == c.Last {
			l.DeadLetters++
			l.t.File(&x.Exchange, c.Cause)
		}
	}
	for correction, rec := range records {
		l.t.PutRecord(c.ID, correction, &rec)
		size += len(rec.Payload)
	}
	l.took(size)
}
