// Package drafts owns the saved, editable version of each flow. A draft is
// stored in canonical form, may have problems, and never holds a credential.
package drafts

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/runtime/store"
	"pinflow/runtime/values"
)

const kind store.Kind = "draft"

// Drafts are the drafts of one store.
type Drafts struct {
	docs      store.Documents
	catalogue *engine.Catalogue
	values    *values.Values
	exists    func(kind, id string) bool
}

// Draft is a saved flow.
type Draft struct {
	Flow *flows.Flow
	// File is the canonical file.
	File    []byte
	Version store.Version
	Updated time.Time
	// Problems have the lines of the file that was given to Save or Import, and otherwise those of File.
	Problems flows.Problems
	// Cleaned is the file that was given to Save, with references in place of its credentials. It is nil if that changed nothing.
	Cleaned []byte
}

// New gives the drafts in a store. exists says whether what a flow refers to is there.
func New(docs store.Documents, c *engine.Catalogue, v *values.Values, exists func(kind, id string) bool) *Drafts {
	return &Drafts{docs: docs, catalogue: c, values: v, exists: exists}
}

// FileName is what problems call a flow that came from no file.
func FileName(id string) string { return id + ".json" }

// Stored gives a draft's file and version without checking it, or store.ErrNotFound.
func (d *Drafts) Stored(ctx context.Context, id string) (store.Document, error) {
	doc, err := d.docs.Document(ctx, kind, id)
	if err != nil {
		return doc, fmt.Errorf("flow %q: %w", id, err)
	}
	return doc, nil
}

// Get gives a draft with the problems that it has now, or store.ErrNotFound.
func (d *Drafts) Get(ctx context.Context, id string) (Draft, error) {
	doc, err := d.Stored(ctx, id)
	if err != nil {
		return Draft{}, err
	}
	return d.load(doc), nil
}

// List gives the drafts by id.
func (d *Drafts) List(ctx context.Context, paging store.Paging) (store.Page[Draft], error) {
	docs, err := d.docs.Documents(ctx, kind, "", paging)
	page := store.Page[Draft]{Total: docs.Total, Next: docs.Next}
	for _, doc := range docs.Items {
		page.Items = append(page.Items, d.load(doc))
	}
	return page, err
}

func (d *Drafts) load(doc store.Document) Draft {
	flow, problems := d.read(FileName(doc.ID), values.Cleaned{File: doc.Value})
	if flow == nil { // one unreadable draft must not take the list with it
		flow = &flows.Flow{ID: doc.ID}
	}
	return Draft{Flow: flow, File: doc.Value, Version: doc.Version, Updated: doc.Updated, Problems: problems}
}

func (d *Drafts) read(file string, cleaned values.Cleaned) (*flows.Flow, flows.Problems) {
	flow, problems := d.catalogue.Read(file, cleaned.File)
	if flow == nil {
		return nil, problems
	}
	missing := flows.Unresolved(flow.References(d.catalogue.Types()), d.exists)
	return flow, slices.Concat(problems, d.values.CheckCleaned(flow, d.catalogue.Types(), cleaned), flow.Locate(missing))
}

// Candidate is a file that was read and cleaned of credentials, but not saved.
type Candidate struct {
	Flow     *flows.Flow
	Problems flows.Problems
	Cleaned  values.Cleaned
}

// Prepare reads a file and changes nothing. The error is flows.Problems, for a
// file that cannot be a draft: it is no JSON object, or has no valid id.
func (d *Drafts) Prepare(file string, data []byte) (Candidate, error) {
	// Only a file within the limits on size and nesting is searched for credentials.
	if flow, problems := d.catalogue.Read(file, data); flow == nil {
		return Candidate{}, problems
	}
	c := Candidate{Cleaned: d.values.Clean(data, d.catalogue.Types())}
	c.Flow, c.Problems = d.read(file, c.Cleaned)
	if c.Flow == nil || !flows.ValidID(c.Flow.ID) {
		return Candidate{}, c.Problems
	}
	return c, nil
}

// Put saves a candidate, its secrets and further documents in one store change.
func (d *Drafts) Put(ctx context.Context, c Candidate, expect store.Version, with ...store.Change) (Draft, error) {
	canonical := flows.Format(c.Flow)
	change := store.Change{Kind: kind, ID: c.Flow.ID, Value: canonical, Expect: expect}
	version, err := d.values.Keep(ctx, c.Cleaned, append([]store.Change{change}, with...)...)
	if err != nil {
		return Draft{}, fmt.Errorf("flow %q: %w", c.Flow.ID, err)
	}
	return Draft{Flow: c.Flow, File: canonical, Version: version, Updated: time.Now(), Problems: c.Problems}, nil
}

// Save makes a file the draft of that id, even if it has problems.
// The error is flows.Problems, or wraps store.ErrConflict.
func (d *Drafts) Save(ctx context.Context, file, id string, data []byte, expect store.Version) (Draft, error) {
	c, err := d.Prepare(file, data)
	if err != nil {
		return Draft{}, err
	}
	if c.Flow.ID != id {
		message := fmt.Sprintf("the flow's id is %q, so it cannot be saved as %q", c.Flow.ID, id)
		return Draft{}, append(flows.Problems{{File: file, Field: "id", Message: message}}, c.Problems...)
	}
	draft, err := d.Put(ctx, c, expect)
	if err == nil && !bytes.Equal(c.Cleaned.File, data) {
		draft.Cleaned = c.Cleaned.File
	}
	return draft, err
}

// Import makes a file a new draft, under a new id if its own is taken.
func (d *Drafts) Import(ctx context.Context, data []byte) (Draft, error) {
	c, err := d.Prepare("import.json", data)
	if err != nil {
		return Draft{}, err
	}
	original := c.Flow.ID
	for number := 2; ; number++ {
		if _, err := d.Stored(ctx, c.Flow.ID); err != nil {
			// The store decides who gets an id that looks free.
			if draft, err := d.Put(ctx, c, store.Absent); !errors.Is(err, store.ErrConflict) {
				return draft, err
			}
		}
		c.Flow.ID = numbered(original, number)
	}
}

// numbered gives "orders-2" for "orders", and shortens an id that would grow too long.
func numbered(id string, number int) string {
	suffix := "-" + strconv.Itoa(number)
	for len(id) > 1 && !flows.ValidID(id+suffix) {
		id = strings.TrimRight(id[:len(id)-1], "-_")
	}
	return id + suffix
}

// Deletion is the store change that deletes a draft.
func (d *Drafts) Deletion(id string, expect store.Version) store.Change {
	return store.Change{Kind: kind, ID: id, Expect: expect}
}
