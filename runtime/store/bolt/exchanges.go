package bolt

import (
	"fmt"
	"slices"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store/codec"
)

// exchange is an exchange as it is stored.
type exchange struct {
	engine.Exchange
	previous record.ID
	pinError *record.Error
}

// size is about how many bytes it takes.
func (x *exchange) size() int {
	if x.Error == nil {
		return 0
	}
	return len(x.Error.Message) + len(x.Error.Body)
}

func (t *txn) exchange(id record.ID) (exchange, bool) {
	value := get(t.bucket(exchangesBucket), id[:])
	if value == nil {
		return exchange{}, false
	}
	r := codec.NewReader(value)
	x := exchange{r.Exchange(id), r.ID(), r.Failure()}
	t.check(r.Close())
	return x, true
}

// keptExchange gives an exchange that a chain or an index names.
func (t *txn) keptExchange(id record.ID) exchange {
	x, found := t.exchange(id)
	if !found {
		t.missing("exchange", id)
	}
	return x
}

func (t *txn) missing(what string, id record.ID) {
	t.check(fmt.Errorf("%s %s is missing: %w", what, id, codec.ErrDamaged))
}

func (t *txn) encodeExchange(x *exchange) []byte {
	w := t.writer()
	w.Exchange(&x.Exchange)
	w.ID(x.previous)
	w.Failure(x.pinError)
	return t.seal(&w)
}

func (t *txn) putExchange(x *exchange) {
	t.put(t.bucket(exchangesBucket), x.ID[:], t.encodeExchange(x))
	t.index(exchangeIndex, groupName(&x.Exchange), &x.Exchange)
}

func (t *txn) rewriteExchange(x *exchange) {
	// A value that grows would have a full page shed a nearly empty one each time.
	t.bucket(exchangesBucket).FillPercent = fillRandom
	t.replace(t.bucket(exchangesBucket), x.ID[:], t.encodeExchange(x))
}

func (t *txn) deleteExchange(x *exchange) {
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

func (t *txn) putRecord(chain, correction record.ID, rec *record.Record) {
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
	r := codec.NewReader(value)
	rec := r.Record()
	t.check(r.Close())
	return rec, true
}
