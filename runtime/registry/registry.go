// Package registry keeps named settings that flows refer to, such as policies,
// in the store and ready for use in memory.
package registry

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pinflow/flows"
	"pinflow/runtime/store"
)

// Item is one setting.
type Item[T any] struct {
	ID      string
	Value   T
	Version store.Version
	Updated time.Time
}

// Registry holds all items of a kind. Reading takes no lock.
type Registry[T any] struct {
	documents store.Documents
	kind      store.Kind
	decode    func([]byte) (T, error)

	// writing is held from a store change until items shows it, so that both see one order.
	writing sync.Mutex
	items   atomic.Pointer[map[string]Item[T]]
}

// Open loads the items of a kind, which is also what errors call one.
func Open[T any](ctx context.Context, documents store.Documents, kind store.Kind, decode func([]byte) (T, error)) (*Registry[T], error) {
	r := &Registry[T]{documents: documents, kind: kind, decode: decode}
	r.items.Store(&map[string]Item[T]{})
	return r, r.Reload(ctx)
}

// Fixed gives a registry with no store behind it, which can only be read.
func Fixed[T any](kind store.Kind, values map[string]T) *Registry[T] {
	r, items := &Registry[T]{kind: kind}, map[string]Item[T]{}
	for id, value := range values {
		items[id] = Item[T]{ID: id, Value: value}
	}
	r.items.Store(&items)
	return r
}

// Reload takes in what was changed in the store in another way. Items that are as they were stay the same values.
func (r *Registry[T]) Reload(ctx context.Context) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	stored, err := r.documents.Documents(ctx, r.kind, "", store.Paging{})
	if err != nil {
		return err
	}
	before, items := *r.items.Load(), make(map[string]Item[T], len(stored.Items))
	for _, document := range stored.Items {
		item := before[document.ID]
		if item.Version != document.Version {
			item = Item[T]{ID: document.ID, Version: document.Version, Updated: document.Updated}
			if item.Value, err = r.decode(document.Value); err != nil {
				return fmt.Errorf("the stored %s %q cannot be read: %w", r.kind, document.ID, err)
			}
		}
		items[item.ID] = item
	}
	r.items.Store(&items)
	return nil
}

// Get gives one item, or store.ErrNotFound.
func (r *Registry[T]) Get(id string) (Item[T], error) {
	item, found := (*r.items.Load())[id]
	if !found {
		return item, fmt.Errorf("%s %q: %w", r.kind, id, store.ErrNotFound)
	}
	return item, nil
}

// Has reports whether an item exists.
func (r *Registry[T]) Has(id string) bool {
	_, found := (*r.items.Load())[id]
	return found
}

// List gives the items by id.
func (r *Registry[T]) List() []Item[T] {
	items := *r.items.Load()
	list := make([]Item[T], 0, len(items))
	for _, id := range slices.Sorted(maps.Keys(items)) {
		list = append(list, items[id])
	}
	return list
}

// CheckID says what is wrong with an item's id.
func CheckID(id string) flows.Problems {
	if flows.ValidID(id) {
		return nil
	}
	return flows.Problems{{Field: "id", Message: fmt.Sprintf("use up to %d lower-case letters, digits, - and _", flows.MaxIDLength)}}
}

// Put stores an item as it is encoded, together with other changes.
func (r *Registry[T]) Put(ctx context.Context, id string, encoded []byte, expect store.Version, with ...store.Change) (item Item[T], err error) {
	if problems := CheckID(id); problems != nil {
		return item, problems
	}
	item = Item[T]{ID: id, Updated: time.Now()}
	if item.Value, err = r.decode(encoded); err != nil {
		return item, err
	}
	err = r.change(ctx, append(with, store.Change{Kind: r.kind, ID: id, Value: encoded, Expect: expect}), func(items map[string]Item[T], version store.Version) {
		item.Version = version
		items[id] = item
	})
	return item, err
}

// Delete removes an item, together with other changes.
func (r *Registry[T]) Delete(ctx context.Context, id string, expect store.Version, with ...store.Change) error {
	if _, err := r.Get(id); err != nil {
		return err
	}
	return r.change(ctx, append(with, store.Change{Kind: r.kind, ID: id, Expect: expect}), func(items map[string]Item[T], _ store.Version) {
		delete(items, id)
	})
}

func (r *Registry[T]) change(ctx context.Context, changes []store.Change, follow func(map[string]Item[T], store.Version)) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	version, err := r.documents.Change(context.WithoutCancel(ctx), changes...)
	if err == nil {
		items := maps.Clone(*r.items.Load())
		follow(items, version)
		r.items.Store(&items)
	}
	return err
}
