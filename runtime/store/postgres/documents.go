package postgres

import (
	"context"
	"time"

	"pinflow/engine"
	"pinflow/runtime/store"
	"pinflow/runtime/store/rules"
)

const oneDocument = `SELECT value, version, updated FROM documents WHERE kind = $1 AND id = $2`

// Document implements store.Documents.
func (s *Store) Document(ctx context.Context, kind store.Kind, id string) (store.Document, error) {
	doc := store.Document{ID: id}
	if err := s.one(ctx, oneDocument, list(text(kind), text(id)), &doc.Value, &doc.Version, &doc.Updated); err != nil {
		return store.Document{}, err
	}
	return doc, nil
}

// Documents implements store.Documents.
func (s *Store) Documents(ctx context.Context, kind store.Kind, prefix string, paging store.Paging) (store.Page[store.Document], error) {
	p, err := newPage[store.Document]("documents "+string(kind), paging)
	if err != nil {
		return p.Page, err
	}
	const withPrefix = `FROM documents WHERE kind = $1 AND id >= $2 AND id < $2 || chr(1114111)`
	err = s.read(ctx, func(t *txn) error {
		var doc store.Document
		t.each(`SELECT count(*) `+withPrefix, list(text(kind), text(prefix)), list(&p.Total), func() {})
		t.each(`SELECT id, value, version, updated `+withPrefix+` AND ($3 OR id > $4) ORDER BY id LIMIT $5`,
			list(text(kind), text(prefix), p.at.Last == nil, text(string(p.at.Last)), rules.Limit(paging)),
			list(&doc.ID, &doc.Value, &doc.Version, &doc.Updated), func() { p.add(doc, []byte(doc.ID)) })
		return nil
	})
	return p.Page, err
}

// Change implements store.Documents.
func (s *Store) Change(ctx context.Context, changes ...store.Change) (version store.Version, err error) {
	err = s.write(ctx, func(t *txn) error {
		t.changeDocuments(changes)
		t.each(`SELECT currval('versions')`, nil, list(&version), func() {})
		return nil
	})
	return version, err
}

func (t *txn) document(kind store.Kind, id string) store.Document {
	doc := store.Document{Version: store.Absent}
	t.now(oneDocument, list(text(kind), text(id)), list(&doc.Value, &doc.Version, &doc.Updated), func() {})
	return doc
}

func (t *txn) changeDocuments(changes []store.Change) {
	t.exec(`SELECT nextval('versions')`)
	kinds := map[store.Kind]bool{}
	for _, change := range changes {
		if change.Expect != store.AnyVersion && change.Expect != t.document(change.Kind, change.ID).Version {
			t.check(store.ErrConflict)
		}
		if kinds[change.Kind] = true; change.Value == nil {
			t.exec(`DELETE FROM documents WHERE kind = $1 AND id = $2`, text(change.Kind), text(change.ID))
			continue
		}
		t.exec(`INSERT INTO documents VALUES ($1, $2, $3, currval('versions'), $4)
			ON CONFLICT (kind, id) DO UPDATE SET value = excluded.value, version = excluded.version, updated = excluded.updated`,
			text(change.Kind), text(change.ID), change.Value, time.Now())
	}
	for kind := range kinds {
		t.notice.Documents = true
		t.exec(`INSERT INTO kinds VALUES ($1, currval('versions')) ON CONFLICT (kind) DO UPDATE SET version = excluded.version`, text(kind))
	}
}

func (t *txn) cell(cell engine.Cell) []byte { return t.document(store.Kind(cell.Kind), cell.ID).Value }
