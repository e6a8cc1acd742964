package storetest

import (
	"cmp"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// model is a store at its simplest: lists that are searched and sorted.
type model struct {
	// nodes holds the counts of the nodes that are not gone.
	nodes   map[engine.NodeKey]*engine.Counts
	entries []*modelEntry
	chains  map[record.ID]*modelChain
	marks   map[modelMark]engine.Mark
	// stranded is the records that became dead letters under ids that the store chose.
	stranded []record.ID
	arrivals int
}

type modelEntry struct {
	engine.Entry
	// arrival stands in for Seq, which is the store's to choose.
	arrival int
	claimed bool
}

type modelChain struct {
	attempts    []store.Exchange
	record      record.Record
	fate        engine.Fate
	finished    time.Time
	payloadGone bool
}

type modelMark struct {
	node engine.NodeKey
	key  string
}

func (m *model) waiting(holder engine.NodeKey) (entries []*modelEntry) {
	for _, e := range m.entries {
		if e.Holder == holder {
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, func(a, b *modelEntry) int { return cmp.Or(a.Due.Compare(b.Due), a.arrival-b.arrival) })
	return entries
}

// find goes by Delivery, which the tests make different for each entry.
func (m *model) find(e *engine.Entry) *modelEntry {
	for _, stored := range m.entries {
		if stored.Delivery == e.Delivery {
			return stored
		}
	}
	return nil
}

func (m *model) remove(e *modelEntry) {
	m.entries = slices.DeleteFunc(m.entries, func(other *modelEntry) bool { return other == e })
}

func (m *model) commit(unit *engine.Unit) (engine.Outcome, []byte) {
	var ranFrom *modelEntry
	if unit.Claimed != nil {
		if ranFrom = m.find(unit.Claimed); ranFrom == nil {
			return engine.Stale, nil
		}
	}
	if once := unit.Once; once != nil && m.nodes[once.Node] != nil {
		if earlier := m.marks[modelMark{once.Node, once.Key}]; earlier.Expires.Equal(future) {
			return engine.Repeated, earlier.Value
		}
		m.marks[modelMark{once.Node, once.Key}] = *once
	}
	m.remove(ranFrom)
	for _, attempt := range unit.Attempts {
		if m.chains[attempt.Chain] == nil {
			m.chains[attempt.Chain] = &modelChain{record: attempt.Record}
		}
		c := m.chains[attempt.Chain]
		c.attempts, c.fate, c.finished = append(c.attempts, store.Exchange{Exchange: attempt.Exchange}), attempt.Fate, attempt.FinishedOn
	}
	for _, verdict := range unit.Verdicts {
		m.judge(verdict)
	}
	for _, e := range unit.Entries {
		m.add(e, ranFrom)
	}
	for _, count := range unit.Counts {
		if counts := m.nodes[count.Node]; counts != nil {
			counts.Add(count.Counts)
		}
	}
	return engine.Committed, nil
}

func (m *model) add(e engine.Entry, ranFrom *modelEntry) {
	m.arrivals++
	added := &modelEntry{Entry: e, arrival: m.arrivals}
	if e.Seq != 0 {
		added.arrival = ranFrom.arrival
	}
	if m.nodes[e.Holder] == nil {
		m.strand(added)
	} else {
		m.entries = append(m.entries, added)
	}
}

func (m *model) judge(verdict engine.Verdict) {
	c := m.chains[verdict.Chain]
	if c == nil {
		return
	}
	if verdict.PinError != nil {
		c.attempts[len(c.attempts)-1].PinError = verdict.PinError
	}
	if c.fate == engine.Waiting {
		c.fate, c.finished = verdict.Fate, time.Now()
	}
}

func (m *model) strand(e *modelEntry) {
	if e.Chain.IsZero() {
		m.stranded = append(m.stranded, e.Record.ID)
	} else if !e.Dead {
		m.chains[e.Chain].fate = engine.Dead
	}
}

func (m *model) purge(holder engine.NodeKey) int64 {
	entries := m.waiting(holder)
	for _, e := range entries {
		m.remove(e)
		m.judge(engine.Verdict{Chain: e.Chain, Fate: engine.Finished})
		if e.Dead {
			m.nodes[holder].GaveUp++
		} else {
			m.nodes[holder].Purged++
		}
	}
	return int64(len(entries))
}

func (m *model) removeNode(holder engine.NodeKey, disposal store.Disposal) {
	if disposal == store.Purge {
		m.purge(holder)
	}
	for _, e := range m.waiting(holder) {
		m.remove(e)
		m.strand(e)
	}
	delete(m.nodes, holder)
}

func (m *model) claim(holder engine.NodeKey, now time.Time, records int) (entries []*modelEntry, nextDue time.Time) {
	for _, e := range m.waiting(holder) {
		if e.Due.After(now) {
			return entries, e.Due
		}
		if !e.claimed && len(entries) < records {
			e.claimed, entries = true, append(entries, e)
		}
	}
	return entries, time.Time{}
}

func (m *model) prune(before store.Horizons) {
	for id, c := range m.chains {
		if c.fate != engine.Finished {
			continue
		}
		c.payloadGone = c.payloadGone || c.finished.Before(before.Payloads)
		if c.finished.Before(before.Chains) {
			delete(m.chains, id)
		}
	}
}

// exchanges leaves out the dead letters of stranded.
func (m *model) exchanges(query store.Query) (found []store.Exchange) {
	for _, c := range m.chains {
		for i, x := range c.attempts {
			last := c.attempts[len(c.attempts)-1]
			x.Standing = store.Standing{Fate: c.fate, Last: last.ID, Succeeded: last.Error == nil, PayloadGone: c.payloadGone}
			kept := i < store.KeptAttempts || i >= len(c.attempts)-store.KeptAttempts
			if kept && cmp.Or(query.Flow, x.Flow) == x.Flow && cmp.Or(query.Node, x.Node) == x.Node &&
				(!query.DeadLetters || x.DeadLetter()) {
				found = append(found, x)
			}
		}
	}
	slices.SortFunc(found, func(a, b store.Exchange) int { return b.StartedOn.Compare(a.StartedOn) })
	return found
}
