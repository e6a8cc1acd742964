package bolt

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/runtime/store"
	"pinflow/runtime/store/rules"
)

// firstTimed sorts behind the entries that are due at once, and before all others.
var firstTimed = placeOf(time.Time{}.Add(1), 0)

// Waiting implements store.Work.
func (s *Store) Waiting(ctx context.Context, holder engine.NodeKey, paging store.Paging) (store.Page[store.WaitingEntry], error) {
	return s.listEntries(ctx, fmt.Sprint("waiting ", holder), []engine.NodeKey{holder}, place{}, paging, func(n *nodeState) int64 { return n.counts.Waiting })
}

// Scheduled implements store.Work.
func (s *Store) Scheduled(ctx context.Context, holders []engine.NodeKey, paging store.Paging) (store.Page[store.WaitingEntry], error) {
	return s.listEntries(ctx, "scheduled", holders, firstTimed, paging, func(n *nodeState) int64 { return n.timed })
}

// candidate is an entry that may belong on a page.
type candidate struct {
	order []byte // its place, then its holder
	track *track
}

// listEntries merges the holders' tracks from a place on, where each holder has as many entries as count says.
func (s *Store) listEntries(ctx context.Context, list string, holders []engine.NodeKey, from place, paging store.Paging, count func(*nodeState) int64) (page store.Page[store.WaitingEntry], err error) {
	at, err := rules.ReadCursor(list, paging.Cursor)
	if err != nil {
		return page, err
	}
	copy(from[:], at.Last)
	err = s.read(ctx, func(t *txn) error {
		var first []candidate
		for _, holder := range holders {
			waiting := count(t.node(holder))
			if page.Total += waiting; waiting == 0 {
				continue
			}
			for _, k := range t.tracksOf(holder) {
				first = append(first, k.candidates(from, at.Last, paging)...)
			}
		}
		slices.SortFunc(first, func(a, b candidate) int { return slices.Compare(a.order, b.order) })
		for _, c := range first {
			if rules.Full(paging, len(page.Items)) {
				page.Next = at.Cursor(list)
				break
			}
			p := place(c.order)
			item := rules.Preview(t.entryWithRecord(c.track, p, c.track.find(p)))
			t.chains().AddLastError(&item)
			page.Items, at.Last = append(page.Items, item), c.order
		}
		return nil
	})
	return page, err
}

// candidates gives one more than a page of the entries that sort after last.
func (k *track) candidates(from place, last []byte, paging store.Paging) (found []candidate) {
	for key := range keys(k.entries, nil, from[:]) {
		if order := slices.Concat(key, nodeKey(k.key)); slices.Compare(order, last) > 0 {
			if found = append(found, candidate{order, k}); rules.Full(paging, len(found)-1) {
				break
			}
		}
	}
	return found
}
