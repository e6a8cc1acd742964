// Package storetest owns the conformance suite, which every store passes.
package storetest

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// Opener opens the same data each time that it is called.
type Opener func() (store.Store, error)

// Run checks a store. Each call of fresh makes new, empty data for one test. Given parts of names, it runs only those tests.
func Run(t *testing.T, fresh func(t *testing.T) Opener, only ...string) {
	for _, group := range []map[string]func(*fixture){documentTests, workTests, removalTests, historyTests, manualTests, searchTests, journalTests, sharingTests, keyTests, modelTests()} {
		for name, test := range group {
			if only != nil && !slices.ContainsFunc(only, func(part string) bool { return strings.Contains(name, part) }) {
				continue
			}
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				f := &fixture{T: t, open: fresh(t)}
				f.store = must(f.open())(f)
				t.Cleanup(func() { f.ok(f.store.Close()) })
				test(f)
			})
		}
	}
}

// The tests' own times lie in the past, so that a store's clock comes after them and before future.
var (
	past   = time.Date(2001, 2, 3, 4, 5, 6, 7000, time.UTC)
	future = time.Date(2400, 1, 1, 0, 0, 0, 0, time.UTC)
	wide   = store.Window{Records: 1 << 20, Bytes: 1 << 30}
)

func second(n int) time.Time { return past.Add(time.Duration(n) * time.Second) }

const flow = "orders"

type fixture struct {
	*testing.T
	open  Opener
	store store.Store
}

// must gives a call's result, or ends the test.
func must[T any](result T, err error) func(*fixture) T {
	return func(f *fixture) T {
		f.Helper()
		f.ok(err)
		return result
	}
}

func errorOf[T any](_ T, err error) error { return err }

func (f *fixture) ok(err error) {
	f.Helper()
	f.fails(err, nil)
}

func (f *fixture) fails(got, want error) {
	f.Helper()
	if !errors.Is(got, want) {
		f.Fatalf("got the error %v, want %v", got, want)
	}
}

func equal[T any](f *fixture, what string, got, want T) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Fatalf("%s:\n got %.2000s\nwant %.2000s", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func (f *fixture) restart() {
	f.Helper()
	f.ok(f.store.Close())
	f.store = must(f.open())(f)
}

// deploy leaves the flow with one holder, and gives its key.
func (f *fixture) deploy() engine.NodeKey {
	f.Helper()
	f.ok(f.store.Switch(f.Context(), store.Switch{Flow: flow, Nodes: map[string]string{"hold": "retry"}}))
	return f.node().Key
}

func (f *fixture) node() store.Node { return must(f.store.Nodes(f.Context(), flow))(f)["hold"] }

func (f *fixture) commit(units ...*engine.Unit) map[engine.NodeKey]int64 {
	f.Helper()
	return must(f.store.Commit(f.Context(), units))(f)
}

// hold commits an entry for each payload.
func (f *fixture) hold(holder engine.NodeKey, due time.Time, payloads ...string) {
	f.Helper()
	unit := &engine.Unit{Flow: flow}
	for _, payload := range payloads {
		unit.Entries = append(unit.Entries, engine.Entry{Holder: holder, Node: "hold", Due: due, Record: recordOf(payload)})
	}
	f.commit(unit)
}

func (f *fixture) claim(holder engine.NodeKey, window store.Window) store.Claimed {
	f.Helper()
	return must(f.store.Claim(f.Context(), holder, "", future, window))(f)
}

func (f *fixture) exchanges(query store.Query) []store.Exchange {
	f.Helper()
	return allPages(f, 700, func(paging store.Paging) (store.Page[store.Exchange], error) {
		return f.store.Exchanges(f.Context(), query, paging)
	})
}

// allPages follows a list to its end, and checks each page's size and total.
func allPages[T any](f *fixture, limit int, list func(store.Paging) (store.Page[T], error)) (items []T) {
	f.Helper()
	var totals []int64
	for paging := (store.Paging{Limit: limit}); ; {
		page := must(list(paging))(f)
		if !page.Partial {
			totals = append(totals, page.Total)
		}
		if len(page.Items) > limit || len(page.Items) < limit && page.Next != "" && !page.Partial {
			f.Fatalf("a page of %d has %d items and the next %q", limit, len(page.Items), page.Next)
		}
		items = append(items, page.Items...)
		if paging.Cursor = page.Next; page.Next == "" {
			break
		}
	}
	for _, total := range totals {
		equal(f, "total", total, int64(len(items)))
	}
	return items
}

func recordOf(payload string) record.Record {
	return record.Record{ID: record.IDOf([]byte(payload)), Payload: []byte(payload)}
}

func each[T, R any](items []T, pick func(T) R) (picked []R) {
	for _, item := range items {
		picked = append(picked, pick(item))
	}
	return picked
}

func payloads(entries []*engine.Entry) []string {
	return each(entries, func(e *engine.Entry) string { return string(e.Record.Payload) })
}

// attemptOf gives an entry's next failed attempt, and brings the entry up to date.
func attemptOf(e *engine.Entry, at time.Time, fate engine.Fate) engine.Attempt {
	id := record.NewID(at)
	if e.Chain.IsZero() {
		e.Chain = id
	}
	e.Attempts++
	attempt := engine.Attempt{Record: e.Record, Fate: fate, Exchange: engine.Exchange{
		ID: id, Chain: e.Chain, RetryFor: e.Last, Number: e.Attempts, Flow: flow, Node: "hold", Pin: "Output",
		RecordID: e.Record.ID, Error: record.Failed(record.TypeFlow, "attempt %d failed", e.Attempts), StartedOn: at, FinishedOn: at,
	}}
	e.Last = id
	return attempt
}
