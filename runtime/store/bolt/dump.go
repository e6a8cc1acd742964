package bolt

import (
	"context"
	"encoding/binary"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
	"pinflow/runtime/store/rules"
)

// Dump gives a sink all that the store holds.
func (s *Store) Dump(ctx context.Context, sink rules.Sink) error {
	if err := s.Dispose(ctx); err != nil {
		return err
	}
	return s.read(ctx, func(t *txn) error {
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
				sink.Entry(t.entryWithRecord(k, place(key), whole(k.entries, key, value)))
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
