package store

import (
	"context"
	"time"

	"pinflow/engine"
)

// Documents are small named values: drafts, revisions, globals, secrets and the like.
type Documents interface {
	// Document gives one document, or ErrNotFound.
	Document(ctx context.Context, kind Kind, id string) (Document, error)
	// Documents lists those of a kind whose id has a prefix, by id. A Limit of 0 gives all.
	Documents(ctx context.Context, kind Kind, prefix string, paging Paging) (Page[Document], error)
	// Change applies all changes or, with ErrConflict, none. It gives the version that the written documents now have.
	Change(ctx context.Context, changes ...Change) (Version, error)
}

// Kind names a collection of documents. The package that owns a collection declares its Kind.
type Kind string

// Version grows with each change and is never used again, even after a deletion.
type Version int64

// What a change can expect instead of a certain version.
const (
	AnyVersion Version = 0
	Absent     Version = -1
)

// Document is a stored value.
type Document struct {
	ID      string
	Value   []byte
	Version Version
	Updated time.Time
}

// Change writes a document, or with a nil Value deletes it.
type Change struct {
	Kind   Kind
	ID     string
	Value  []byte
	Expect Version
}

// CellChanges gives what a commit's conditions did to the documents that are cells.
func CellChanges(cells *engine.Cells) (changes []Change, err error) {
	changed, err := cells.Changed()
	for cell, value := range changed {
		changes = append(changes, Change{Kind: Kind(cell.Kind), ID: cell.ID, Value: value})
	}
	return changes, err
}
