package bolt

import (
	"bytes"
	"context"
	"time"

	"pinflow/engine"
	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
	"pinflow/runtime/store/rules"
)

func documentKey(kind store.Kind, id string) []byte {
	return append(appendName(nil, string(kind)), id...)
}

func (t *txn) document(key []byte) (store.Document, bool) {
	value := get(t.bucket(documentsBucket), key)
	if value == nil {
		return store.Document{}, false
	}
	_, id := cutName(key)
	r := codec.NewReader(value)
	doc := store.Document{ID: string(id), Version: store.Version(r.Int()), Updated: r.Time(), Value: bytes.Clone(r.Bytes())}
	t.check(r.Close())
	return doc, true
}

// Document implements store.Documents.
func (s *Store) Document(ctx context.Context, kind store.Kind, id string) (doc store.Document, err error) {
	err = s.read(ctx, func(t *txn) error {
		var found bool
		if doc, found = t.document(documentKey(kind, id)); !found {
			return store.ErrNotFound
		}
		return nil
	})
	return doc, err
}

// Documents implements store.Documents.
func (s *Store) Documents(ctx context.Context, kind store.Kind, prefix string, paging store.Paging) (page store.Page[store.Document], err error) {
	list, start := "documents "+string(kind), documentKey(kind, prefix)
	at, err := rules.ReadCursor(list, paging.Cursor)
	if err != nil {
		return page, err
	}
	err = s.read(ctx, func(t *txn) error {
		for key := range keys(t.bucket(documentsBucket), start, start) {
			page.Total++
			switch {
			case page.Next != "" || bytes.Compare(key, at.Last) <= 0:
			case rules.Full(paging, len(page.Items)):
				page.Next = at.Cursor(list)
			default:
				doc, _ := t.document(key)
				page.Items, at.Last = append(page.Items, doc), key
			}
		}
		return nil
	})
	return page, err
}

// Change implements store.Documents.
func (s *Store) Change(ctx context.Context, changes ...store.Change) (version store.Version, err error) {
	err = s.write(ctx, func(t *txn) (err error) {
		version, err = t.changeDocuments(changes)
		return err
	})
	if err != nil {
		return 0, err
	}
	return version, nil
}

func (t *txn) changeDocuments(changes []store.Change) (store.Version, error) {
	documents := t.bucket(documentsBucket)
	version, err := documents.NextSequence()
	t.check(err)
	for _, change := range changes {
		key := documentKey(change.Kind, change.ID)
		if change.Expect != store.AnyVersion && change.Expect != t.documentVersion(key) {
			return 0, store.ErrConflict
		}
		t.delete(documents, key)
		if change.Value != nil {
			w := t.writer()
			w.Int(int64(version))
			w.Time(time.Now())
			w.Bytes(change.Value)
			t.put(documents, key, t.seal(&w))
		}
	}
	return store.Version(version), nil
}

func (t *txn) documentVersion(key []byte) store.Version {
	if doc, found := t.document(key); found {
		return doc.Version
	}
	return store.Absent
}

func (t *txn) cell(cell engine.Cell) []byte {
	doc, _ := t.document(documentKey(store.Kind(cell.Kind), cell.ID))
	return doc.Value
}

func (t *txn) Cells() *engine.Cells { return &t.cells }

// saveCells reports whether any had changed.
func (t *txn) saveCells() bool {
	changes, err := store.CellChanges(&t.cells)
	t.cells = engine.Cells{Load: t.cell}
	if t.check(err); err != nil || changes == nil {
		return false
	}
	_, err = t.changeDocuments(changes)
	t.check(err)
	return true
}
