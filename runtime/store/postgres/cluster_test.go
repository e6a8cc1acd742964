package postgres

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/test/servers"
)

func check(t *testing.T, err error) {
	t.Helper()
	fails(t, err, nil)
}

func fails(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got the error %v, want %v", got, want)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

func open(t *testing.T, url string) *Store {
	t.Helper()
	s, err := Open(t.Context(), url)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// deploy gives the key of a flow's one holder.
func deploy(t *testing.T, s store.Store, flow string) engine.NodeKey {
	t.Helper()
	check(t, s.Switch(t.Context(), store.Switch{Flow: flow, Nodes: map[string]string{"hold": "queue"}}))
	return holder(t, s, flow).Key
}

func holder(t *testing.T, s store.Store, flow string) store.Node {
	t.Helper()
	nodes, err := s.Nodes(t.Context(), flow)
	check(t, err)
	return nodes["hold"]
}

func arrival(key engine.NodeKey, payload string) *engine.Unit {
	return &engine.Unit{
		Entries: []engine.Entry{{Holder: key, Record: record.Record{Payload: []byte(payload)}}},
		Counts:  []engine.Count{{Node: key, Counts: engine.Counts{Entered: 1}}},
	}
}

func commit(t *testing.T, s *Store, units ...*engine.Unit) {
	t.Helper()
	_, err := s.Commit(t.Context(), units)
	check(t, err)
}

func claim(t *testing.T, s *Store, key engine.NodeKey) (entries []*engine.Entry, payloads string) {
	t.Helper()
	claimed, err := s.Claim(t.Context(), key, "", time.Now(), store.Window{Records: 100, Bytes: 1 << 20})
	check(t, err)
	for _, e := range claimed.Entries {
		payloads += string(e.Record.Payload)
	}
	return claimed.Entries, payloads
}

// lapse ends a lease as time would, and waits until its process has a new one.
func lapse(t *testing.T, db servers.Database, s *Store) {
	t.Helper()
	before := s.lease.epoch.Load()
	db.Run(t, `UPDATE pinflow.processes SET expires = now() - interval '1 minute' WHERE id = $1`, s.id)
	s.lease.hurry.raise()
	eventually(t, "it has joined again", func() bool { return s.lease.epoch.Load() != before })
}

func TestProcessesThatStartTogetherMigrateOnceAndHaveOneLeader(t *testing.T) {
	t.Parallel()
	db, stores, errs := servers.Postgres(t), make([]*Store, 5), make([]error, 5)
	var starting sync.WaitGroup
	for i := range stores {
		starting.Go(func() { stores[i], errs[i] = Open(t.Context(), db.URL) })
	}
	starting.Wait()
	check(t, errors.Join(errs...))
	leaders := 0
	for _, s := range stores {
		defer s.Close()
		if s.Leads() {
			leaders++
		}
	}
	alive, err := stores[0].Processes(t.Context())
	check(t, err)
	equal(t, "processes and leaders", []int{len(alive), leaders}, []int{len(stores), 1})
	equal(t, "formats", db.Column(t, `SELECT version FROM pinflow.formats`), []string{"1"})
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	db.Run(t, `CREATE SCHEMA pinflow; CREATE TABLE pinflow.formats (version integer); INSERT INTO pinflow.formats VALUES (1), (99)`)
	_, err := Open(t.Context(), db.URL)
	fails(t, err, ErrNewer)
	equal(t, "relations", db.Column(t, `SELECT relname FROM pg_class WHERE relnamespace = 'pinflow'::regnamespace`), []string{"formats"})
	equal(t, "formats", db.Column(t, `SELECT version FROM pinflow.formats`), []string{"1", "99"})
}

func TestAStaleClaimsHopIsDroppedWholeAndAlone(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	slow, other := open(t, db.URL), open(t, db.URL)
	key := deploy(t, slow, "f")
	commit(t, slow, arrival(key, "a"))
	old, _ := claim(t, slow, key)
	_, got := claim(t, other, key)
	equal(t, "claimed under a live lease", got, "")
	lapse(t, db, slow)
	taken, got := claim(t, other, key)
	equal(t, "claimed once it has run out", got, "a")

	stale, beside := arrival(key, "stale"), arrival(key, "b")
	stale.Claimed, stale.Marks = old[0], []engine.Mark{{Node: key, Key: "place", Value: []byte("1")}}
	commit(t, slow, stale, beside)
	check(t, slow.Release(t.Context(), old))
	equal(t, "outcomes", []engine.Outcome{stale.Outcome, beside.Outcome}, []engine.Outcome{engine.Stale, engine.Committed})
	mark, err := other.Mark(t.Context(), key, "place", time.Now())
	check(t, err)
	equal(t, "the mark", mark, nil)
	_, got = claim(t, slow, key)
	equal(t, "left to claim", got, "b")
	commit(t, other, &engine.Unit{Claimed: taken[0]})
	equal(t, "counts", holder(t, other, "f").Counts, engine.Counts{Entered: 2, Waiting: 1})
}

func TestACommitWhoseAnswerWasLostIsNotAppliedTwice(t *testing.T) {
	t.Parallel()
	proxy := servers.Postgres(t).Proxy(t)
	s := open(t, proxy.URL)
	key := deploy(t, s, "f")
	var units []*engine.Unit
	for _, payload := range []string{"a", "b", "c"} {
		units = append(units, arrival(key, payload))
		proxy.LoseNextCommit()
		_, err := s.Commit(t.Context(), units)
		fails(t, err, store.ErrAway)
	}
	commit(t, s, append(units, arrival(key, "d"))...)
	_, got := claim(t, s, key)
	equal(t, "entries", got, "abcd")
	equal(t, "counts", holder(t, s, "f").Counts, engine.Counts{Entered: 4, Waiting: 4})
}

func TestTheOldestLeaseLeads(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	stores := []*Store{open(t, db.URL), open(t, db.URL), open(t, db.URL)}
	leads := func(want ...bool) {
		t.Helper()
		eventually(t, "the right one leads", func() bool {
			return slices.Equal([]bool{stores[0].Leads(), stores[1].Leads(), stores[2].Leads()}, want)
		})
	}
	leads(true, false, false)
	lapse(t, db, stores[0])
	leads(false, true, false)
	check(t, stores[1].Close())
	alive, err := stores[0].Processes(t.Context())
	check(t, err)
	equal(t, "the list at once", []any{len(alive), alive[0].Leads, alive[1].Self}, []any{2, true, true})
	leads(false, false, true)
}

func TestAStartEndsOnlyTheLeaseOfItsOwnHostsDeadProcess(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	open(t, db.URL)
	db.Run(t, `INSERT INTO pinflow.processes SELECT -n, -n, h, h, now(), now() + $2 FROM unnest(ARRAY[$1, 'elsewhere']) WITH ORDINALITY t (h, n)`, host, leaseLength)
	open(t, db.URL)
	equal(t, "left", db.Column(t, `SELECT id > 0 OR host = 'elsewhere' FROM pinflow.processes`), []string{"true", "true", "true"})
}

func TestNewsTellsWhatAnotherProcessDid(t *testing.T) {
	t.Parallel()
	url := servers.Postgres(t).URL
	actor, watcher := open(t, url), open(t, url)
	key := deploy(t, actor, "f")
	var mu sync.Mutex
	var heard []store.News
	defer watcher.Watch(func(news store.News) {
		mu.Lock()
		defer mu.Unlock()
		heard = append(heard, news)
	})()
	hears := func(what string, fits func(store.News) bool) {
		t.Helper()
		eventually(t, "it has heard of "+what, func() bool {
			mu.Lock()
			defer mu.Unlock()
			return slices.ContainsFunc(heard, fits)
		})
	}
	_, err := actor.Change(t.Context(), store.Change{Kind: "note", ID: "a", Value: []byte("1")})
	check(t, err)
	hears("the document", func(n store.News) bool { return slices.Contains(n.Kinds, "note") })
	hears("an entry, without a poll", func(n store.News) bool {
		if n.Counts != nil {
			commit(t, actor, arrival(key, "a")) // it may not have been listening yet
		}
		return n.Counts == nil && slices.Contains(n.Tracks, store.Track{Holder: key})
	})
	hears("the counts", func(n store.News) bool { return n.Counts[key].Waiting > 0 })
	claim(t, watcher, key)
	_, err = actor.Purge(t.Context(), key)
	check(t, err)
	hears("the purge", func(n store.News) bool { return n.Unclaimed })
}

func TestTurnsOfOneNameNeverOverlap(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	first, second := open(t, db.URL), open(t, db.URL)
	var ran atomic.Bool
	followed := make(chan error, 1)
	check(t, first.InTurn(t.Context(), "a", func() error {
		go func() { followed <- second.InTurn(t.Context(), "a", func() error { ran.Store(true); return nil }) }()
		eventually(t, "the second waits", func() bool {
			return db.Column(t, `SELECT pid FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database()`) != nil
		})
		equal(t, "the second has run", ran.Load(), false)
		return second.InTurn(t.Context(), "b", func() error { return nil })
	}))
	check(t, <-followed)
}

func TestSharesOfEndedProcessesAreFoldedWithoutChangingASum(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	s, ended := open(t, db.URL), open(t, db.URL)
	key := deploy(t, s, "f")
	commit(t, ended, arrival(key, "a"))
	check(t, ended.Close())
	db.Run(t, `UPDATE pinflow.writers SET seen = now() - interval '2 days'`)
	bytes := db.Column(t, `SELECT bytes FROM pinflow.writers`)
	_, err := s.Prune(t.Context(), store.Horizons{})
	check(t, err)
	equal(t, "counts", holder(t, s, "f").Counts, engine.Counts{Entered: 1, Waiting: 1})
	equal(t, "bytes", db.Column(t, `SELECT bytes FROM pinflow.writers WHERE process = 0`), bytes)
	equal(t, "shares", db.Column(t, `SELECT process FROM pinflow.writers UNION SELECT process FROM pinflow.counters`), []string{"0"})
}

func TestNoErrorHoldsThePassword(t *testing.T) {
	t.Parallel()
	url := servers.Postgres(t).URL
	for _, password := range []string{"hush", "hush%zz", "hush/hush", "1/hush", "hush#", "hush?hush", "1?hush", "hush hush"} {
		// The user's name may be taken for the host, so it is one on loopback.
		_, err := Open(t.Context(), strings.Replace(url, servers.User+":"+servers.Password, "127.0.0.1:"+password, 1))
		if err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("the password %q gave %v", password, err)
		}
	}
}
