package values

import (
	"context"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pinflow/engine/jsonedit"
	"pinflow/flows"
	"pinflow/runtime/store"
)

// Cleaned is a flow file whose typed credentials were replaced by references.
type Cleaned struct {
	// File has the lines of the original.
	File  []byte
	typed map[string]secret
}

// Clean takes the typed credentials out of a flow file, which flows.Read must have accepted.
// It stores nothing: the references work once Keep is called.
func (v *Values) Clean(file []byte, types []flows.NodeType) Cleaned {
	file, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), file) // as flows.Read did
	cleaned := Cleaned{typed: map[string]secret{}}
	copied := 0
	for _, n := range nodesIn(file, types) {
		binding := n.binding()
		for _, s := range n.settings {
			text, found := s.text(), credentialsIn(s.text(), s.secret)
			if len(found) == 0 {
				continue
			}
			var replaced strings.Builder
			end := 0
			for _, credential := range found {
				typed := secret{value: credential.value, binding: binding}
				name := v.sealer.name(typed)
				cleaned.typed[name] = typed
				replaced.WriteString(text[end:credential.start] + "{{ secrets." + name + " }}")
				end = credential.end
			}
			cleaned.File = append(cleaned.File, file[copied:s.value.Index]...)
			cleaned.File = jsonedit.AppendString(cleaned.File, replaced.String()+text[end:])
			copied = s.value.Index + len(s.value.Raw)
		}
	}
	cleaned.File = append(cleaned.File, file[copied:]...)
	return cleaned
}

// Keep stores a cleaned file's secrets, in one store change with others, whose version it gives.
func (v *Values) Keep(ctx context.Context, cleaned Cleaned, with ...store.Change) (store.Version, error) {
	v.secrets.writing.Lock()
	defer v.secrets.writing.Unlock()
	var changes []store.Change
	for name, typed := range cleaned.typed {
		// It is about to be named, so no sweep may take it first.
		changes = append(changes, store.Change{Kind: unnamedKind, ID: name})
		if stored, _ := v.secrets.get(name); stored != typed {
			changes = append(changes, store.Change{Kind: secretKind, ID: name, Value: v.sealer.seal(name, typed)})
		}
	}
	if changes = append(changes, with...); len(changes) == 0 {
		return 0, nil
	}
	version, err := v.docs.Change(ctx, changes...)
	if err != nil {
		return 0, err
	}
	for name, typed := range cleaned.typed {
		v.secrets.items.Store(name, typed)
	}
	return version, nil
}
