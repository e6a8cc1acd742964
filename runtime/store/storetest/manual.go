package storetest

import (
	"errors"
	"sync"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

func (f *fixture) retry(holder engine.NodeKey, retry store.Retry, at int) store.Retry {
	f.Helper()
	retries := []store.Retry{retry}
	f.ok(f.store.StartRetries(f.Context(), holder, retries, second(at)))
	return retries[0]
}

// finishRetry runs the first manual retry that waits.
func (f *fixture) finishRetry(holder engine.NodeKey, failure *record.Error, at int) {
	f.Helper()
	e := f.claim(holder, store.Window{Records: 1, Bytes: 1}).Entries[0]
	attempt := engine.Attempt{Exchange: must(f.store.Exchange(f.Context(), e.Last))(f).Exchange, Fate: engine.Finished}
	if attempt.Error, attempt.FinishedOn = failure, second(at); failure != nil {
		attempt.Fate = engine.Dead
	}
	f.commit(&engine.Unit{Claimed: e, Attempts: []engine.Attempt{attempt}})
}

func (f *fixture) inbox() []record.ID {
	return each(f.exchanges(store.Query{DeadLetters: true}), exchangeID)
}

// waitAfterFailure commits a failed attempt with its automatic retry.
func (f *fixture) waitAfterFailure(holder engine.NodeKey, at int, due time.Time) record.ID {
	e := engine.Entry{Holder: holder, Record: recordOf(due.String()), Due: due}
	attempt := attemptOf(&e, second(at), engine.Waiting)
	attempt.RetryAt = due
	f.commit(&engine.Unit{Attempts: []engine.Attempt{attempt}, Entries: []engine.Entry{e}})
	return attempt.ID
}

var manualTests = map[string]func(*fixture){
	"a dead letter stays while its retry is pending, and leaves when one succeeds": func(f *fixture) {
		lane, dead := f.deploy(), f.chainOf(recordOf("a"), 0, 2, engine.Dead)
		first := f.retry(lane, store.Retry{Of: dead.ID, Revision: 4, Note: "fixed"}, 10)
		f.restart()
		x := must(f.store.Exchange(f.Context(), first.ID))(f)
		equal(f, "pending", []any{x.Status(), x.RetryFor, x.Number, x.Revision, x.Manual, x.Note}, []any{engine.StatusPending, dead.ID, 3, 4, true, "fixed"})
		equal(f, "inbox", f.inbox(), []record.ID{dead.ID})
		f.fails(f.retry(lane, store.Retry{Of: first.ID}, 11).Refusal, store.ErrRetryWaiting)

		f.finishRetry(lane, fullError(), 12)
		equal(f, "inbox", f.inbox(), []record.ID{first.ID})
		f.fails(f.retry(lane, store.Retry{Of: dead.ID}, 13).Refusal, store.ErrAlreadyRetried)
		second := f.retry(lane, store.Retry{Of: first.ID}, 14)
		f.finishRetry(lane, nil, 15)
		equal(f, "inbox", f.inbox(), nil)
		equal(f, "chain", each(must(f.store.Chain(f.Context(), first.ID))(f), exchangeID), []record.ID{dead.Chain, dead.ID, first.ID, second.ID})
	},

	"of many retries of one exchange at once, one starts": func(f *fixture) {
		lane, dead := f.deploy(), f.chainOf(recordOf("a"), 0, 1, engine.Dead)
		retries, failures := make([]store.Retry, 50), make([]error, 50)
		var all sync.WaitGroup
		for i := range retries {
			retries[i].Of = dead.ID
			all.Go(func() { failures[i] = f.store.StartRetries(f.Context(), lane, retries[i:i+1], second(5)) })
		}
		all.Wait()
		f.ok(errors.Join(failures...))
		refusals := map[error]int{}
		for _, retry := range retries {
			refusals[retry.Refusal]++
		}
		equal(f, "refusals", refusals, map[error]int{nil: 1, store.ErrAlreadyRetried: 49})
		equal(f, "waiting", f.node().Counts.Waiting, 1)
	},

	"an automatic retry keeps a manual one out, while it waits, while it runs and after": func(f *fixture) {
		holder := f.deploy()
		failed := f.waitAfterFailure(holder, 0, second(1))
		f.fails(f.retry(holder, store.Retry{Of: failed}, 2).Refusal, store.ErrRetryWaiting)
		claimed := f.claim(holder, wide).Entries[0]
		f.fails(f.retry(holder, store.Retry{Of: failed}, 3).Refusal, store.ErrRetryWaiting)
		f.commit(&engine.Unit{Claimed: claimed, Attempts: []engine.Attempt{attemptOf(new(*claimed), second(4), engine.Dead)}})
		f.fails(f.retry(holder, store.Retry{Of: failed}, 5).Refusal, store.ErrAlreadyRetried)
		f.fails(f.retry(holder, store.Retry{Of: record.ID{9}}, 6).Refusal, store.ErrNotFound)
	},

	"a correction serves its retry and those after it, and the original stays": func(f *fixture) {
		lane, dead := f.deploy(), f.chainOf(recordOf("wrong"), 0, 1, engine.Dead)
		first := f.retry(lane, store.Retry{Of: dead.ID, Corrected: new(recordOf("right"))}, 5)
		f.finishRetry(lane, fullError(), 6)
		next := f.retry(lane, store.Retry{Of: first.ID}, 7)
		for id, want := range map[record.ID]string{dead.ID: "wrong", first.ID: "right", next.ID: "right"} {
			equal(f, "record", must(f.store.Record(f.Context(), id))(f), recordOf(want))
		}
	},

	"Prune and Forget leave a chain alone while its retry is pending": func(f *fixture) {
		lane, done := f.deploy(), f.chainOf(recordOf("a"), 0, 1, engine.Finished)
		again := f.retry(lane, store.Retry{Of: done.ID}, 5)
		f.ok(f.store.Forget(f.Context(), []record.ID{done.Chain}))
		equal(f, "removals", must(f.store.Prune(f.Context(), store.Horizons{Chains: future, Payloads: future}))(f), 0)
		f.finishRetry(lane, nil, 6)
		equal(f, "removals", must(f.store.Prune(f.Context(), store.Horizons{Payloads: future}))(f), 1)
		f.fails(f.retry(lane, store.Retry{Of: again.ID}, 7).Refusal, store.ErrPayloadGone)
	},

	"scheduled retries are listed soonest first, and can be brought forward": func(f *fixture) {
		holder := f.deploy()
		f.hold(holder, time.Time{}, "not timed")
		late, soon, middle := f.waitAfterFailure(holder, 0, second(300)), f.waitAfterFailure(holder, 1, second(100)), f.waitAfterFailure(holder, 2, second(200))
		scheduled := func() []record.ID {
			return each(allPages(f, 2, func(paging store.Paging) (store.Page[store.WaitingEntry], error) {
				return f.store.Scheduled(f.Context(), []engine.NodeKey{holder}, paging)
			}), func(e store.WaitingEntry) record.ID { return e.Last })
		}
		equal(f, "order", scheduled(), []record.ID{soon, middle, late})
		equal(f, "one", must(f.store.Hasten(f.Context(), holder, late, second(10)))(f), 1)
		equal(f, "again", must(f.store.Hasten(f.Context(), holder, late, second(11)))(f), 0)
		equal(f, "order", scheduled(), []record.ID{late, soon, middle})
		equal(f, "all", must(f.store.Hasten(f.Context(), holder, record.ID{}, second(12)))(f), 2)
		equal(f, "due", len(must(f.store.Claim(f.Context(), holder, "", second(12), wide))(f).Entries), 4)
	},
}
