package values

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"pinflow/runtime/store"
)

const (
	globalKind  store.Kind = "global"
	partnerKind store.Kind = "partner"
	keyKind     store.Kind = "key-check"
)

// Kinds are those of the documents that Reload reads.
var Kinds = []store.Kind{globalKind, partnerKind, secretKind}

// Reload takes in what was changed in the store in another way. A secret that the key does not open is locked.
func (v *Values) Reload(ctx context.Context) error {
	return errors.Join(v.Globals.reload(ctx), v.Partners.reload(ctx), v.loadSecrets(ctx, true))
}

// reload makes the cache what the store has of a kind.
func (c *cache[T]) reload(ctx context.Context, docs store.Documents, kind store.Kind, decode func(store.Document) (T, error)) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	page, err := docs.Documents(ctx, kind, "", store.Paging{})
	if err != nil {
		return err
	}
	stored := make(map[any]bool, len(page.Items))
	for _, doc := range page.Items {
		item, err := decode(doc)
		if err != nil {
			return err
		}
		c.items.Store(doc.ID, item)
		stored[doc.ID] = true
	}
	for id := range c.items.Range {
		if !stored[id] {
			c.items.Delete(id)
		}
	}
	return nil
}

func (v *Values) skipsLocked() bool {
	setting, _ := v.lookupEnv(skipLocked)
	skip, _ := strconv.ParseBool(setting)
	return skip
}

// AgreeOnKey makes sure that all processes on a store have one key, before any stores a secret that the others could not open.
func (v *Values) AgreeOnKey(ctx context.Context) error {
	const id = "key"
	own := store.Change{Kind: keyKind, ID: id, Value: v.sealer.seal(id, secret{value: id}), Expect: store.Absent}
	if v.skipsLocked() {
		own.Expect = store.AnyVersion
	}
	if _, err := v.docs.Change(ctx, own); !errors.Is(err, store.ErrConflict) {
		return err
	}
	first, err := v.docs.Document(ctx, keyKind, id)
	if err != nil {
		return err
	}
	if _, err := v.sealer.open(id, first.Value); err != nil {
		return fmt.Errorf("the store is used with another secret key: give each process the same PINFLOW_SECRET_KEY or %s file; "+
			"if that key is lost, start once with %s=true", KeyFile, skipLocked)
	}
	return nil
}
