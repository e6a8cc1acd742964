package storetest

import (
	"strconv"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

var keyTests = map[string]func(*fixture){
	"keyed entries are found, woken, taken together and purged": func(f *fixture) {
		holder, a, b := f.deploy(), record.ID{1}, record.ID{2}
		unit := &engine.Unit{}
		for i, key := range []record.ID{b, a, a, b, a} {
			unit.Entries = append(unit.Entries, engine.Entry{Holder: holder, Key: key, Due: engine.Parked, Record: recordOf(strconv.Itoa(i))})
		}
		f.commit(unit)
		f.restart()
		equal(f, "hastened", must(f.store.Hasten(f.Context(), holder, record.ID{}, past))(f), 0)
		equal(f, "claimed and parked", []any{f.claim(holder, wide), f.node().Parked}, []any{store.Claimed{}, int64(5)})
		equal(f, "keys", must(f.store.Keys(f.Context(), holder, record.ID{}, 5))(f), []record.ID{a, b})
		equal(f, "later keys", must(f.store.Keys(f.Context(), holder, a, 5))(f), []record.ID{b})

		wake := &engine.Unit{Actions: []engine.KeyAction{{Holder: holder, Key: a, Verb: engine.WakeFirst}}}
		f.commit(wake)
		first, two := f.claim(holder, wide).Entries, must(f.store.Keyed(f.Context(), holder, a, store.Window{Records: 2, Bytes: 100}))(f)
		equal(f, "woken", []any{wake.Woke, payloads(first), payloads(two.Entries), two.More}, []any{[]engine.NodeKey{holder}, []string{"1"}, []string{"1", "2"}, true})
		stale := &engine.Unit{Claimed: first[0], Taken: []*engine.Entry{two.Entries[1], {Holder: holder, Seq: 99}}}
		f.commit(stale, &engine.Unit{Claimed: first[0], Taken: two.Entries[1:]})
		equal(f, "outcome", stale.Outcome, engine.Stale)

		equal(f, "waiting", f.commit(&engine.Unit{Actions: []engine.KeyAction{{Holder: holder, Key: b, Verb: engine.PurgeAll}}})[holder], 1)
		equal(f, "left", payloads(must(f.store.Keyed(f.Context(), holder, a, wide))(f).Entries), []string{"4"})
		equal(f, "purged", f.node().Counts.Purged, 2)
	},

	"an order lets one record go at a time, wherever that waits and however it ends": func(f *fixture) {
		f.ok(f.store.Switch(f.Context(), store.Switch{Flow: flow, Nodes: map[string]string{"queue": "queue", "hold": "retry"}}))
		nodes := must(f.store.Nodes(f.Context(), flow))(f)
		queue, retry, unit := nodes["queue"].Key, nodes["hold"].Key, &engine.Unit{}
		for _, name := range []string{"a1", "a2", "b1", "a3", "a4", "b2"} {
			e := engine.Entry{Holder: queue, Record: recordOf(name)}
			e.Record.Trace.Order = record.Order{Queue: uint64(queue), Key: record.ID{name[0]}}
			unit.Entries = append(unit.Entries, e)
		}
		f.commit(unit)
		next := func(want ...string) []*engine.Entry {
			f.Helper()
			claimed := f.claim(queue, wide).Entries
			equal(f, "claimed", payloads(claimed), want)
			return claimed
		}
		fail := func(claimed *engine.Entry) {
			e := engine.Entry{Holder: retry, Record: claimed.Record, Due: second(5)}
			attempt := attemptOf(&e, past, engine.Waiting)
			f.commit(&engine.Unit{Claimed: claimed, Attempts: []engine.Attempt{attempt}, Entries: []engine.Entry{e}})
		}
		heads := next("a1", "b1")
		fail(heads[0])
		f.commit(&engine.Unit{Claimed: heads[1]})
		f.restart()
		next("b2")
		equal(f, "hastened", must(f.store.Hasten(f.Context(), retry, record.ID{}, past))(f), 1)
		next()
		success := &engine.Unit{Claimed: f.claim(retry, wide).Entries[0]}
		f.commit(success)
		equal(f, "woke", success.Woke, []engine.NodeKey{queue})
		fail(next("a2")[0])
		equal(f, "purged", must(f.store.Purge(f.Context(), retry))(f), 1)
		fail(next("a3")[0])
		f.ok(f.store.Switch(f.Context(), store.Switch{Flow: flow, Nodes: map[string]string{"queue": "queue"}, Waiting: store.ToDeadLetter}))
		f.ok(f.store.Dispose(f.Context()))
		next("a4")
	},
}
