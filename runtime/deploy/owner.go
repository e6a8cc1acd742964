package deploy

import (
	"pinflow/engine"
	"pinflow/runtime/commit"
)

// job makes a hop's result ready for the writer, which answers with Committed or Dropped.
func (f *flow) job(unit *engine.Unit, files []engine.Syncer) commit.Job {
	if unit != nil {
		f.countStaged(unit, 1)
	}
	return commit.Job{Owner: f, Unit: unit, Files: files}
}

// commitLater is for hops that no caller waits for.
func (f *flow) commitLater(unit *engine.Unit, files []engine.Syncer) {
	await := unit.Await
	if f.committer.Later(f.job(unit, files)); await {
		_ = f.committer.Flush() // while commits fail, no hop starts anyway
	}
}

func (f *flow) arrived(e *engine.Entry) {
	if holder := f.nodeByKey(e.Holder); holder != nil {
		holder.workers.Arrived(e.Track)
	}
	f.outbox.arrived(e)
}

// Wake has every Tracked holder look at a track again.
func (d *Deployer) Wake(track string) {
	for _, f := range d.all() {
		if rev := f.current.Load(); rev != nil {
			for n, p := range rev.plans() {
				if p == nil {
					continue
				}
				if _, tracked := p.built.(engine.Tracked); tracked {
					n.workers.Arrived(track)
				}
			}
		}
	}
	d.committer.Notify()
}

// countStaged lets new entries take up room in their holders before they are committed.
func (f *flow) countStaged(unit *engine.Unit, by int64) {
	for i := range unit.Entries {
		if e := &unit.Entries[i]; e.Seq == 0 {
			if holder := f.nodeByKey(e.Holder); holder != nil {
				holder.staged.Add(by)
			}
		}
	}
}

func (f *flow) nodeByKey(key engine.NodeKey) *node {
	if rev := f.current.Load(); rev != nil {
		return rev.byKey[key]
	}
	return nil
}

// Rider gives the calls that the flow's nodes have finished since its last commit.
func (f *flow) Rider() *engine.Unit {
	rev := f.current.Load()
	if rev == nil {
		return nil
	}
	var counts []engine.Count
	for key, n := range rev.byKey {
		succeeded, failed := n.state.Succeeded.Load()-n.stored.Succeeded, n.state.Failed.Load()-n.stored.Failed
		if succeeded+failed > 0 {
			counts = append(counts, engine.Count{Node: key, Counts: engine.Counts{Entered: succeeded + failed, Succeeded: succeeded, Failed: failed}})
		}
	}
	if counts == nil {
		return nil
	}
	return &engine.Unit{Flow: f.id, Counts: counts}
}

// saveCounts has the rider committed although the flow has nothing else to store.
func (f *flow) saveCounts() { f.committer.Later(f.job(&engine.Unit{Flow: f.id}, nil)) }

// Committed brings the holders' levels up to date, and wakes the workers of those that got entries.
func (f *flow) Committed(units []*engine.Unit, rider *engine.Unit, waiting map[engine.NodeKey]int64) {
	f.levels.Lock()
	defer f.levels.Unlock()
	for key, count := range waiting {
		if holder := f.nodeByKey(key); holder != nil {
			holder.waiting.Store(count)
		}
	}
	var woken *engine.Entry
	for _, unit := range units {
		f.countStaged(unit, -1)
		for _, holder := range unit.Woke {
			f.arrived(&engine.Entry{Holder: holder})
		}
		// An entry that it took was gone, so its own is still there.
		if unit.Outcome == engine.Stale && unit.Taken != nil {
			f.giveBack(unit.Claimed)
		}
		for part := range unit.Parts {
			for i := range part.Entries {
				if e := &part.Entries[i]; woken == nil || e.Holder != woken.Holder || e.Track != woken.Track {
					f.arrived(e)
					woken = e
				}
			}
		}
	}
	if rider != nil {
		for _, count := range rider.Counts {
			if n := f.nodeByKey(count.Node); n != nil {
				n.stored.Add(count.Counts)
			}
		}
	}
	f.janitor.look()
}

// Dropped has the entry behind a unit that failed run again.
func (f *flow) Dropped(unit *engine.Unit) {
	f.countStaged(unit, -1)
	if unit.Claimed != nil {
		f.giveBack(unit.Claimed)
	}
}

func (f *flow) giveBack(e *engine.Entry) {
	if holder := f.nodeByKey(e.Holder); holder != nil {
		holder.workers.GiveBack(e)
	}
}

// lookForWoken follows a removal of entries outside a hop, which may have freed their orders.
func (f *flow) lookForWoken() {
	if rev := f.current.Load(); rev != nil {
		for _, n := range rev.nodes {
			if n.workers != nil {
				n.workers.Arrived("")
			}
		}
	}
}
