package bolt

import (
	"flag"
	"fmt"
	"runtime"
	"testing"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

var backlog = flag.Int("backlog", 50_000, "how many retries wait in BenchmarkBacklog")

const orderSize = 480

// relay commits groups of new entries with as many removals.
func relay(b *testing.B, s *Store, holder engine.NodeKey, payloadSize int) {
	const group = 30
	units := arrivals(holder, group, payloadSize)
	for range 4 {
		commit(b, s, units)
	}
	for range group {
		units = append(units, &engine.Unit{Counts: []engine.Count{{Node: holder, Counts: engine.Counts{Succeeded: 1}}}})
	}
	before := s.db.Stats()
	b.ReportAllocs()
	for b.Loop() {
		for i, e := range claim(b, s, holder, group) {
			units[group+i].Claimed = e
		}
		commit(b, s, units)
	}
	after := s.db.Stats()
	b.ReportMetric(float64(after.TxStats.GetPageAlloc()-before.TxStats.GetPageAlloc())/pageSize/float64(b.N), "pages/op")
}

func BenchmarkRelay(b *testing.B) {
	for _, size := range []int{orderSize, 16 << 10} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			s, holder := openQueue(b, b.TempDir())
			relay(b, s, holder, size)
		})
	}
}

// firstFailures gives units that each start a chain and wait for a retry.
func firstFailures(holder engine.NodeKey, n int) []*engine.Unit {
	units := arrivals(holder, n, orderSize)
	failure := record.Failed(record.TypeHTTPRequest, "503: ServiceUnavailable: the partner is down for maintenance")
	for _, unit := range units {
		e, now := &unit.Entries[0], time.Now()
		id := record.NewID(now)
		e.Chain, e.Last, e.Attempts, e.Due = id, id, 1, now
		unit.Attempts = []engine.Attempt{{Record: e.Record, Fate: engine.Waiting, Exchange: engine.Exchange{
			ID: id, Chain: id, Number: 1, Flow: "f", Node: "q", Pin: "Output", RecordID: e.Record.ID, Correlation: e.Record.ID,
			Source: "in", Error: failure, StartedOn: now, FinishedOn: now,
		}}}
	}
	return units
}

// BenchmarkBacklog follows one store through an outage; its parts depend on their order.
func BenchmarkBacklog(b *testing.B) {
	const group = 500
	dir := b.TempDir()
	s, holder := openQueue(b, dir)
	for range *backlog / group {
		commit(b, s, firstFailures(holder, group))
	}
	reopen := func(b *testing.B) {
		for b.Loop() {
			crash(b, s)
			var err error
			s, err = Open(dir)
			check(b, err)
		}
		size, err := s.BytesInUse(b.Context())
		check(b, err)
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(size)/1e6, "disk-MB")
		b.ReportMetric(float64(memory.HeapAlloc)/1e6, "heap-MB")
	}
	list := func(query store.Query) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				_, err := s.Exchanges(b.Context(), query, store.Paging{Limit: 50})
				check(b, err)
			}
		}
	}
	b.Run("open", reopen)
	b.Run("first page", list(store.Query{Node: "q"}))
	b.Run("search", list(store.Query{Text: "nowhere"}))
	_, err := s.Purge(b.Context(), holder)
	check(b, err)
	b.Run("open without the freelist", reopen)
	b.Run("relay once drained", func(b *testing.B) { relay(b, s, holder, orderSize) })
	check(b, s.Close())
}
