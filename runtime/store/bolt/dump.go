package bolt

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"go.etcd.io/bbolt"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
	"pinflow/runtime/store/rules"
)

// Source is a data file that is open for reading alone. No server can use it meanwhile.
type Source struct{ store *Store }

// OpenSource opens the file of a data folder, and leaves the folder as it is.
func OpenSource(dir string) (*Source, error) {
	s := &Store{path: filepath.Join(dir, fileName)}
	if _, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the folder %s %w", dir, ErrNoData)
	}
	if err := guard(s.path, func() error { return s.open(false, bbolt.Options{ReadOnly: true}) }); err != nil {
		return nil, err
	}
	return &Source{s}, nil
}

// Close lets servers use the file again.
func (s *Source) Close() error { return s.store.db.Close() }

// Dump gives a sink all that the file holds.
func (s *Source) Dump(ctx context.Context, sink rules.Sink) error {
	return s.store.read(ctx, func(t *txn) error {
		if removed, _ := t.bucket(removedBucket).Cursor().First(); removed != nil {
			return errors.New("the last server ended while it cleared a removed node; start it once more on the data folder, and stop it")
		}
		sink.Spent(engine.NodeKey(t.bucket(nodesBucket).Sequence()), store.Version(t.bucket(documentsBucket).Sequence()))
		each := func(bucket bucketID, dump func(key []byte)) {
			for key := range keys(t.bucket(bucket), nil, nil) {
				if t.check(sink.Err()); t.err != nil {
					return
				}
				dump(key)
			}
		}
		each(documentsBucket, func(key []byte) {
			kind, _ := cutName(key)
			document, _ := t.document(key)
			sink.Document(store.Kind(kind), document)
		})
		each(flowsBucket, func(key []byte) {
			flow, _ := cutName(key)
			t.dumpNodes(string(flow), sink)
		})
		each(marksBucket, func(key []byte) {
			value, expires := t.storedMark(key)
			sink.Mark(engine.NodeKey(binary.BigEndian.Uint64(key)), key[len(nodeKey(0)):], value, expires)
		})
		each(lineExpiriesBucket, func(key []byte) { t.dumpLine(key, sink) })
		each(chainsBucket, func(key []byte) { t.dumpChain(record.ID(key), sink) })
		return sink.Err()
	})
}

func (t *txn) dumpNodes(flow string, sink rules.Sink) {
	for id, node := range t.countedNodes(flow) {
		sink.Node(flow, id, node)
		for _, k := range t.tracksOf(node.Key) {
			for key, value := range keys(k.entries, nil, nil) {
				value = whole(k.entries, key, value)
				// The entry's own run and order are those that count, not those of the record in its chain.
				e, own := t.entryWithRecord(k, place(key), value), t.entry(k, place(key), value).Record.Trace
				e.Record.Trace.Run, e.Record.Trace.Order = own.Run, own.Order
				sink.Entry(e)
			}
		}
	}
}

func (t *txn) dumpLine(expiry []byte, sink rules.Sink) {
	id, journal := cutLineExpiry(expiry)
	r := codec.NewReader(get(t.bucket(journalsBucket).Bucket(journal), id))
	sink.Line(engine.Line{Journal: string(journal), ID: record.ID(id), Value: r.Bytes(), Expires: timeOf(expiry)})
	t.check(r.Close())
}

func (t *txn) dumpChain(id record.ID, sink rules.Sink) {
	c, records := t.chains().KeptChain(id), map[record.ID]record.Record{}
	for key := range keys(t.bucket(recordsBucket), id[:], id[:]) {
		var correction record.ID
		copy(correction[:], key[len(id):])
		records[correction], _ = t.record(id, correction)
	}
	sink.Chain(c, t.chains().Kept(c), records)
}
