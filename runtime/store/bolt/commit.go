package bolt

import (
	"context"
	"time"

	"pinflow/engine"
	"pinflow/runtime/store/rules"
)

// Commit implements store.Work.
func (s *Store) Commit(ctx context.Context, units []*engine.Unit) (map[engine.NodeKey]int64, error) {
	waiting := map[engine.NodeKey]int64{}
	err := s.write(ctx, func(t *txn) error {
		now, wrote := time.Now(), false
		for _, unit := range units {
			unit.Then, unit.Woke = nil, nil
			if unit.Outcome, unit.Earlier = t.admit(unit, now); unit.Outcome != engine.Committed {
				continue
			}
			t.cells.Resolve(unit)
			for part := range unit.Parts {
				t.apply(part, now)
				wrote = wrote || part.Writes()
			}
			t.advanceOrders()
			unit.Woke, t.woke = t.woke, nil
		}
		wrote = t.saveCells() || wrote
		rules.EachHolder(units, func(key engine.NodeKey) { waiting[key] = t.node(key).counts.Waiting })
		if !wrote {
			return errUnchanged
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return waiting, nil
}

// admit checks a unit's conditions and, if they hold, removes the entries that it ran from.
func (t *txn) admit(unit *engine.Unit, now time.Time) (engine.Outcome, []byte) {
	var earlier []byte
	if unit.Once != nil {
		earlier = t.mark(unit.Once.Node, unit.Once.Key, now)
	}
	for _, e := range unit.Taken {
		if t.track(e.Holder, e.Track).find(placeOf(e.Due, e.Seq)) == nil {
			return engine.Stale, nil
		}
	}
	if e := unit.Claimed; e != nil {
		n, at := t.track(e.Holder, e.Track), placeOf(e.Due, e.Seq)
		var stored bool
		if earlier == nil {
			_, stored = t.takeEntry(n, at)
		} else {
			stored = n.find(at) != nil
		}
		if !stored {
			return engine.Stale, nil
		}
	}
	if earlier != nil {
		return engine.Repeated, earlier
	}
	for _, e := range unit.Taken {
		t.takeEntry(t.track(e.Holder, e.Track), placeOf(e.Due, e.Seq))
	}
	return engine.Committed, nil
}

func (t *txn) apply(unit *engine.Unit, now time.Time) {
	if unit.Once != nil {
		t.setMark(unit.Once)
	}
	t.chains().Record(unit, now)
	for i := range unit.Entries {
		e := &unit.Entries[i]
		if n := t.track(e.Holder, e.Track); n.live {
			t.addEntry(n, *e)
		} else {
			t.chains().Strand(e, rules.Owner{Flow: unit.Flow, Revision: unit.Revision, Node: e.Node}, now)
		}
	}
	for _, action := range unit.Actions {
		t.act(action, now)
	}
	for i := range unit.Marks {
		t.setMark(&unit.Marks[i])
	}
	for i := range unit.Lines {
		t.putLine(&unit.Lines[i])
	}
	for _, count := range unit.Counts {
		count.Waiting = 0
		t.node(count.Node).count(count.Counts)
	}
}
