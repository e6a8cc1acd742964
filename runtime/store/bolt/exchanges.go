package bolt

import (
	"fmt"
	"slices"

	"pinflow/engine/record"
	"pinflow/runtime/store/codec"
	"pinflow/runtime/store/rules"
)

func (t *txn) Exchange(id record.ID) (rules.Exchange, bool) {
	value := get(t.bucket(exchangesBucket), id[:])
	if value == nil {
		return rules.Exchange{}, false
	}
	x, err := rules.DecodeExchange(id, value)
	t.check(err)
	return x, true
}

func (t *txn) Missing(what string, id record.ID) {
	t.check(fmt.Errorf("%s %s is missing: %w", what, id, codec.ErrDamaged))
}

func (t *txn) encodeExchange(x *rules.Exchange) []byte {
	w := t.writer()
	x.Encode(&w)
	return t.seal(&w)
}

func (t *txn) PutExchange(x *rules.Exchange) {
	t.put(t.bucket(exchangesBucket), x.ID[:], t.encodeExchange(x))
	t.index(exchangeIndex, groupName(&x.Exchange), &x.Exchange)
}

func (t *txn) RewriteExchange(x *rules.Exchange) {
	// A value that grows would have a full page shed a nearly empty one each time.
	t.bucket(exchangesBucket).FillPercent = fillRandom
	t.replace(t.bucket(exchangesBucket), x.ID[:], t.encodeExchange(x))
}

func (t *txn) DeleteExchange(x *rules.Exchange) {
	t.delete(t.bucket(exchangesBucket), x.ID[:])
	t.unindex(exchangeIndex, groupName(&x.Exchange), &x.Exchange)
}

// recordKey sorts a chain's corrected records behind its own.
func recordKey(chain, correction record.ID) []byte {
	if correction.IsZero() {
		return chain[:]
	}
	return slices.Concat(chain[:], correction[:])
}

func (t *txn) PutRecord(chain, correction record.ID, rec *record.Record) {
	w := t.writer()
	w.Record(rec)
	t.put(t.bucket(recordsBucket), recordKey(chain, correction), t.seal(&w))
}

// record gives a chain's own record, or a corrected one. It is not detached.
func (t *txn) record(chain, correction record.ID) (record.Record, bool) {
	value := get(t.bucket(recordsBucket), recordKey(chain, correction))
	if value == nil {
		return record.Record{}, false
	}
	rec, err := rules.DecodeRecord(value)
	t.check(err)
	return rec, true
}
