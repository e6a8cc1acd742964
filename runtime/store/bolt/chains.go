package bolt

import (
	"context"
	"fmt"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
)

// chain is where a chain stands. Its exchanges link backwards, so it does not
// grow with each attempt and split the full page that it lies in.
type chain struct {
	id       record.ID
	fate     engine.Fate
	attempts int
	last     record.ID
	// headEnd is the newest of the first attempts, which are always kept.
	headEnd record.ID
	run     record.ID
	// finished is written at full width, and is zero unless the fate is Finished.
	finished    time.Time
	payloadGone bool
}

func (t *txn) chain(id record.ID) (chain, bool) {
	value := t.bucket(chainsBucket).Get(id[:])
	if value == nil {
		return chain{id: id}, false
	}
	r := codec.NewReader(value)
	c := chain{id: id, fate: engine.Fate(r.Uint()), attempts: int(r.Int()), last: r.ID(), headEnd: r.ID(), run: r.ID(), payloadGone: r.Bool()}
	if finished := r.Bytes(); len(finished) == timeSize {
		c.finished = timeOf(finished)
	}
	t.check(r.Close())
	return c, true
}

func (t *txn) saveChain(c chain) {
	w := t.writer()
	w.Uint(uint64(c.fate))
	w.Int(int64(c.attempts))
	w.ID(c.last)
	w.ID(c.headEnd)
	w.ID(c.run)
	w.Bool(c.payloadGone)
	w.Bytes(appendTime(make([]byte, 0, timeSize), c.finished))
	t.put(t.bucket(chainsBucket), c.id[:], t.seal(&w))
}

// exchange is an exchange as it is stored.
type exchange struct {
	engine.Exchange
	previous record.ID
	pinError *record.Error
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

func (t *txn) rewriteExchange(x *exchange) {
	// A value that grows would have a full page shed a nearly empty one each time.
	t.bucket(exchangesBucket).FillPercent = fillRandom
	t.replace(t.bucket(exchangesBucket), x.ID[:], t.encodeExchange(x))
}

func (t *txn) deleteExchange(x *exchange) {
	t.delete(t.bucket(exchangesBucket), x.ID[:])
	t.unindex(exchangeIndex, &x.Exchange)
}

// record gives a chain's record, which is not detached.
func (t *txn) record(chain record.ID) (record.Record, bool) {
	value := get(t.bucket(recordsBucket), chain[:])
	if value == nil {
		return record.Record{}, false
	}
	r := codec.NewReader(value)
	rec := r.Record()
	t.check(r.Close())
	return rec, true
}

func (t *txn) addAttempt(attempt *engine.Attempt) {
	c, found := t.chain(attempt.Chain)
	if found {
		if get(t.bucket(exchangesBucket), attempt.ID[:]) != nil {
			return // given again, after a commit whose last sync failed
		}
		t.leaveFate(c)
	} else {
		w := t.writer()
		w.Record(&attempt.Record)
		t.put(t.bucket(recordsBucket), c.id[:], t.seal(&w))
		c.run = attempt.Record.Trace.Run
	}
	t.put(t.bucket(exchangesBucket), attempt.ID[:], t.encodeExchange(&exchange{Exchange: attempt.Exchange, previous: c.last}))
	t.index(exchangeIndex, &attempt.Exchange)

	c.last = attempt.ID
	if c.attempts++; c.attempts <= store.KeptAttempts {
		c.headEnd = attempt.ID
	}
	if c.attempts > 2*store.KeptAttempts {
		tail := t.linked(c.last, store.KeptAttempts+1)
		t.deleteExchange(&tail[len(tail)-1])
	}
	t.enterFate(c, attempt.Fate, attempt.FinishedOn)
}

// linked gives n exchanges of a chain, from the given one backwards.
func (t *txn) linked(from record.ID, n int) []exchange {
	found := make([]exchange, n)
	for i := range found {
		found[i] = t.keptExchange(from)
		from = found[i].previous
	}
	return found
}

// finishedList is the bucket that orders a finished chain for Prune.
func (c chain) finishedList() bucketID {
	if c.payloadGone {
		return emptiedBucket
	}
	return finishedBucket
}

// leaveFate takes a chain off the list that its fate has put it on.
func (t *txn) leaveFate(c chain) {
	switch c.fate {
	case engine.Finished:
		t.delete(t.bucket(c.finishedList()), timedKey(c.finished, c.id[:]))
	case engine.Dead:
		last := t.keptExchange(c.last)
		t.unindex(deadIndex, &last.Exchange)
	case engine.Waiting:
	}
}

// enterFate saves a chain that is on no list, and puts it on that of its new fate.
func (t *txn) enterFate(c chain, fate engine.Fate, at time.Time) {
	c.fate, c.finished = fate, time.Time{}
	switch fate {
	case engine.Finished:
		c.finished = at
		t.put(t.bucket(c.finishedList()), timedKey(at, c.id[:]), []byte{})
	case engine.Dead:
		last := t.keptExchange(c.last)
		t.index(deadIndex, &last.Exchange)
	case engine.Waiting:
	}
	t.saveChain(c)
}

func (t *txn) judge(verdict engine.Verdict, now time.Time) {
	c, found := t.chain(verdict.Chain)
	if !found {
		return
	}
	if verdict.PinError != nil {
		last := t.keptExchange(c.last)
		last.pinError = verdict.PinError
		t.rewriteExchange(&last)
	}
	if c.fate == engine.Waiting {
		t.enterFate(c, verdict.Fate, now)
	}
}

// owner names a holder in a dead letter.
type owner struct {
	flow     string
	revision int
	node     string
}

// strand makes a dead letter of an entry whose holder is gone, unless it has been one.
func (t *txn) strand(e *engine.Entry, holder owner, now time.Time) {
	c, found := t.chain(e.Chain)
	if e.Dead || found && c.fate == engine.Dead {
		return
	}
	reason := "The node " + holder.node + " was removed while the record waited in it"
	if found {
		last := t.keptExchange(c.last)
		last.Reason = reason
		t.rewriteExchange(&last)
		t.leaveFate(c)
		t.enterFate(c, engine.Dead, now)
		return
	}
	id, trace := record.NewID(now), e.Record.Trace
	failure := record.Failed(record.TypeDeadLetter, "the holder %s was removed", holder.node)
	failure.Node = holder.node
	t.addAttempt(&engine.Attempt{Record: e.Record, Fate: engine.Dead, Exchange: engine.Exchange{
		ID: id, Chain: id, Number: 1, Flow: holder.flow, Revision: holder.revision, Node: holder.node, Pin: "Output",
		RecordID: e.Record.ID, Correlation: trace.Correlation, Source: trace.Source,
		Error: failure, Reason: reason, StartedOn: now, FinishedOn: now,
	}})
}

// Discard implements store.History.
func (s *Store) Discard(ctx context.Context, deadLetter record.ID, now time.Time) error {
	return s.write(ctx, func(t *txn) error {
		x, _ := t.exchange(deadLetter)
		c, _ := t.chain(x.Chain)
		if c.fate != engine.Dead || c.last != deadLetter {
			return store.ErrNotFound
		}
		t.leaveFate(c)
		t.enterFate(c, engine.Finished, now)
		return nil
	})
}
