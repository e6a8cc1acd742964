package bolt

import (
	"bytes"
	"context"
	"slices"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
	"pinflow/runtime/store/rules"
)

// Each journal has a bucket, whose keys are the lines' ids and whose sequence is their number.

func (t *txn) putLine(line *engine.Line) {
	lines, err := t.bucket(journalsBucket).CreateBucketIfNotExists([]byte(line.Journal))
	if t.check(err); err != nil {
		return
	}
	lines.FillPercent = fillNearlyAscending
	if get(lines, line.ID[:]) == nil {
		t.check(lines.SetSequence(lines.Sequence() + 1))
		t.put(t.bucket(lineExpiriesBucket), timedKey(line.Expires, slices.Concat(line.ID[:], []byte(line.Journal))), []byte{})
	}
	w := t.writer()
	w.Bytes(line.Value)
	t.replace(lines, line.ID[:], t.seal(&w))
}

func cutLineExpiry(key []byte) (id, journal []byte) {
	return key[timeSize:][:len(record.ID{})], key[timeSize+len(record.ID{}):]
}

func (t *txn) deleteLine(expiry []byte) int {
	id, journal := cutLineExpiry(expiry)
	t.delete(t.bucket(lineExpiriesBucket), expiry)
	switch lines := t.bucket(journalsBucket).Bucket(journal); {
	case lines == nil:
		t.Missing("the journal of line", record.ID(id))
	case lines.Sequence() == 1:
		t.check(t.bucket(journalsBucket).DeleteBucket(journal))
	default:
		t.delete(lines, id)
		t.check(lines.SetSequence(lines.Sequence() - 1))
	}
	return pageSize / 4
}

// Lines implements store.Journals.
func (s *Store) Lines(ctx context.Context, journal string, paging store.Paging) (page store.Page[engine.Line], err error) {
	list := "journal " + journal
	at, err := rules.ReadCursor(list, paging.Cursor)
	if err != nil {
		return page, err
	}
	err = s.read(ctx, func(t *txn) error {
		lines := t.bucket(journalsBucket).Bucket([]byte(journal))
		if lines == nil {
			return nil
		}
		page.Total = int64(lines.Sequence())
		for id := range newestFirst([]group{{ids: lines}}, rules.Span{Until: at.Last}) {
			if rules.Full(paging, len(page.Items)) {
				page.Next = at.Cursor(list)
				break
			}
			r := codec.NewReader(get(lines, id[:]))
			page.Items, at.Last = append(page.Items, engine.Line{Journal: journal, ID: id, Value: bytes.Clone(r.Bytes())}), id[:]
			t.check(r.Close())
		}
		return nil
	})
	return page, err
}
