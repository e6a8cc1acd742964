package hold

import (
	"encoding/binary"
	"encoding/json"
	"time"

	"pinflow/engine"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
)

// An Aggregate's lists are numbered. Which one a record joins is decided as it commits, so that all hops agree.

// wakeBatch is how many lists one hop wakes.
const wakeBatch = 1000

// numbering is a node's cell. Lists up to Flushed take no more records.
type numbering struct{ Last, Flushed uint64 }

// openList is a group's cell, for as long as its newest list takes records.
type openList struct {
	Number       uint64
	Count, Bytes int
	Since        time.Time
}

func listKey(number uint64) (key record.ID) {
	binary.BigEndian.PutUint64(key[:], number)
	return key
}

func listNumber(key record.ID) uint64 { return binary.BigEndian.Uint64(key[:]) }

func (a *aggregate) numberingCell() engine.Cell { return engine.ListsCell(a.state.Key) }

// groupCell goes by a value's text, so that 7 from JSON and "7" from a CSV file are one group.
func (a *aggregate) groupCell(group []byte) engine.Cell {
	if len(group) > 0 && group[0] == '"' {
		group = jsonedit.Unquote(group)
	}
	return engine.GroupCell(a.state.Key, record.IDOf(group).String())
}

func (a *aggregate) wake(then *engine.Unit, number uint64) {
	then.Actions = append(then.Actions, engine.KeyAction{Holder: a.state.Key, Key: listKey(number), Verb: engine.WakeFirst})
}

// join adds a member to its group's open list, or opens one.
func (a *aggregate) join(member engine.Entry, group []byte, size int) engine.Condition {
	cell, wait := a.groupCell(group), time.Duration(a.cfg.Seconds*float64(time.Second))
	return func(cells *engine.Cells, then *engine.Unit) {
		list, e := engine.Edit[openList](cells, cell), member
		open := list.Number > engine.Read[numbering](cells, a.numberingCell()).Flushed
		late := wait > 0 && e.Since.Sub(list.Since) >= wait
		full := list.Count >= maxListRecords || list.Bytes+size > a.cfg.MaxBytes
		if open && (late || full && a.cfg.Count > 0) {
			a.wake(then, list.Number)
		}
		e.Due = engine.Parked
		if !open || late || full {
			numbers := engine.Edit[numbering](cells, a.numberingCell())
			numbers.Last++
			*list = openList{Number: numbers.Last, Bytes: len("["), Since: e.Since}
			if wait > 0 {
				e.Due = e.Since.Add(wait)
			}
		}
		e.Key, list.Count, list.Bytes = listKey(list.Number), list.Count+1, list.Bytes+size
		then.Entries = append(then.Entries, e)
		if a.cfg.Count > 0 && list.Count >= a.cfg.Count {
			a.wake(then, list.Number)
			engine.Delete[openList](cells, cell)
		}
	}
}

// close has a list take no more records.
func (a *aggregate) close(key record.ID, group []byte) engine.Condition {
	cell := a.groupCell(group)
	return func(cells *engine.Cells, _ *engine.Unit) {
		if engine.Read[openList](cells, cell).Number == listNumber(key) {
			engine.Delete[openList](cells, cell)
		}
	}
}

// flush closes and wakes every list. If they are too many for one commit, it leaves an entry that sweeps them.
func (a *aggregate) flush(sweeper engine.Entry) engine.Condition {
	return func(cells *engine.Cells, then *engine.Unit) {
		numbers := *engine.Read[numbering](cells, a.numberingCell())
		if numbers.Last == numbers.Flushed {
			return
		}
		engine.Edit[numbering](cells, a.numberingCell()).Flushed = numbers.Last
		if numbers.Last-numbers.Flushed > wakeBatch {
			e := sweeper
			e.Terms = encode(numbers)
			then.Entries = append(then.Entries, e)
			then.Counts = append(then.Counts, engine.Count{Node: a.state.Key, Counts: engine.Counts{Entered: 1}})
			return
		}
		for number := numbers.Flushed + 1; number <= numbers.Last; number++ {
			a.wake(then, number)
		}
	}
}

// sweep wakes a batch of the lists that a flush has left to an entry.
func (a *aggregate) sweep(h *engine.Hop, e *engine.Entry) {
	var left numbering
	_ = json.Unmarshal(e.Terms, &left) // encode wrote them
	keys, err := a.entries.Keys(h.Context(), a.state.Key, listKey(left.Flushed), wakeBatch)
	if err != nil {
		a.again(h, *e, e.Terms, h.Now().Add(storePause))
		return
	}
	for _, key := range keys {
		if left.Flushed = listNumber(key); left.Flushed <= left.Last {
			h.OnKey(a.out, key, engine.WakeFirst)
		}
	}
	if len(keys) == wakeBatch && left.Flushed < left.Last {
		a.again(h, *e, encode(left), time.Time{})
		return
	}
	h.Count(a.out, engine.Counts{Succeeded: 1})
}
