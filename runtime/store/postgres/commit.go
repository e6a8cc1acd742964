package postgres

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/rules"
)

// group numbers this process's commits, so that one whose answer was lost is not applied twice.
type group struct {
	sync.Mutex
	sequence int64
	// doubted are the units of a commit that failed after COMMIT was sent, and applied those of the last that turned out to have worked.
	doubted, applied map[*engine.Unit]bool
}

// Commit implements store.Work.
func (s *Store) Commit(ctx context.Context, units []*engine.Unit) (map[engine.NodeKey]int64, error) {
	g := &s.group
	g.Lock()
	defer g.Unlock()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := s.settleDoubt(ctx); err != nil {
		return nil, err
	}
	fresh := slices.DeleteFunc(slices.Clone(units), func(unit *engine.Unit) bool { return g.applied[unit] })
	begin, waiting, sent := sharing, map[engine.NodeKey]int64{}, false
	if slices.ContainsFunc(fresh, sharesState) {
		begin = exclusive
	}
	g.sequence++
	err := s.transact(ctx, begin, func(t *txn) error {
		t.exec(`INSERT INTO writers (process, sequence) VALUES ($1, $2) ON CONFLICT (process) DO UPDATE SET sequence = $2, seen = now()`, s.id, g.sequence)
		t.commit(fresh)
		t.atEnd = func() {
			rules.EachHolder(units, func(holder engine.NodeKey) { waiting[holder] = 0 })
			t.countWaiting(slices.Collect(maps.Keys(waiting)), waiting)
			sent = t.err == nil
		}
		return nil
	})
	if err == nil {
		return waiting, nil
	}
	if sent {
		g.doubted = map[*engine.Unit]bool{}
		for _, unit := range units {
			g.doubted[unit] = true
		}
	}
	return nil, err
}

// settleDoubt waits for the doubted commit's lock, and sees whether its number was stored.
func (s *Store) settleDoubt(ctx context.Context) error {
	g := &s.group
	if g.doubted == nil {
		return nil
	}
	var stored int64
	if err := s.one(ctx, `INSERT INTO writers (process) VALUES ($1) ON CONFLICT (process) DO UPDATE SET seen = now() RETURNING sequence`, list(s.id), &stored); err != nil {
		return err
	}
	if stored == g.sequence {
		g.applied = g.doubted
	}
	g.doubted = nil
	return nil
}

// sharesState reports whether a unit depends on more than its own entry and chain.
func sharesState(unit *engine.Unit) bool {
	return unit.Once != nil || len(unit.Conditions)+len(unit.Actions)+len(unit.Taken)+len(unit.Marks) > 0 || unit.LosesInRun() ||
		unit.Claimed != nil && unit.Claimed.Record.Trace.Order.Queue != 0 ||
		slices.ContainsFunc(unit.Entries, func(e engine.Entry) bool { return e.Record.Trace.Order.Queue != 0 })
}

// countWaiting queues the reading of how many entries some holders have.
func (t *txn) countWaiting(holders []engine.NodeKey, waiting map[engine.NodeKey]int64) {
	var holder engine.NodeKey
	var count int64
	t.each(`SELECT node, sum(waiting)::bigint FROM counters WHERE node = ANY($1) GROUP BY node`, list(bigints(holders)), list(&holder, &count),
		func() { waiting[holder] = count })
}

// plain says that only the removal of its own entry decides whether a unit commits.
func plain(unit *engine.Unit) bool { return unit.Once == nil && unit.Taken == nil }

func (t *txn) commit(units []*engine.Unit) {
	removed := t.loadFor(units)
	now := time.Now()
	for _, unit := range units {
		unit.Then, unit.Woke = nil, nil
		if unit.Outcome, unit.Earlier = t.admit(unit, removed, now); unit.Outcome != engine.Committed {
			continue
		}
		t.cells.Resolve(unit)
		for part := range unit.Parts {
			unit.Woke = append(unit.Woke, t.apply(part, unit.Claimed, now)...)
		}
	}
	t.advanceOrders()
	for _, unit := range units {
		if e := unit.Claimed; e != nil && t.woken[e.Record.Trace.Order] {
			unit.Woke = append(unit.Woke, engine.NodeKey(e.Record.Trace.Order.Queue))
		}
	}
}

// loadFor reads in one round what the units will need, and removes the entries of the plain ones.
func (t *txn) loadFor(units []*engine.Unit) (removed map[*engine.Entry]bool) {
	var claimed []*engine.Entry
	var short, long []record.ID
	var marks []markID
	holders := map[engine.NodeKey]bool{}
	rules.EachHolder(units, func(holder engine.NodeKey) { holders[holder] = true })
	for _, unit := range units {
		if unit.Claimed != nil && plain(unit) {
			claimed = append(claimed, unit.Claimed)
		}
		if unit.Once != nil {
			marks, holders[unit.Once.Node] = append(marks, idOfMark(unit.Once)), true
		}
		for i := range unit.Attempts {
			a := &unit.Attempts[i]
			if t.exchanges[a.ID] = (&exchangeRow{}); a.Number > 2*store.KeptAttempts {
				long = append(long, a.Chain)
			} else {
				short = append(short, a.Chain)
			}
			if a.Manual {
				long = append(long, a.Chain)
			}
		}
		for _, verdict := range unit.Verdicts {
			short = append(short, verdict.Chain)
		}
	}
	removed = make(map[*engine.Entry]bool, len(claimed))
	t.remove(claimed, true, removed)
	t.loadLive(slices.Collect(maps.Keys(holders)))
	t.loadMarks(marks)
	t.loadChains(long, true)
	t.loadChains(short, false)
	t.send()
	return removed
}

// admit checks a unit's conditions and, if they hold, removes the entries that it ran from.
func (t *txn) admit(unit *engine.Unit, removed map[*engine.Entry]bool, now time.Time) (engine.Outcome, []byte) {
	if plain(unit) {
		if unit.Claimed != nil && !removed[unit.Claimed] {
			return engine.Stale, nil
		}
		delete(removed, unit.Claimed)
		return engine.Committed, nil
	}
	hasEntries := unit.Claimed != nil || unit.Taken != nil
	if hasEntries && !t.allStored(unit) {
		return engine.Stale, nil
	}
	if unit.Once != nil {
		if earlier := t.mark(idOfMark(unit.Once), now); earlier != nil {
			return engine.Repeated, earlier
		}
		t.setMark(idOfMark(unit.Once), unit.Once.Value, unit.Once.Expires)
	}
	if unit.Claimed != nil {
		t.remove([]*engine.Entry{unit.Claimed}, true, removed)
	}
	t.remove(unit.Taken, false, removed)
	t.send()
	return engine.Committed, nil
}

func (t *txn) apply(unit *engine.Unit, ranFrom *engine.Entry, now time.Time) (woke []engine.NodeKey) {
	t.chains().Record(unit, now)
	for _, e := range unit.Entries {
		// Only the entry that ran keeps its Seq, and only once, so no entry takes another's place.
		if ranFrom != nil && e.Holder == ranFrom.Holder && e.Seq == ranFrom.Seq {
			ranFrom = nil
		} else {
			e.Seq = 0
		}
		if t.isLive(e.Holder) {
			t.addEntry(e)
		} else {
			t.chains().Strand(&e, rules.Owner{Flow: unit.Flow, Revision: unit.Revision, Node: e.Node}, now)
		}
	}
	for _, action := range unit.Actions {
		if t.act(action, now) {
			woke = append(woke, action.Holder)
		}
	}
	for i := range unit.Marks {
		t.setMark(idOfMark(&unit.Marks[i]), unit.Marks[i].Value, unit.Marks[i].Expires)
	}
	for i := range unit.Lines {
		t.putLine(&unit.Lines[i])
	}
	for _, count := range unit.Counts {
		count.Waiting = 0
		t.countsOf(count.Node).Add(count.Counts)
	}
	return woke
}
