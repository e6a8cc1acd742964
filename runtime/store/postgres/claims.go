package postgres

import (
	"context"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/runtime/store"
)

// A claim takes no lock but those of its rows, and passes over rows that others have locked.
var unlocked = []string{`BEGIN ISOLATION LEVEL READ COMMITTED`}

var claimFirst = windowed(`FROM entries WHERE holder = $3 AND track = $4 AND due <= $5
		AND claim <> ALL (ARRAY(SELECT epoch FROM processes WHERE expires > now()))
		AND EXISTS (SELECT FROM processes WHERE epoch = $6 AND expires > now()) AND EXISTS (SELECT FROM nodes WHERE key = $3 AND disposal IS NULL)
		ORDER BY due, seq LIMIT $1 FOR UPDATE SKIP LOCKED`, `due, seq`) +
	`UPDATE entries e SET claim = $6 FROM c WHERE ` + samePlace + ` RETURNING ` + entryColumns + `, (SELECT max(upto) >= $2 FROM sized)`

// Claim implements store.Work. It gives nothing while the lease has run out.
func (s *Store) Claim(ctx context.Context, holder engine.NodeKey, track string, now time.Time, window store.Window) (claimed store.Claimed, err error) {
	err = s.changeClaims(ctx, unlocked, func(t *txn) {
		t.eachEntry(claimFirst, list(window.Records, window.Bytes, int64(holder), text(track), now.UnixMicro(), s.lease.epoch.Load()),
			func(e *engine.Entry, _ int) { claimed.Entries = append(claimed.Entries, e) }, &claimed.More)
		var next int64
		t.each(`SELECT due FROM entries WHERE holder = $1 AND track = $2 AND due > $3 AND due < $4 AND `+isLive+` ORDER BY due LIMIT 1`,
			list(int64(holder), text(track), now.UnixMicro(), parked), list(&next), func() { claimed.NextDue = timeAt(next) })
	})
	if err != nil {
		return store.Claimed{}, err
	}
	slices.SortFunc(claimed.Entries, inOrder)
	claimed.More = claimed.More || len(claimed.Entries) == window.Records
	return claimed, nil
}

// Release implements store.Work. It waits for rows, so without the shared lock it could deadlock with a purge.
func (s *Store) Release(ctx context.Context, entries []*engine.Entry) error {
	return s.changeClaims(context.WithoutCancel(ctx), sharing, func(t *txn) {
		t.exec(`UPDATE entries e SET claim = 0 FROM `+places+` WHERE `+samePlace+` AND e.claim = c.claim`, placeColumns(entries)...)
		for _, e := range entries {
			t.notice.arrive(store.Track{Holder: e.Holder, Name: e.Track})
		}
	})
}

// changeClaims gives up the whole lease after a failure, since nobody would run what may still be claimed under it.
func (s *Store) changeClaims(ctx context.Context, begin []string, change func(*txn)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := s.transact(ctx, begin, func(t *txn) error { change(t); return nil })
	if err != nil {
		s.lease.spoilt.Store(true)
	}
	return err
}

// places is a table c of what placeColumns gives.
const places = `unnest($1::bigint[], $2::text[], $3::bigint[], $4::bigint[], $5::bigint[]) WITH ORDINALITY c (holder, track, due, seq, claim, n)`

func placeColumns(entries []*engine.Entry) []any {
	return list(
		column(entries, func(e *engine.Entry) int64 { return int64(e.Holder) }),
		column(entries, func(e *engine.Entry) string { return text(e.Track) }),
		column(entries, func(e *engine.Entry) int64 { return e.Due.UnixMicro() }),
		column(entries, func(e *engine.Entry) int64 { return int64(e.Seq) }),
		column(entries, func(e *engine.Entry) int64 { return e.Claim }))
}

// remove queues the removal of entries, and notes those that were still there. With claimed, each must still have its claim.
func (t *txn) remove(entries []*engine.Entry, claimed bool, removed map[*engine.Entry]bool) {
	if len(entries) == 0 {
		return
	}
	var n, stored int64
	t.each(`DELETE FROM entries e USING `+places+` WHERE `+samePlace+` AND (e.claim = c.claim OR NOT $6) RETURNING c.n, length(e.value)`,
		append(placeColumns(entries), claimed), list(&n, &stored), func() {
			removed[entries[n-1]], t.bytes = true, t.bytes-stored
			t.countEntry(entries[n-1], -1)
		})
}

// allStored reports whether a unit's own entry still has its claim, and all that it takes are there.
func (t *txn) allStored(unit *engine.Unit) bool {
	entries, stored := unit.Taken, 0
	if unit.Claimed != nil {
		entries = append([]*engine.Entry{unit.Claimed}, entries...)
	}
	t.now(`SELECT count(*) FROM `+places+` JOIN entries e ON `+samePlace+` WHERE e.claim = c.claim OR c.n > 1 OR NOT $6`,
		append(placeColumns(entries), unit.Claimed != nil), list(&stored), func() {})
	return stored == len(entries)
}
