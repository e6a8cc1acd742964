// Package values owns what expressions read besides the record: globals,
// partners and secrets. It also finds the credentials that are typed into a
// flow and turns them into secrets. Everything is cached, and read without locks.
package values

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"pinflow/runtime/store"
)

// Values holds the globals, partners and secrets of one store.
type Values struct {
	Globals, Partners *Sets

	docs      store.Documents
	sealer    *sealer
	lookupEnv func(string) (string, bool)
	secrets   cache[secret]
}

// InvalidError refuses a name or value, and says what would do.
type InvalidError struct{ Field, Message string }

func (e *InvalidError) Error() string { return e.Field + ": " + e.Message }

// Open loads all values. It fails, changing nothing, if the key does not open the stored secrets.
// A nil lookupEnv is an empty environment.
func Open(ctx context.Context, docs store.Documents, key []byte, lookupEnv func(string) (string, bool)) (*Values, error) {
	if lookupEnv == nil {
		lookupEnv = func(string) (string, bool) { return "", false }
	}
	v := &Values{docs: docs, lookupEnv: lookupEnv, Globals: &Sets{docs: docs, kind: globalKind}, Partners: &Sets{docs: docs, kind: partnerKind}}
	var err error
	if v.sealer, err = newSealer(key); err != nil {
		return nil, err
	}
	if err := errors.Join(v.Globals.reload(ctx), v.Partners.reload(ctx), v.loadSecrets(ctx, v.skipsLocked())); err != nil {
		return nil, err
	}
	return v, nil
}

// Global gives globals.SET.KEY.
func (v *Values) Global(set, key string) (json.RawMessage, bool) { return v.Globals.value(set, key) }

// Partner gives one value of a partner.
func (v *Values) Partner(id, key string) (json.RawMessage, bool) { return v.Partners.value(id, key) }

// cache mirrors the documents of one kind.
type cache[T any] struct {
	// writing is held from a store change until the cache shows it, so that both see one order.
	writing sync.Mutex
	items   sync.Map
}

func (c *cache[T]) get(id string) (T, bool) {
	stored, _ := c.items.Load(id)
	item, ok := stored.(T)
	return item, ok
}

// remove deletes a document from the store and the cache.
func (c *cache[T]) remove(ctx context.Context, docs store.Documents, change store.Change) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, ok := c.get(change.ID); !ok {
		return fmt.Errorf("%s %q: %w", change.Kind, change.ID, store.ErrNotFound)
	}
	if _, err := docs.Change(ctx, change); err != nil {
		return err
	}
	c.items.Delete(change.ID)
	return nil
}
