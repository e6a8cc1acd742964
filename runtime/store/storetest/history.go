package storetest

import (
	"slices"
	"strings"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// chainOf commits a chain of failed attempts, a second apart, and gives the last.
func (f *fixture) chainOf(rec record.Record, from, attempts int, fate engine.Fate) engine.Attempt {
	f.Helper()
	e, unit := engine.Entry{Record: rec}, &engine.Unit{}
	for i := range attempts {
		unit.Attempts = append(unit.Attempts, attemptOf(&e, second(from+i), engine.Waiting))
	}
	unit.Attempts[attempts-1].Fate = fate
	f.commit(unit)
	return unit.Attempts[attempts-1]
}

func exchangeID(x store.Exchange) record.ID { return x.ID }

var historyTests = map[string]func(*fixture){
	"an exchange keeps every field": func(f *fixture) {
		id := record.NewID(past)
		x := engine.Exchange{
			ID: id, Chain: id, RetryFor: record.ID{1}, Number: 1, Flow: flow, Revision: 2, Node: "n", Pin: "P", RecordID: record.ID{3},
			Correlation: record.ID{4}, Source: "in", Error: fullError(), Reason: "why", StartedOn: past, FinishedOn: second(1),
			Properties: []engine.Property{{Name: "order", Value: "7"}}, Manual: true, Note: "fixed", RetryAt: second(2),
		}
		f.commit(&engine.Unit{Attempts: []engine.Attempt{{Exchange: x, Record: fullRecord(), Fate: engine.Waiting}}})
		f.commit(&engine.Unit{Verdicts: []engine.Verdict{{Chain: id, Fate: engine.Dead, PinError: fullError()}}})
		f.restart()
		equal(f, "exchange", must(f.store.Exchange(f.Context(), id))(f), store.Exchange{Exchange: x, Standing: store.Standing{Fate: engine.Dead, Last: id}, PinError: fullError()})
		equal(f, "record", must(f.store.Record(f.Context(), id))(f), fullRecord())
		f.fails(errorOf(f.store.Exchange(f.Context(), record.ID{9})), store.ErrNotFound)
	},

	"finished and dead chains can be forgotten, and waiting ones cannot": func(f *fixture) {
		finished, dead := f.chainOf(recordOf("a"), 0, 25, engine.Finished), f.chainOf(recordOf("b"), 30, 3, engine.Dead)
		waiting, other := f.chainOf(recordOf("c"), 40, 1, engine.Waiting), f.chainOf(recordOf("d"), 50, 1, engine.Dead)
		f.ok(f.store.Forget(f.Context(), []record.ID{finished.Chain, dead.Chain, dead.Chain, waiting.Chain, {9}}))
		equal(f, "left", each(f.exchanges(store.Query{}), exchangeID), []record.ID{other.ID, waiting.ID})
		equal(f, "dead letters", each(f.exchanges(store.Query{DeadLetters: true}), exchangeID), []record.ID{other.ID})
		equal(f, "left to prune", must(f.store.Prune(f.Context(), store.Horizons{Chains: second(100)}))(f), 0)
	},

	"a chain keeps its first and last ten attempts, until it is pruned whole": func(f *fixture) {
		for _, attempts := range []int{1, 10, 11, 20, 21, 35} {
			f.chainOf(recordOf("a"), 0, attempts, engine.Finished)
			var want []int
			for n := attempts; n > 0; n-- {
				if n <= store.KeptAttempts || n > attempts-store.KeptAttempts {
					want = append(want, n)
				}
			}
			equal(f, "numbers", each(f.exchanges(store.Query{}), func(x store.Exchange) int { return x.Number }), want)
			equal(f, "removals", must(f.store.Prune(f.Context(), store.Horizons{Chains: future}))(f), 1)
			equal(f, "left", f.exchanges(store.Query{}), nil)
		}
	},

	"an attempt that is given twice is kept once": func(f *fixture) {
		attempt := f.chainOf(recordOf("a"), 0, 1, engine.Dead)
		f.commit(&engine.Unit{Attempts: []engine.Attempt{attempt}})
		equal(f, "exchanges", each(f.exchanges(store.Query{}), exchangeID), []record.ID{attempt.ID})
	},

	"a later attempt takes a dead letter's place": func(f *fixture) {
		first := f.chainOf(recordOf("a"), 0, 2, engine.Dead)
		next := attemptOf(&engine.Entry{Chain: first.Chain, Last: first.ID, Attempts: 2}, second(9), engine.Dead)
		f.commit(&engine.Unit{Attempts: []engine.Attempt{next}})
		equal(f, "inbox", each(f.exchanges(store.Query{DeadLetters: true}), exchangeID), []record.ID{next.ID})
		equal(f, "record", must(f.store.Record(f.Context(), next.ID))(f), recordOf("a"))
		equal(f, "discarded", must(f.store.Discard(f.Context(), []record.ID{first.ID}, past))(f), 0)
	},

	"a search looks at error, record id and payload, in any case": func(f *fixture) {
		a := f.chainOf(recordOf("Grüße aus Köln"), 0, 1, engine.Dead)
		b := f.chainOf(recordOf("other"), 5, 2, engine.Dead)
		for text, want := range map[string][]record.ID{
			"KÖLN": {a.ID}, "Attempt 2": {b.ID}, "flowexception: a": {b.ID, a.ID},
			strings.ToUpper(a.RecordID.String()[4:]): {a.ID}, ".*": nil,
		} {
			equal(f, text, each(f.exchanges(store.Query{Text: text, DeadLetters: true}), exchangeID), want)
		}
	},

	"a search stops early in a lot of bytes, and goes on from there": func(f *fixture) {
		needle := f.chainOf(recordOf("needle"), 0, 1, engine.Dead)
		f.chainOf(recordOf(strings.Repeat("h", 4<<20)), 1, 12, engine.Dead)
		page := must(f.store.Exchanges(f.Context(), store.Query{Text: "needle"}, store.Paging{Limit: 10}))(f)
		equal(f, "first page", []any{page.Partial, page.Total, page.Next != ""}, []any{true, int64(0), true})
		equal(f, "found", each(f.exchanges(store.Query{Text: "needle"}), exchangeID), []record.ID{needle.ID})
	},

	"Prune works in batches, oldest first": func(f *fixture) {
		unit := &engine.Unit{}
		for i := range severalBatches {
			unit.Attempts = append(unit.Attempts, attemptOf(&engine.Entry{Record: recordOf("a")}, second(i), engine.Finished))
		}
		f.commit(unit)
		removed := must(f.store.Prune(f.Context(), store.Horizons{Chains: future}))(f)
		equal(f, "a part", removed > 0 && removed < severalBatches, true)
		want := each(unit.Attempts[removed:], func(a engine.Attempt) record.ID { return a.ID })
		slices.Reverse(want)
		equal(f, "left", each(f.exchanges(store.Query{}), exchangeID), want)
	},
}
