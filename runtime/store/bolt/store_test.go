package bolt

import (
	"bytes"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/bbolt"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/storetest"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		dir := t.TempDir()
		return func() (store.Store, error) { return Open(dir) }
	})
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openQueue opens a store with one holder.
func openQueue(t testing.TB, dir string) (*Store, engine.NodeKey) {
	t.Helper()
	s, err := Open(dir)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	check(t, s.Switch(t.Context(), store.Switch{Flow: "f", Nodes: map[string]string{"q": "queue"}}))
	nodes, err := s.Nodes(t.Context(), "f")
	check(t, err)
	return s, nodes["q"].Key
}

// arrivals gives n units that each hold a record as HTTP in makes it.
func arrivals(holder engine.NodeKey, n, payloadSize int) []*engine.Unit {
	units, payload, meta := make([]*engine.Unit, n), bytes.Repeat([]byte("p"), payloadSize), bytes.Repeat([]byte("m"), 160)
	for i := range units {
		id := record.NewID(time.Now())
		units[i] = &engine.Unit{
			Flow:   "f",
			Counts: []engine.Count{{Node: holder, Counts: engine.Counts{Entered: 1}}},
			Entries: []engine.Entry{{Holder: holder, Since: time.Now(), Delivery: id, Record: record.Record{
				ID: id, Payload: payload, Meta: meta, ContentType: record.JSONType, JSON: true, Trace: record.Trace{Source: "in", Correlation: id},
			}}},
		}
	}
	return units
}

func commit(t testing.TB, s *Store, units []*engine.Unit) map[engine.NodeKey]int64 {
	t.Helper()
	waiting, err := s.Commit(t.Context(), units)
	check(t, err)
	return waiting
}

func claim(t testing.TB, s *Store, holder engine.NodeKey, records int) []*engine.Entry {
	t.Helper()
	claimed, err := s.Claim(t.Context(), holder, "", time.Now(), store.Window{Records: records, Bytes: 1 << 30})
	check(t, err)
	return claimed.Entries
}

// leaveLongFreelist has a backlog come and go.
func leaveLongFreelist(t testing.TB, s *Store, holder engine.NodeKey) {
	t.Helper()
	commit(t, s, arrivals(holder, 20, longFreelist*pageSize/10))
	_, err := s.Purge(t.Context(), holder)
	check(t, err)
}

// crash lets go of the file without what Close writes.
func crash(t testing.TB, s *Store) {
	s.closing = true
	check(t, s.db.Close())
	check(t, s.folder.release())
}

func TestWorksOnAFakeClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, holder := openQueue(t, t.TempDir())
		units := arrivals(holder, 1, 10)
		units[0].Entries[0].Due = time.Now().Add(22 * time.Hour)
		commit(t, s, units)
		early := claim(t, s, holder, 1)
		time.Sleep(22 * time.Hour)
		if due := claim(t, s, holder, 1); len(early) != 0 || len(due) != 1 {
			t.Fatalf("claimed %d early and %d when due", len(early), len(due))
		}
	})
}

func TestAClaimDoesNotWaitForAWrite(t *testing.T) {
	s, holder := openQueue(t, t.TempDir())
	commit(t, s, arrivals(holder, 2, 10))
	check(t, s.write(t.Context(), func(*txn) error {
		if got := claim(t, s, holder, 9); len(got) != 2 {
			t.Errorf("claimed %d of 2", len(got))
		}
		return nil
	}))
}

func pagesOfACommit(t *testing.T, s *Store, holder engine.NodeKey) int64 {
	before := s.db.Stats()
	commit(t, s, arrivals(holder, 1, 10))
	after := s.db.Stats()
	return (after.TxStats.GetPageAlloc() - before.TxStats.GetPageAlloc()) / pageSize
}

func TestALongFreelistIsWrittenOnlyOnClose(t *testing.T) {
	dir := t.TempDir()
	s, holder := openQueue(t, dir)
	fresh := pagesOfACommit(t, s, holder)
	leaveLongFreelist(t, s, holder)
	if drained := pagesOfACommit(t, s, holder); drained > fresh {
		t.Errorf("a commit wrote %d pages after a backlog, and %d before", drained, fresh)
	}
	crash(t, s)

	s, _ = openQueue(t, dir)
	if s.freePages() < longFreelist {
		t.Errorf("only %d pages are free after a crash", s.freePages())
	}
	check(t, s.Close())
	editFile(t, dir, func(tx *bbolt.Tx) error {
		if freelistUnwritten(tx.Bucket(layout[metaBucket].name)) {
			t.Error("Close did not write the list")
		}
		return nil
	})
}

func TestTheFreelistIsWrittenAgainOnceItIsShort(t *testing.T) {
	s, holder := openQueue(t, t.TempDir())
	leaveLongFreelist(t, s, holder)
	commit(t, s, arrivals(holder, 2*longFreelist, pageSize-1000))
	commit(t, s, arrivals(holder, 1, 10))
	if s.db.NoFreelistSync {
		t.Errorf("the list of %d pages is left out", s.freePages())
	}
}

func TestALargeEntryIsNotWrittenAgainWithItsNeighbours(t *testing.T) {
	s, holder := openQueue(t, t.TempDir())
	commit(t, s, arrivals(holder, 1, 100*pageSize))
	if pages := pagesOfACommit(t, s, holder); pages > 10 {
		t.Errorf("a small entry cost %d pages", pages)
	}
}

func TestOpeningGoesOnWithADisposal(t *testing.T) {
	const backlog = 2*batchRows + 1
	dir := t.TempDir()
	s, holder := openQueue(t, dir)
	commit(t, s, arrivals(holder, backlog, 10))
	check(t, s.Switch(t.Context(), store.Switch{Flow: "f", Waiting: store.ToDeadLetter}))
	crash(t, s)

	s, _ = openQueue(t, dir)
	page, err := s.Exchanges(t.Context(), store.Query{DeadLetters: true}, store.Paging{Limit: 1})
	check(t, err)
	if page.Total != backlog {
		t.Errorf("%d of %d records are dead letters", page.Total, backlog)
	}
}
