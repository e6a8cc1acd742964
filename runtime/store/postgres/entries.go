package postgres

import (
	"cmp"
	"context"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
	"pinflow/runtime/store/rules"
)

var (
	atOnce = time.Time{}.UnixMicro()
	parked = engine.Parked.UnixMicro()
)

// entryColumns are those of an entry e, with the record that is in its chain.
const entryColumns = `e.holder, e.track, e.due, e.seq, e.claim, coalesce(e.key, ` + none + `), e.value,
	(SELECT value FROM records WHERE chain = e.chain AND correction = ` + none + `)`

// samePlace joins entries e with some that were chosen as c. With a plain = for the holder, a plan that was
// made while the table was nearly empty would read all of it for each row of c, however large it has become.
const samePlace = `e.holder = ANY(ARRAY[c.holder]) AND (e.track, e.due, e.seq) = (c.track, c.due, c.seq)`

// windowed chooses the first of some entries, whose records have up to $2 bytes. The query has the limit $1.
func windowed(query, order string) string {
	return `WITH first AS (SELECT holder, track, due, seq, size ` + query + `),
		sized AS (SELECT *, sum(size) OVER w AS upto, row_number() OVER w AS n FROM first WINDOW w AS (ORDER BY ` + order + `)),
		c AS (SELECT * FROM sized WHERE upto <= $2::bigint OR n = 1) `
}

// eachEntry queues a query for entryColumns.
func (t *txn) eachEntry(sql string, args []any, found func(e *engine.Entry, stored int), more ...any) {
	var at engine.Entry
	var due int64
	var value, chained []byte
	t.each(sql, args, append(list(&at.Holder, &at.Track, &due, &at.Seq, &at.Claim, into(&at.Key), &value, &chained), more...), func() {
		r := codec.NewReader(value)
		e := r.Entry()
		t.check(r.Close())
		e.Holder, e.Track, e.Due, e.Seq, e.Claim, e.Key = at.Holder, at.Track, timeAt(due), at.Seq, at.Claim, at.Key
		if e.InChain() {
			trace := e.Record.Trace
			var err error
			e.Record, err = rules.DecodeRecord(chained)
			e.Record.Trace.Order = trace.Order
			t.check(err)
		}
		found(&e, len(value))
	})
}

func inOrder(a, b *engine.Entry) int { return cmp.Or(a.Due.Compare(b.Due), cmp.Compare(a.Seq, b.Seq)) }

// addEntry gives an entry with no Seq a new one.
func (t *txn) addEntry(e engine.Entry) {
	// Whether others are before it shows when the orders advance.
	if order := e.Record.Trace.Order; e.Seq == 0 && engine.NodeKey(order.Queue) == e.Holder {
		e.Key, e.Due = order.Key, engine.Parked
	}
	t.added = append(t.added, e)
	t.countEntry(&e, 1)
	t.notice.arrive(store.Track{Holder: e.Holder, Name: e.Track})
}

func (t *txn) countEntry(e *engine.Entry, change int64) {
	c := t.countsOf(e.Holder)
	switch c.Waiting += change; {
	case e.IsParked():
		c.parked += change
	case !e.Due.IsZero():
		c.timed += change
	}
	if order := e.Record.Trace.Order; order.Queue != 0 {
		t.orders[order] = true
	}
}

func (t *txn) saveEntries() {
	if len(t.added) == 0 {
		return
	}
	n := len(t.added)
	holders, dues, seqs, sizes, queues := make([]int64, n), make([]int64, n), make([]int64, n), make([]int64, n), make([]int64, n)
	keys, orders, runs, chains, lasts := make([]uuid, n), make([]uuid, n), make([]uuid, n), make([]uuid, n), make([]uuid, n)
	tracks, values := make([]string, n), make([][]byte, n)
	for i := range t.added {
		e := &t.added[i]
		holders[i], tracks[i], dues[i], seqs[i] = int64(e.Holder), text(e.Track), e.Due.UnixMicro(), int64(e.Seq)
		keys[i], runs[i], lasts[i], sizes[i] = e.Key, e.Record.Trace.Run, e.Last, int64(len(e.Record.Payload)+len(e.Record.Meta))
		if !e.IsParked() {
			queues[i], orders[i] = int64(e.Record.Trace.Order.Queue), e.Record.Trace.Order.Key
		}
		if e.InChain() {
			chains[i] = e.Chain
		}
		values[i] = encode(func(w *codec.Writer) { w.Entry(e) })
		t.bytes += int64(len(values[i]))
	}
	t.added = t.added[:0]
	t.exec(`INSERT INTO entries (holder, track, due, seq, size, order_queue, order_key, key, run, chain, last, value)
		SELECT holder, track, due, coalesce(nullif(seq, 0), nextval('arrivals')), size, nullif(queue, 0), nullif(order_key, `+none+`),
			nullif(key, `+none+`), nullif(run, `+none+`), nullif(chain, `+none+`), nullif(last, `+none+`), value
		FROM unnest($1::bigint[], $2::text[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[], $7::uuid[], $8::uuid[], $9::uuid[], $10::uuid[], $11::uuid[], $12::bytea[])
			e (holder, track, due, seq, size, queue, order_key, key, run, chain, last, value)`,
		holders, tracks, dues, seqs, sizes, queues, orders, keys, runs, chains, lasts, values)
}

// take removes a batch of the entries that meet a condition, whose parameters start at $3, and loads their chains.
func (t *txn) take(condition string, args ...any) (taken []*engine.Entry) {
	t.flush()
	t.eachEntry(windowed(`FROM entries WHERE `+condition+` LIMIT $1`, `due, seq`)+`DELETE FROM entries e USING c WHERE `+samePlace+` RETURNING `+entryColumns,
		append(list(rules.BatchRows, rules.BatchBytes), args...), func(e *engine.Entry, stored int) {
			taken, t.bytes, t.notice.Unclaimed = append(taken, e), t.bytes-int64(stored), t.notice.Unclaimed || e.Claim != 0
			t.countEntry(e, -1)
		})
	t.send()
	slices.SortFunc(taken, inOrder)
	t.loadChains(column(taken, func(e *engine.Entry) record.ID { return e.Chain }), false)
	t.send()
	return taken
}

// purge purges a batch, as take chooses it.
func (t *txn) purge(condition string, args ...any) int64 {
	now, taken := time.Now(), t.take(condition, args...)
	for _, e := range taken {
		t.countsOf(e.Holder).Add(t.chains().Purge(e, now))
	}
	return int64(len(taken))
}

// Purge implements store.Work.
func (s *Store) Purge(ctx context.Context, holder engine.NodeKey, tracks ...string) (purged int64, err error) {
	var last, batch int64
	err = s.inBatches(ctx, func(t *txn) bool {
		if purged += batch; last == 0 {
			t.now(`SELECT nextval('arrivals')`, nil, list(&last), func() {})
		}
		if batch = 0; t.isLive(holder) {
			batch = t.purge(`holder = $3 AND seq <= $4 AND ($5::text[] IS NULL OR track = ANY($5))`, int64(holder), last, tracks)
		}
		return batch > 0
	})
	return purged, err
}

// Hasten implements store.Work.
func (s *Store) Hasten(ctx context.Context, holder engine.NodeKey, exchange record.ID, now time.Time, tracks ...string) (moved int64, err error) {
	from, to := now.UnixMicro()+1, parked-1
	if !exchange.IsZero() {
		x, err := s.Exchange(ctx, exchange)
		if err != nil || x.RetryAt.UnixMicro() < from {
			return 0, ignoreMissing(err)
		}
		from, to = x.RetryAt.UnixMicro(), x.RetryAt.UnixMicro()
	}
	var batch int64
	err = s.inBatches(ctx, func(t *txn) bool {
		moved, batch = moved+batch, 0
		var track string
		t.now(tracksOf+`, c AS (SELECT f.* FROM tracks, LATERAL (SELECT holder, track, due, seq FROM entries
				WHERE holder = tracks.holder AND track = tracks.track AND due BETWEEN $2 AND $3 AND ($4 = `+none+` OR last = $4) LIMIT $6) f
				WHERE $7::text[] IS NULL OR tracks.track = ANY($7) LIMIT $6)
			UPDATE entries e SET due = $5, claim = 0 FROM c WHERE `+samePlace+` RETURNING e.track`,
			list([]int64{int64(holder)}, from, to, uuid(exchange), now.UnixMicro(), rules.BatchRows, tracks), list(&track), func() {
				batch++
				t.notice.arrive(store.Track{Holder: holder, Name: track})
			})
		return batch > 0
	})
	return moved, err
}

// WaitingInRun implements store.Work.
func (s *Store) WaitingInRun(ctx context.Context, run record.ID) (count int64, err error) {
	err = s.read(ctx, func(t *txn) error {
		t.each(`SELECT count(*) FROM (SELECT FROM entries WHERE run = $1 LIMIT 1000) some_`, list(uuid(run)), list(&count), func() {})
		return nil
	})
	return count, err
}
