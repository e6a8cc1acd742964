package storetest

import (
	"strconv"

	"pinflow/engine"
	"pinflow/runtime/store"
)

var sharingTests = map[string]func(*fixture){
	"conditions see each other's cells in commit order, and a stale unit's do not run": func(f *fixture) {
		holder, cell := f.deploy(), engine.Cell{Kind: "tally", ID: "a"}
		take := func(cells *engine.Cells, then *engine.Unit) {
			if taken := engine.Edit[int](cells, cell); *taken < 3 {
				*taken++
				then.Entries = append(then.Entries, engine.Entry{Holder: holder, Record: recordOf(strconv.Itoa(*taken))})
			}
		}
		once := []engine.Condition{take}
		f.commit(&engine.Unit{Conditions: once}, &engine.Unit{Conditions: once, Claimed: &engine.Entry{Holder: holder, Seq: 99}})
		f.restart()
		equal(f, "waiting", f.commit(&engine.Unit{Conditions: once}, &engine.Unit{Conditions: []engine.Condition{take, take}})[holder], 3)
		equal(f, "entries", payloads(f.claim(holder, wide).Entries), []string{"1", "2", "3"})
		equal(f, "document", string(must(f.store.Document(f.Context(), "tally", "a"))(f).Value), "3")
		f.commit(&engine.Unit{Conditions: []engine.Condition{func(cells *engine.Cells, _ *engine.Unit) { engine.Delete[int](cells, cell) }}})
		f.fails(errorOf(f.store.Document(f.Context(), "tally", "a")), store.ErrNotFound)
	},

	"tracks are claimed apart, and counted, listed and removed together": func(f *fixture) {
		holder, unit := f.deploy(), &engine.Unit{Flow: flow}
		for i, track := range []string{"a", "", "ab", "a", "ab", "c"} {
			unit.Entries = append(unit.Entries, engine.Entry{Holder: holder, Track: track, Record: recordOf(strconv.Itoa(i))})
		}
		equal(f, "waiting", f.commit(unit)[holder], 6)
		claimed := must(f.store.Claim(f.Context(), holder, "a", future, wide))(f).Entries
		equal(f, "claimed", payloads(claimed), []string{"0", "3"})
		f.commit(&engine.Unit{Claimed: claimed[0]})
		f.ok(f.store.Release(f.Context(), claimed[1:]))
		equal(f, "released", payloads(must(f.store.Claim(f.Context(), holder, "a", future, wide))(f).Entries), []string{"3"})
		equal(f, "purged", must(f.store.Purge(f.Context(), holder, "c"))(f), 1)
		f.restart()
		equal(f, "tracks", must(f.store.Tracks(f.Context(), holder))(f), map[string]int64{"": 1, "a": 1, "ab": 2})
		listed := allPages(f, 3, func(paging store.Paging) (store.Page[store.WaitingEntry], error) {
			return f.store.Waiting(f.Context(), holder, paging)
		})
		equal(f, "listed", each(listed, func(e store.WaitingEntry) string { return e.Track + string(e.Record.Payload) }), []string{"1", "ab2", "a3", "ab4"})
		f.ok(f.store.Switch(f.Context(), store.Switch{Flow: flow, Waiting: store.ToDeadLetter}))
		f.ok(f.store.Dispose(f.Context()))
		equal(f, "dead letters", len(f.inbox()), 4)
	},
}
