package postgres

import (
	"context"
	"fmt"
	"math"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
	"pinflow/runtime/store/rules"
)

// tracksOf finds the tracks of the holders $1 that have entries, with one look at the index for each.
const tracksOf = `WITH RECURSIVE steps (holder, track) AS (
		SELECT h, (SELECT min(track) FROM entries WHERE holder = h) FROM unnest($1::bigint[]) h
		UNION ALL SELECT s.holder, (SELECT min(track) FROM entries WHERE holder = s.holder AND track > s.track) FROM steps s WHERE s.track IS NOT NULL
	), tracks AS (SELECT * FROM steps WHERE track IS NOT NULL AND EXISTS (SELECT FROM nodes WHERE key = holder AND disposal IS NULL)) `

// Tracks implements store.Work.
func (s *Store) Tracks(ctx context.Context, holder engine.NodeKey) (map[string]int64, error) {
	waiting := map[string]int64{}
	return waiting, s.read(ctx, func(t *txn) error {
		var name string
		var count, rest int64
		// The unnamed track may be huge, so it is not counted: it has what the others leave.
		t.each(`SELECT coalesce(sum(waiting), 0)::bigint FROM counters WHERE node = $1`, list(int64(holder)), list(&rest), func() {})
		t.now(`SELECT track, count(*) FROM entries WHERE holder = $1 AND track > '' AND `+isLive+` GROUP BY track`, list(int64(holder)), list(&name, &count),
			func() { waiting[name], rest = count, rest-count })
		if rest > 0 {
			waiting[""] = rest
		}
		return nil
	})
}

// Waiting implements store.Work.
func (s *Store) Waiting(ctx context.Context, holder engine.NodeKey, paging store.Paging) (store.Page[store.WaitingEntry], error) {
	return s.listEntries(ctx, fmt.Sprint("waiting ", holder), "waiting", []engine.NodeKey{holder}, math.MinInt64, paging)
}

// Scheduled implements store.Work.
func (s *Store) Scheduled(ctx context.Context, holders []engine.NodeKey, paging store.Paging) (store.Page[store.WaitingEntry], error) {
	return s.listEntries(ctx, "scheduled", "timed", holders, atOnce+1, paging)
}

// listEntries merges the holders' tracks from a due time on, where they have as many entries as a counter says.
func (s *Store) listEntries(ctx context.Context, name, counter string, holders []engine.NodeKey, due int64, paging store.Paging) (store.Page[store.WaitingEntry], error) {
	p, err := newPage[store.WaitingEntry](name, paging)
	if err != nil {
		return p.Page, err
	}
	var seq, holder int64
	if p.at.Last != nil {
		r := codec.NewReader(p.at.Last)
		due, seq, holder = r.Int(), r.Int(), r.Int()
	}
	err = s.read(ctx, func(t *txn) error {
		t.each(`SELECT coalesce(sum(`+counter+`), 0)::bigint FROM counters WHERE node = ANY($1)`, list(bigints(holders)), list(&p.Total), func() {})
		t.eachEntry(tracksOf+`, c AS (SELECT f.* FROM tracks, LATERAL (SELECT holder, track, due, seq FROM entries
				WHERE holder = tracks.holder AND track = tracks.track AND (due, seq) >= ($2, $3) AND (due, seq, holder) > ($2, $3, $4) ORDER BY due, seq LIMIT $5) f
				ORDER BY due, seq, f.holder LIMIT $5)
			SELECT `+entryColumns+` FROM c JOIN entries e ON `+samePlace+` ORDER BY c.due, c.seq, c.holder`,
			list(bigints(holders), due, seq, holder, rules.Limit(paging)), func(e *engine.Entry, _ int) {
				p.add(rules.Preview(*e), encode(func(w *codec.Writer) {
					w.Int(e.Due.UnixMicro())
					w.Int(int64(e.Seq))
					w.Int(int64(e.Holder))
				}))
			})
		t.send()
		t.loadExchanges(column(p.Items, func(e store.WaitingEntry) record.ID { return e.Last }))
		t.send()
		for i := range p.Items {
			t.chains().AddLastError(&p.Items[i])
		}
		return nil
	})
	return p.Page, err
}
