package storetest

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

func fullError() *record.Error {
	return &record.Error{
		Kind: record.KindBadResult, Type: "T", Message: "m", Node: "n", Status: 418, Body: "b\x00\xff",
		RetryAfter: time.Minute, Reason: "r", Causes: []string{"one", "two"},
	}
}

func fullRecord() record.Record {
	return record.Record{
		ID: record.ID{1}, Payload: []byte(`{"a":1}`), Meta: []byte(`{"m":2}`), ContentType: record.JSONType, JSON: true, Error: fullError(),
		Trace: record.Trace{Source: "in", Correlation: record.ID{2}, Run: record.ID{3}, Queued: 4},
	}
}

func numbers(n int) []string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = strconv.Itoa(i)
	}
	return texts
}

var workTests = map[string]func(*fixture){
	"an entry keeps every field, and its unit is left as it was": func(f *fixture) {
		holder := f.deploy()
		want := engine.Entry{
			Holder: holder, Due: second(2), Since: second(1), Record: fullRecord(), Delivery: record.ID{5},
			Chain: record.ID{6}, Last: record.ID{7}, Attempts: 8, Terms: []byte("terms"), GaveUp: true, Dead: true,
		}
		unit := &engine.Unit{Entries: []engine.Entry{want}}
		f.commit(unit)
		equal(f, "unit", unit, &engine.Unit{Entries: []engine.Entry{want}})
		f.restart()
		got := *f.claim(holder, wide).Entries[0]
		equal(f, "has a Seq", got.Seq > 0, true)
		want.Seq, want.Claim = got.Seq, got.Claim
		equal(f, "entry", got, want)
	},

	"a commit that fails applies nothing, and can be given again": func(f *fixture) {
		holder := f.deploy()
		unit := &engine.Unit{Entries: []engine.Entry{{Holder: holder, Record: recordOf("a")}}}
		ended, cancel := context.WithCancel(f.Context())
		cancel()
		f.fails(errorOf(f.store.Commit(ended, []*engine.Unit{unit})), context.Canceled)
		equal(f, "waiting", f.commit(unit), map[engine.NodeKey]int64{holder: 1})
	},

	"an entry is never handed out early": func(f *fixture) {
		holder := f.deploy()
		f.hold(holder, past, "a")
		early := must(f.store.Claim(f.Context(), holder, "", past.Add(-time.Nanosecond), wide))(f)
		equal(f, "early", early, store.Claimed{NextDue: past})
		equal(f, "on time", payloads(must(f.store.Claim(f.Context(), holder, "", past, wide))(f).Entries), []string{"a"})
	},

	"a window bounds records and bytes, but lets one entry through": func(f *fixture) {
		holder, large := f.deploy(), strings.Repeat("x", 200_000)
		f.hold(holder, time.Time{}, "aaaa", "bbbb", "cccc", large, "d", "e", "f")
		for _, step := range []struct {
			records int
			want    []string
			more    bool
		}{{9, []string{"aaaa", "bbbb"}, true}, {9, []string{"cccc"}, true}, {9, []string{large}, true}, {2, []string{"d", "e"}, true}, {2, []string{"f"}, false}} {
			claimed := f.claim(holder, store.Window{Records: step.records, Bytes: 10})
			equal(f, "entries", payloads(claimed.Entries), step.want)
			equal(f, "more", claimed.More, step.more)
		}
	},

	"a list cuts a large payload": func(f *fixture) {
		holder, large := f.deploy(), strings.Repeat("x", 200_000)
		f.hold(holder, past, large)
		item := must(f.store.Waiting(f.Context(), holder, store.Paging{Limit: 1}))(f).Items[0]
		equal(f, "preview", string(item.Record.Payload), large[:store.MaxPreviewBytes])
		equal(f, "size", item.PayloadSize, len(large))
	},

	"entries with one Seq are not merged": func(f *fixture) {
		holder := f.deploy()
		f.commit(&engine.Unit{Entries: []engine.Entry{{Holder: holder, Seq: 7, Record: recordOf("a")}, {Holder: holder, Seq: 7, Record: recordOf("b")}}})
		equal(f, "entries", payloads(f.claim(holder, wide).Entries), []string{"a", "b"})
	},

	"thousands that arrive or come back before claimed entries run in order": func(f *fixture) {
		holder, many := f.deploy(), numbers(5000)
		f.hold(holder, second(9), "late")
		f.claim(holder, wide)
		f.hold(holder, second(1), many...)
		claimed := f.claim(holder, wide).Entries
		equal(f, "arrived", payloads(claimed), many)
		f.ok(f.store.Release(f.Context(), claimed[1:]))
		equal(f, "released", payloads(f.claim(holder, wide).Entries), many[1:])
	},

	"claims that race with commits give each entry once": func(f *fixture) {
		const rounds, batch = 40, 10
		holder, all := f.deploy(), numbers(rounds*batch)
		var workers sync.WaitGroup
		var written atomic.Bool
		got := make([][]string, 3)
		for worker := range got {
			workers.Go(func() { got[worker] = f.drain(holder, &written) })
		}
		for round := range rounds {
			f.hold(holder, second(round%7), all[round*batch:][:batch]...)
		}
		written.Store(true)
		workers.Wait()
		equal(f, "entries", slices.Sorted(slices.Values(slices.Concat(got...))), slices.Sorted(slices.Values(all)))
	},

	"a repeated unit leaves the entry that it ran from": func(f *fixture) {
		holder := f.deploy()
		f.hold(holder, past, "a")
		once := &engine.Mark{Node: holder, Key: "k", Value: []byte("first")}
		repeat := &engine.Unit{Claimed: f.claim(holder, wide).Entries[0], Once: once}
		equal(f, "waiting", f.commit(&engine.Unit{Once: once}, repeat)[holder], 1)
		equal(f, "outcome", []any{repeat.Outcome, repeat.Earlier}, []any{engine.Repeated, once.Value})
	},

	"a mark lasts until it expires, whatever the length of its key": func(f *fixture) {
		ctx, node, long := f.Context(), f.deploy(), strings.Repeat("k", 100_000)
		f.commit(&engine.Unit{Marks: []engine.Mark{{Node: node, Key: long + "a", Value: []byte("a"), Expires: second(1)}, {Node: node, Value: []byte("b")}}})
		f.restart()
		equal(f, "before", must(f.store.Mark(ctx, node, long+"a", past))(f), []byte("a"))
		equal(f, "after", must(f.store.Mark(ctx, node, long+"a", second(1)))(f), nil)
		equal(f, "another key", must(f.store.Mark(ctx, node, long+"b", past))(f), nil)
		equal(f, "for ever", must(f.store.Mark(ctx, node, "", future))(f), []byte("b"))
	},

	"Prune removes the marks that have expired, and not one that was renewed": func(f *fixture) {
		ctx, node := f.Context(), f.deploy()
		f.commit(&engine.Unit{Marks: []engine.Mark{
			{Node: node, Key: "old", Value: []byte("1"), Expires: second(1)},
			{Node: node, Key: "renewed", Value: []byte("2"), Expires: second(1)},
			{Node: node, Key: "renewed", Value: []byte("3"), Expires: second(9)},
		}})
		equal(f, "removals", must(f.store.Prune(ctx, store.Horizons{Marks: second(5)}))(f), 1)
		equal(f, "old", must(f.store.Mark(ctx, node, "old", past))(f), nil)
		equal(f, "renewed", must(f.store.Mark(ctx, node, "renewed", past))(f), []byte("3"))
	},
}

// drain claims and removes entries until none is left after the writer has ended.
func (f *fixture) drain(holder engine.NodeKey, written *atomic.Bool) (got []string) {
	for {
		last := written.Load()
		claimed, err := f.store.Claim(f.Context(), holder, "", future, store.Window{Records: 7, Bytes: 1 << 20})
		if err == nil {
			_, err = f.store.Commit(f.Context(), each(claimed.Entries, func(e *engine.Entry) *engine.Unit { return &engine.Unit{Claimed: e} }))
		}
		if err != nil {
			f.Error(err)
			return got
		}
		if got = append(got, payloads(claimed.Entries)...); last && len(claimed.Entries) == 0 {
			return got
		}
	}
}
