package values

import (
	"context"
	"regexp"
	"time"

	"pinflow/runtime/store"
)

const (
	// unnamedKind has a document for each typed secret that nothing names, dated when that was noticed.
	unnamedKind store.Kind = "unnamed-secret"
	// keepUnnamed leaves time for an editor's undo, which can name a secret again.
	keepUnnamed = 7 * 24 * time.Hour
)

var typedName = regexp.MustCompile(typedPrefix + `[0-9a-f]+`)

// Sweep deletes the typed secrets that nothing has named for a week. eachFile
// must show every stored file that can name one; no draft is saved meanwhile.
func (v *Values) Sweep(ctx context.Context, eachFile func(show func(file []byte)) error) error {
	v.secrets.writing.Lock()
	defer v.secrets.writing.Unlock()
	unnamed, err := v.unnamed(eachFile)
	if err != nil {
		return err
	}
	noticed, err := v.docs.Documents(ctx, unnamedKind, "", store.Paging{})
	if err != nil {
		return err
	}
	var changes []store.Change
	var expired []string
	for _, notice := range noticed.Items {
		forget := store.Change{Kind: unnamedKind, ID: notice.ID}
		if !unnamed[notice.ID] {
			changes = append(changes, forget)
		} else if time.Since(notice.Updated) >= keepUnnamed {
			changes, expired = append(changes, forget, store.Change{Kind: secretKind, ID: notice.ID}), append(expired, notice.ID)
		}
		delete(unnamed, notice.ID)
	}
	for name := range unnamed {
		changes = append(changes, store.Change{Kind: unnamedKind, ID: name, Value: []byte{1}})
	}
	if len(changes) == 0 {
		return nil
	}
	if _, err := v.docs.Change(ctx, changes...); err != nil {
		return err
	}
	for _, name := range expired {
		v.secrets.items.Delete(name)
	}
	return nil
}

func (v *Values) unnamed(eachFile func(show func(file []byte)) error) (map[string]bool, error) {
	names := map[string]bool{}
	for name, stored := range v.secrets.items.Range {
		if stored.(secret).typed() {
			names[name.(string)] = true
		}
	}
	if len(names) == 0 {
		return names, nil
	}
	err := eachFile(func(file []byte) {
		for _, name := range typedName.FindAll(file, -1) {
			delete(names, string(name))
		}
	})
	return names, err
}
