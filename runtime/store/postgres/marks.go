package postgres

import (
	"context"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/rules"
)

type markID struct {
	node engine.NodeKey
	key  string
}

func idOfMark(mark *engine.Mark) markID { return markID{mark.Node, string(rules.MarkKey(mark.Key))} }

type storedMark struct {
	markID
	value   []byte
	expires *int64
	changed bool
}

// loadMarks queues the reading of marks.
func (t *txn) loadMarks(ids []markID) {
	if len(ids) == 0 {
		return
	}
	var m storedMark
	var key []byte
	t.each(`SELECT m.node, m.key, value, expires FROM unnest($1::bigint[], $2::bytea[]) w (node, key) JOIN marks m ON m.node = ANY(ARRAY[w.node]) AND m.key = w.key`,
		markColumns(ids), list(&m.node, &key, &m.value, &m.expires), func() {
			m.key = string(key)
			t.marks[m.markID] = new(m)
		})
}

func markColumns(ids []markID) []any {
	return list(column(ids, func(id markID) int64 { return int64(id.node) }), column(ids, func(id markID) []byte { return []byte(id.key) }))
}

// mark gives the value of one that was loaded or set.
func (t *txn) mark(id markID, now time.Time) []byte {
	if m := t.marks[id]; m != nil && t.isLive(id.node) && (m.expires == nil || *m.expires > now.UnixMicro()) {
		return m.value
	}
	return nil
}

func (t *txn) setMark(id markID, value []byte, expires time.Time) {
	if !t.isLive(id.node) {
		return
	}
	m := &storedMark{markID: id, value: append([]byte{}, value...), changed: true}
	if t.marks[id] = m; !expires.IsZero() {
		m.expires = new(expires.UnixMicro())
	}
}

func (t *txn) saveMarks() {
	var changed []*storedMark
	for _, m := range t.marks {
		if m.changed {
			changed, m.changed = append(changed, m), false
		}
	}
	if changed == nil {
		return
	}
	t.exec(`INSERT INTO marks SELECT * FROM unnest($1::bigint[], $2::bytea[], $3::bytea[], $4::bigint[])
		ON CONFLICT (node, key) DO UPDATE SET value = excluded.value, expires = excluded.expires`,
		append(markColumns(column(changed, func(m *storedMark) markID { return m.markID })),
			column(changed, func(m *storedMark) []byte { return m.value }), column(changed, func(m *storedMark) *int64 { return m.expires }))...)
}

// Mark implements store.Work.
func (s *Store) Mark(ctx context.Context, node engine.NodeKey, key string, now time.Time) (value []byte, err error) {
	err = s.one(ctx, `SELECT value FROM marks WHERE node = $1 AND key = $2 AND (expires IS NULL OR expires > $3) AND `+isLive,
		list(int64(node), rules.MarkKey(key), now.UnixMicro()), &value)
	return value, ignoreMissing(err)
}

func (t *txn) putLine(line *engine.Line) {
	t.exec(`INSERT INTO lines VALUES ($1, $2, $3, $4) ON CONFLICT (journal, id) DO UPDATE SET value = excluded.value`,
		text(line.Journal), uuid(line.ID), append([]byte{}, line.Value...), line.Expires.UnixMicro())
}

// Lines implements store.Journals.
func (s *Store) Lines(ctx context.Context, journal string, paging store.Paging) (store.Page[engine.Line], error) {
	p, err := newPage[engine.Line]("journal "+journal, paging)
	if err != nil {
		return p.Page, err
	}
	err = s.read(ctx, func(t *txn) error {
		var id record.ID
		var value []byte
		_, until := bounds(rules.Span{Until: p.at.Last})
		t.each(`SELECT count(*) FROM lines WHERE journal = $1`, list(text(journal)), list(&p.Total), func() {})
		t.each(`SELECT id, value FROM lines WHERE journal = $1 AND id < $2 ORDER BY id DESC LIMIT $3`, list(text(journal), until, rules.Limit(paging)),
			list(into(&id), &value), func() { p.add(engine.Line{Journal: journal, ID: id, Value: value}, new(id)[:]) })
		return nil
	})
	return p.Page, err
}
