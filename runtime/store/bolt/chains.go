package bolt

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
)

// chain is where a chain stands. Its exchanges link backwards, so it does not
// grow with each attempt and split the full page that it lies in.
type chain struct {
	store.Standing
	id       record.ID
	attempts int
	// headEnd is the newest of the first attempts, which are always kept.
	headEnd record.ID
	run     record.ID
	// These two are written at full width. The first is for a Finished chain, the second for a Dead one.
	finished time.Time
	cause    store.CauseID
}

func (t *txn) chain(id record.ID) (chain, bool) {
	value := t.bucket(chainsBucket).Get(id[:])
	if value == nil {
		return chain{id: id}, false
	}
	r := codec.NewReader(value)
	c := chain{
		Standing: store.Standing{Fate: engine.Fate(r.Uint()), Last: r.ID(), Succeeded: r.Bool(), Pending: r.ID(), PayloadGone: r.Bool()},
		id:       id, attempts: int(r.Int()), headEnd: r.ID(), run: r.ID(),
	}
	if end := r.Bytes(); len(end) == timeSize+8 {
		c.finished, c.cause = timeOf(end), store.CauseID(binary.BigEndian.Uint64(end[timeSize:]))
	}
	t.check(r.Close())
	return c, true
}

// keptChain gives a chain that an exchange or a list names.
func (t *txn) keptChain(id record.ID) chain {
	c, found := t.chain(id)
	if !found {
		t.missing("chain", id)
	}
	return c
}

func (t *txn) saveChain(c chain) {
	w := t.writer()
	w.Uint(uint64(c.Fate))
	w.ID(c.Last)
	w.Bool(c.Succeeded)
	w.ID(c.Pending)
	w.Bool(c.PayloadGone)
	w.Int(int64(c.attempts))
	w.ID(c.headEnd)
	w.ID(c.run)
	w.Bytes(binary.BigEndian.AppendUint64(appendTime(make([]byte, 0, timeSize+8), c.finished), uint64(c.cause)))
	t.put(t.bucket(chainsBucket), c.id[:], t.seal(&w))
}

func (t *txn) addAttempt(attempt *engine.Attempt) {
	c, found := t.chain(attempt.Chain)
	switch {
	case !found:
		t.putRecord(c.id, record.ID{}, &attempt.Record)
		c.run = attempt.Record.Trace.Run
	case c.Pending == attempt.ID:
		t.deleteExchange(new(t.keptExchange(c.Pending)))
		t.leaveFate(c)
		c.Pending = record.ID{}
	case get(t.bucket(exchangesBucket), attempt.ID[:]) != nil:
		return // given again, after a commit whose last sync failed
	default:
		t.leaveFate(c)
	}
	t.putExchange(&exchange{Exchange: attempt.Exchange, previous: c.Last})

	c.Last, c.Succeeded = attempt.ID, attempt.Error == nil
	if c.attempts++; c.attempts <= store.KeptAttempts {
		c.headEnd = attempt.ID
	}
	if c.attempts > 2*store.KeptAttempts {
		tail := t.linked(c.Last, store.KeptAttempts+1)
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

// keptExchanges gives those of a chain, newest first.
func (t *txn) keptExchanges(c chain) (kept []exchange) {
	if !c.Pending.IsZero() {
		kept = append(kept, t.keptExchange(c.Pending))
	}
	head := min(c.attempts, store.KeptAttempts)
	return slices.Concat(kept, t.linked(c.Last, min(c.attempts-head, store.KeptAttempts)), t.linked(c.headEnd, head))
}

// finishedList is the bucket that orders a finished chain for Prune.
func (c chain) finishedList() bucketID {
	if c.PayloadGone {
		return emptiedBucket
	}
	return finishedBucket
}

// unlistFinished puts a chain out of Prune's reach.
func (t *txn) unlistFinished(c chain) {
	if c.Fate == engine.Finished && c.Pending.IsZero() {
		t.delete(t.bucket(c.finishedList()), timedKey(c.finished, c.id[:]))
	}
}

// leaveFate takes a chain off the list that its fate has put it on.
func (t *txn) leaveFate(c chain) {
	t.unlistFinished(c)
	if c.Fate == engine.Dead {
		last := t.keptExchange(c.Last)
		t.unindex(deadIndex, deadGroupName(&last.Exchange, c.cause), &last.Exchange)
	}
}

// enterFate saves a chain that is on no list, and puts it on that of its new fate.
func (t *txn) enterFate(c chain, fate engine.Fate, at time.Time) {
	c.Fate, c.finished = fate, time.Time{}
	switch {
	case fate == engine.Dead:
		last := t.keptExchange(c.Last)
		c.cause = t.causeFor(&last.Exchange)
		t.index(deadIndex, deadGroupName(&last.Exchange, c.cause), &last.Exchange)
	case fate == engine.Finished && c.Pending.IsZero():
		c.finished = at
		t.put(t.bucket(c.finishedList()), timedKey(at, c.id[:]), []byte{})
	}
	t.saveChain(c)
}

func (t *txn) judge(verdict engine.Verdict, now time.Time) {
	c, found := t.chain(verdict.Chain)
	if !found {
		return
	}
	if verdict.PinError != nil || verdict.Reason != "" {
		last := t.keptExchange(c.Last)
		if last.pinError = verdict.PinError; verdict.Reason != "" {
			last.Reason, last.RetryAt = verdict.Reason, time.Time{}
		}
		t.rewriteExchange(&last)
	}
	if c.Fate == engine.Waiting {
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
	if e.Dead || found && c.Fate == engine.Dead {
		return
	}
	reason := "The node " + holder.node + " was removed while the record waited in it"
	if found {
		last := t.keptExchange(c.Last)
		last.Reason = reason
		t.rewriteExchange(&last)
		t.leaveFate(c)
		t.enterFate(c, engine.Dead, now)
		return
	}
	failure := record.Failed(record.TypeDeadLetter, "the holder %s was removed", holder.node)
	failure.Node = holder.node
	x := engine.Exchange{
		Number: 1, Flow: holder.flow, Revision: holder.revision, Node: holder.node, Pin: engine.OutputPin,
		RecordID: e.Record.ID, Correlation: e.Record.Trace.Correlation, Source: e.Record.Trace.Source,
		Error: failure, Reason: reason, FinishedOn: now,
	}
	if e.Inner {
		x.Pin, x.Group = engine.InnerPin, e.Track
	}
	x.Start(now)
	x.Chain = x.ID
	t.addAttempt(&engine.Attempt{Exchange: x, Record: e.Record, Fate: engine.Dead})
}

// Discard implements store.History.
func (s *Store) Discard(ctx context.Context, deadLetters []record.ID, now time.Time) (discarded int, err error) {
	for batch := range slices.Chunk(deadLetters, batchRows) {
		found := 0
		err := s.write(ctx, func(t *txn) error {
			for _, id := range batch {
				x, _ := t.exchange(id)
				if c, _ := t.chain(x.Chain); c.Fate == engine.Dead && c.Last == id {
					t.leaveFate(c)
					t.enterFate(c, engine.Finished, now)
					found++
				}
			}
			if found == 0 {
				return errUnchanged
			}
			return nil
		})
		if err != nil {
			return discarded, err
		}
		discarded += found
	}
	return discarded, nil
}
