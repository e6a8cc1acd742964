package bolt

import (
	"context"
	"math"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
)

// entry decodes an entry as it is stored: without a record that is in its chain, and not detached.
func (t *txn) entry(n *track, at place, value []byte) engine.Entry {
	r := codec.NewReader(value)
	e := r.Entry()
	t.check(r.Close())
	e.Holder, e.Track, e.Due, e.Seq = n.key, n.name, at.due(), at.seq()
	return e
}

// entryWithRecord decodes an entry and fetches its record, which is not detached.
func (t *txn) entryWithRecord(n *track, at place, value []byte) engine.Entry {
	e := t.entry(n, at, value)
	if e.InChain() {
		var found bool
		if e.Record, found = t.record(e.Chain, record.ID{}); !found {
			t.Missing("the record of chain", e.Chain)
		}
	}
	return e
}

func (t *txn) addEntry(n *track, e engine.Entry) {
	if n.entries == nil {
		b, err := t.tx.CreateBucket(entriesName(n.id()))
		if t.check(err); err != nil {
			return
		}
		n.setEntries(b)
	}
	if order := e.Record.Trace.Order; e.Seq == 0 && t.mustWait(n.key, order) {
		e.Key, e.Due = order.Key, engine.Parked
	}
	// An entry never overwrites another, whatever Seq it comes with.
	if e.Seq == 0 || n.find(placeOf(e.Due, e.Seq)) != nil {
		e.Seq = n.lastSeq + 1
	}
	n.lastSeq = max(n.lastSeq, e.Seq)
	if !e.Due.IsZero() {
		n.entries.FillPercent = fillTimed
	}
	if e.InChain() {
		if c, found := t.Chain(e.Chain); found {
			e.Record.Trace.Run = c.Run
		}
	}
	at, w := placeOf(e.Due, e.Seq), t.writer()
	w.Entry(&e)
	t.put(n.entries, at[:], t.seal(&w))
	if !e.Key.IsZero() {
		t.put(t.bucket(keyIndex), keyIndexKey(n.key, &e), appendTime(nil, e.Due))
	}
	t.countEntry(n, &e, 1)
	t.moves = append(t.moves, move{entryAdded, n.id(), at})
}

// takeEntry removes an entry, and gives it as it was stored.
func (t *txn) takeEntry(n *track, at place) (engine.Entry, bool) {
	key, value := n.seek(at)
	if key == nil {
		return engine.Entry{}, false
	}
	e := t.entry(n, at, whole(n.entries, key, value))
	t.deleteAt(n.cursor, key, value)
	if !e.Key.IsZero() {
		t.delete(t.bucket(keyIndex), keyIndexKey(n.key, &e))
	}
	t.countEntry(n, &e, -1)
	t.moves = append(t.moves, move{entryRemoved, n.id(), at})
	return e, true
}

// countEntry follows an entry that comes or goes in all that is counted of it.
func (t *txn) countEntry(n *track, e *engine.Entry, change int64) {
	t.check(n.entries.SetSequence(uint64(int64(n.entries.Sequence()) + change)))
	n.count(engine.Counts{Waiting: change})
	switch {
	case e.IsParked():
		n.parked += change
	case !e.Due.IsZero():
		n.timed += change
	}
	t.countRun(e.Record.Trace.Run, change)
	t.countOrder(e, change)
}

// takeBatch removes entries up to a Seq, from a place on, while the batch has room. It gives where to go on.
func (t *txn) takeBatch(n *track, from place, lastSeq uint64, used *budget, each func(*engine.Entry)) place {
	if n.entries == nil {
		return from
	}
	var batch []place
	for key, value := range keys(n.entries, nil, from[:]) {
		if used.spent() {
			break
		}
		if at := place(key); at.seq() <= lastSeq {
			batch, from = append(batch, at), at.after()
			used.spend(len(whole(n.entries, key, value)))
		}
	}
	for _, at := range batch {
		e, _ := t.takeEntry(n, at)
		each(&e)
	}
	return from
}

// Purge implements store.Work.
func (s *Store) Purge(ctx context.Context, holder engine.NodeKey, tracks ...string) (purged int64, err error) {
	var lastSeq uint64
	err = s.read(ctx, func(t *txn) error {
		if lastSeq = t.node(holder).lastSeq; tracks == nil {
			for _, k := range t.tracksOf(holder) {
				tracks = append(tracks, k.name)
			}
		}
		return nil
	})
	for i := 0; i < len(tracks) && err == nil; i++ {
		var some int64
		some, err = s.purgeTrack(ctx, trackID{holder, tracks[i]}, lastSeq)
		purged += some
	}
	return purged, err
}

func (s *Store) purgeTrack(ctx context.Context, id trackID, lastSeq uint64) (purged int64, err error) {
	for from := (place{}); ; {
		var used budget
		var next place
		err = s.write(ctx, func(t *txn) error {
			if k := t.track(id.holder, id.name); k.live {
				now := time.Now()
				next = t.takeBatch(k, from, lastSeq, &used, func(e *engine.Entry) { k.count(t.chains().Purge(e, now)) })
			}
			if used.rows == 0 {
				return errUnchanged
			}
			return nil
		})
		if err != nil {
			return purged, err
		}
		purged += int64(used.rows)
		switch {
		case used.spent():
			from = next
		case from == place{}:
			return purged, nil
		default: // an entry that ran between batches may wait again at an earlier place
			from = place{}
		}
	}
}

func (t *txn) disposeEntries(n *nodeState, gone removal, used *budget) {
	now := time.Now()
	for _, k := range t.tracksOf(n.key) {
		t.takeBatch(k, place{}, math.MaxUint64, used, func(e *engine.Entry) {
			if gone.disposal == store.Purge {
				t.chains().Purge(e, now)
			} else {
				t.chains().Strand(e, gone.Owner, now)
			}
		})
		if used.spent() {
			return
		}
		t.check(t.tx.DeleteBucket(entriesName(k.id())))
		t.moves = append(t.moves, move{kind: trackGone, track: k.id()})
	}
}

func (t *txn) countRun(run record.ID, change int64) {
	if run.IsZero() {
		return
	}
	if t.runs == nil {
		t.runs = map[record.ID]int64{}
	}
	t.runs[run] += change
}

func (t *txn) saveRuns() {
	for run, change := range t.runs {
		t.addToCounter(runsBucket, run[:], change)
	}
}

// WaitingInRun implements store.Work.
func (s *Store) WaitingInRun(ctx context.Context, run record.ID) (count int64, err error) {
	err = s.read(ctx, func(t *txn) error {
		count = t.counter(runsBucket, run[:])
		return nil
	})
	return count, err
}
