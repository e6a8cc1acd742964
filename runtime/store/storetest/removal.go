package storetest

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// severalBatches is more than a store is expected to remove at once.
const severalBatches = 2500

var removalTests = map[string]func(*fixture){
	"a record that dies or is purged counts once in its run": func(f *fixture) {
		holder, run := f.deploy(), record.NewID(past)
		entryOf := func(payload string) engine.Entry {
			e := engine.Entry{Holder: holder, Node: "hold", Record: recordOf(payload)}
			e.Record.Trace = record.Trace{Run: run, Correlation: e.Record.ID}
			return e
		}
		f.commit(&engine.Unit{Conditions: []engine.Condition{func(cells *engine.Cells, _ *engine.Unit) {
			engine.Edit[engine.Tally](cells, engine.TallyCell(run)).Open = true
		}}})
		dead, retried := entryOf("dead"), entryOf("retried")
		attempts := []engine.Attempt{attemptOf(&dead, second(1), engine.Dead), attemptOf(&retried, second(2), engine.Waiting)}
		attempts[1].Correlation = retried.Record.ID
		f.commit(&engine.Unit{Flow: flow, Attempts: attempts, Entries: []engine.Entry{retried, entryOf("retried"), entryOf("queued")}})
		must(f.store.Purge(f.Context(), holder))(f)
		tally := must(f.store.Document(f.Context(), engine.TallyKind, run.String()))(f)
		equal(f, "tally", string(tally.Value), `{"open":true,"files":0,"records":0,"gaveUp":3}`)
	},
	"a node keeps its key while its id and type stay": func(f *fixture) {
		first := f.deploy()
		f.commit(&engine.Unit{Counts: []engine.Count{{Node: first, Counts: engine.Counts{Entered: 2, Waiting: 9}}}})
		f.deploy()
		equal(f, "kept", f.node(), store.Node{Key: first, Type: "retry", Counts: engine.Counts{Entered: 2}})
		f.ok(f.store.Switch(f.Context(), store.Switch{Flow: flow, Nodes: map[string]string{"hold": "queue"}}))
		retyped := f.node()
		equal(f, "counts of another type", retyped.Counts, engine.Counts{})
		f.restart()
		if again := f.deploy(); again == first || again == retyped.Key || retyped.Key == first {
			f.Fatalf("a key was used again: %d, %d, %d", first, retyped.Key, again)
		}
	},

	"a switch and its documents go together": func(f *fixture) {
		ctx := f.Context()
		f.hold(f.deploy(), past, "a", "b")
		change := store.Switch{Flow: flow, Documents: []store.Change{{Kind: "k", ID: "a", Value: []byte("1")}}}
		refusal, _ := errors.AsType[*store.RecordsWaitingError](f.store.Switch(ctx, change))
		equal(f, "refusal", refusal, &store.RecordsWaitingError{Counts: map[string]int64{"hold": 2}})
		f.fails(errorOf(f.store.Document(ctx, "k", "a")), store.ErrNotFound)

		change.Waiting, change.Documents[0].Expect = store.Purge, 99
		f.fails(f.store.Switch(ctx, change), store.ErrConflict)
		equal(f, "waiting", f.node().Counts.Waiting, 2)

		change.Documents[0].Expect = store.Absent
		f.ok(f.store.Switch(ctx, change))
		must(f.store.Document(ctx, "k", "a"))(f)
		equal(f, "nodes", len(must(f.store.Nodes(ctx, flow))(f)), 0)
	},

	"several flows switch together or not at all": func(f *fixture) {
		ctx := f.Context()
		f.hold(f.deploy(), past, "a", "b")
		switches := []store.Switch{
			{Documents: []store.Change{{Kind: "k", ID: "a", Value: []byte("1")}}},
			{Flow: "new", Nodes: map[string]string{"queue": "queue"}, Documents: []store.Change{{Kind: "k", ID: "b", Value: []byte("2")}}},
			{Flow: flow},
		}
		state := func() [3]int {
			documents := must(f.store.Documents(ctx, "k", "", store.Paging{}))(f)
			return [3]int{len(documents.Items), len(must(f.store.Nodes(ctx, "new"))(f)), len(must(f.store.Nodes(ctx, flow))(f))}
		}
		refusal, _ := errors.AsType[*store.RecordsWaitingError](f.store.Switch(ctx, switches...))
		equal(f, "refusal", refusal, &store.RecordsWaitingError{Counts: map[string]int64{"hold": 2}})
		equal(f, "after the last flow's refusal", state(), [3]int{0, 0, 1})

		switches[2].Waiting, switches[2].Documents = store.Purge, []store.Change{{Kind: "k", ID: "c", Expect: 99}}
		f.fails(f.store.Switch(ctx, switches...), store.ErrConflict)
		equal(f, "after the last document's conflict", state(), [3]int{0, 0, 1})

		switches[2].Documents = nil
		f.ok(f.store.Switch(ctx, switches...))
		equal(f, "after the switch", state(), [3]int{2, 1, 0})
	},

	"a removed holder's backlog becomes dead letters": func(f *fixture) {
		holder := f.deploy()
		f.hold(holder, past, numbers(severalBatches)...)
		f.commit(&engine.Unit{Marks: []engine.Mark{{Node: holder, Key: "k", Expires: past}}})
		f.ok(f.store.Switch(f.Context(), store.Switch{Flow: flow, Revision: 3, Waiting: store.ToDeadLetter}))
		equal(f, "claim", f.claim(holder, wide), store.Claimed{})
		f.ok(f.store.Dispose(f.Context()))
		dead, seen := f.exchanges(store.Query{DeadLetters: true}), map[record.ID]bool{}
		for _, x := range dead {
			seen[x.RecordID] = true
		}
		equal(f, "dead letters and records", []int{len(dead), len(seen)}, []int{severalBatches, severalBatches})
		x := dead[0]
		equal(f, "origin", []any{x.Flow, x.Revision, x.Node, x.Pin, x.Number}, []any{flow, 3, "hold", "Output", 1})
		equal(f, "says why", strings.Contains(x.Error.Message, "removed") && x.Reason != "", true)
		equal(f, "record", must(f.store.Record(f.Context(), x.ID))(f).ID, x.RecordID)
		equal(f, "marks left", must(f.store.Prune(f.Context(), store.Horizons{Marks: future}))(f), 0)
	},

	"a hop that ends between a switch and its disposal makes no dead letter": func(f *fixture) {
		holder := f.deploy()
		f.hold(holder, past, "in time", "late")
		claimed := f.claim(holder, wide).Entries
		inTime, late := &engine.Unit{Claimed: claimed[0]}, &engine.Unit{Claimed: claimed[1]}
		f.ok(f.store.Switch(f.Context(), store.Switch{Flow: flow, Waiting: store.ToDeadLetter}))
		f.commit(inTime)
		f.ok(f.store.Dispose(f.Context()))
		f.commit(late)
		equal(f, "outcomes", []engine.Outcome{inTime.Outcome, late.Outcome}, []engine.Outcome{engine.Committed, engine.Stale})
		dead := each(f.exchanges(store.Query{DeadLetters: true}), func(x store.Exchange) record.ID { return x.RecordID })
		equal(f, "dead letters", dead, []record.ID{claimed[1].Record.ID})
	},

	"a late retry for a removed holder ends its own chain": func(f *fixture) {
		e := engine.Entry{Holder: f.deploy(), Node: "hold", Record: recordOf("a")}
		f.ok(f.store.Switch(f.Context(), store.Switch{Flow: flow}))
		attempt := attemptOf(&e, past, engine.Waiting)
		f.commit(&engine.Unit{Flow: flow, Attempts: []engine.Attempt{attempt}, Entries: []engine.Entry{e}})
		dead := f.exchanges(store.Query{DeadLetters: true})
		equal(f, "says why", strings.Contains(dead[0].Reason, "removed"), true)
		attempt.Reason = dead[0].Reason
		equal(f, "dead letters", dead, []store.Exchange{{Exchange: attempt.Exchange, Standing: store.Standing{Fate: engine.Dead, Last: attempt.ID}}})
	},

	"each entry is either run or purged when the two race": func(f *fixture) {
		holder := f.deploy()
		f.hold(holder, past, numbers(severalBatches)...)
		var ended atomic.Bool
		var worker sync.WaitGroup
		worker.Go(func() { f.drain(holder, &ended) })
		purged, err := f.store.Purge(f.Context(), holder)
		left, _ := f.store.Claim(f.Context(), holder, "", future, wide)
		ended.Store(true)
		worker.Wait()
		f.ok(err)
		equal(f, "left", len(left.Entries), 0)
		equal(f, "counts", f.node().Counts, engine.Counts{Purged: purged})
	},

	"a purge frees the space of a backlog": func(f *fixture) {
		holder := f.deploy()
		f.hold(holder, past, each(numbers(severalBatches), func(n string) string { return strings.Repeat(n, 500) })...)
		before := must(f.store.BytesInUse(f.Context()))(f)
		equal(f, "purged", must(f.store.Purge(f.Context(), holder))(f), severalBatches)
		if after := must(f.store.BytesInUse(f.Context()))(f); after > before/4 {
			f.Fatalf("%d bytes are in use after the purge, and %d were before", after, before)
		}
	},
}
