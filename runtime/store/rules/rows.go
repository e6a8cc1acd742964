package rules

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
)

// Exchange is an exchange as it is stored.
type Exchange struct {
	engine.Exchange
	Previous record.ID
	PinError *record.Error
}

// In gives the exchange as a part of its chain.
func (x *Exchange) In(chain store.Standing) store.Exchange {
	return store.Exchange{Exchange: x.Exchange, PinError: x.PinError, Standing: chain}
}

// Encode writes all but the id.
func (x *Exchange) Encode(w *codec.Writer) {
	w.Exchange(&x.Exchange)
	w.ID(x.Previous)
	w.Failure(x.PinError)
}

// DecodeExchange reads what Encode wrote.
func DecodeExchange(id record.ID, value []byte) (Exchange, error) {
	r := codec.NewReader(value)
	x := Exchange{r.Exchange(id), r.ID(), r.Failure()}
	return x, r.Close()
}

// chainEndSize is that of a chain's Finished and Cause. They are written at full width, so that a chain that ends does not grow.
const chainEndSize = 16

// Encode writes all but the id.
func (c *Chain) Encode(w *codec.Writer) {
	w.Uint(uint64(c.Fate))
	w.ID(c.Last)
	w.Bool(c.Succeeded)
	w.ID(c.Pending)
	w.Bool(c.PayloadGone)
	w.Int(int64(c.Attempts))
	w.ID(c.HeadEnd)
	w.ID(c.Run)
	var end [chainEndSize]byte
	binary.BigEndian.PutUint64(end[:], uint64(c.Finished.UnixMicro()))
	binary.BigEndian.PutUint64(end[8:], uint64(c.Cause))
	w.Bytes(end[:])
}

// DecodeChain reads what Encode wrote.
func DecodeChain(id record.ID, value []byte) (Chain, error) {
	r := codec.NewReader(value)
	c := Chain{
		Standing: store.Standing{Fate: engine.Fate(r.Uint()), Last: r.ID(), Succeeded: r.Bool(), Pending: r.ID(), PayloadGone: r.Bool()},
		ID:       id, Attempts: int(r.Int()), HeadEnd: r.ID(), Run: r.ID(),
	}
	if end := r.Bytes(); len(end) == chainEndSize {
		c.Finished, c.Cause = time.UnixMicro(int64(binary.BigEndian.Uint64(end))).UTC(), store.CauseID(binary.BigEndian.Uint64(end[8:]))
	}
	return c, r.Close()
}

// DecodeRecord reads a record, which is not detached.
func DecodeRecord(value []byte) (record.Record, error) {
	r := codec.NewReader(value)
	rec := r.Record()
	return rec, r.Close()
}

// MarkKey hashes a long key, which may come from a record and pass what an index takes.
func MarkKey(key string) []byte {
	if len(key) < sha256.Size {
		return []byte(key)
	}
	return new(sha256.Sum256([]byte(key)))[:]
}

// Preview gives an entry as a list shows it, but for its LastError.
func Preview(e engine.Entry) store.WaitingEntry {
	item := store.WaitingEntry{Entry: e, PayloadSize: len(e.Record.Payload)}
	if item.PayloadSize > store.MaxPreviewBytes {
		item.Record.Payload, item.Record.JSON = e.Record.Payload[:store.MaxPreviewBytes], false
	}
	codec.Detach(&item.Record)
	return item
}

// AddLastError completes a Preview.
func (t Chains) AddLastError(item *store.WaitingEntry) {
	if last, found := t.Exchange(item.Last); found {
		item.LastError = last.Error
	}
}

// Cause describes a group of dead letters.
func (t Chains) Cause(id store.CauseID, count int64, oldest, newest record.ID) store.Cause {
	return store.Cause{ID: id, Count: count, Newest: t.WithChain(t.KeptExchange(newest)), Since: t.KeptExchange(oldest).StartedOn}
}

// A batch of removals is bounded by these, so that it takes little memory and commits go on between.
const (
	BatchRows  = 1000
	BatchBytes = 4 << 20
)
