package values

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"unicode/utf8"

	"pinflow/runtime/store"
)

// The length is checked apart: a counted repeat of Unicode classes takes milliseconds to compile, at every start.
var setID = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.@-]*$`)

// Sets are named JSON objects: the sets of globals, or the partners.
// Each is stored as it was given, so its order and digits stay.
type Sets struct {
	docs  store.Documents
	kind  store.Kind
	cache cache[map[string]json.RawMessage]
}

func (s *Sets) reload(ctx context.Context) error {
	return s.cache.reload(ctx, s.docs, s.kind, func(doc store.Document) (values map[string]json.RawMessage, err error) {
		if err = json.Unmarshal(doc.Value, &values); err != nil {
			err = fmt.Errorf("the stored %s %q is damaged: %w", s.kind, doc.ID, err)
		}
		return values, err
	})
}

func (s *Sets) value(id, key string) (json.RawMessage, bool) {
	values, _ := s.cache.get(id)
	value, ok := values[key]
	return value, ok
}

// Has reports whether a set exists.
func (s *Sets) Has(id string) bool {
	_, found := s.cache.get(id)
	return found
}

// Get gives one set, whose Value is a JSON object.
func (s *Sets) Get(ctx context.Context, id string) (store.Document, error) {
	doc, err := s.docs.Document(ctx, s.kind, id)
	if err != nil {
		return doc, fmt.Errorf("%s %q: %w", s.kind, id, err)
	}
	return doc, nil
}

// List gives the sets by id.
func (s *Sets) List(ctx context.Context, paging store.Paging) (store.Page[store.Document], error) {
	return s.docs.Documents(ctx, s.kind, "", paging)
}

// Put replaces a set with a JSON object. Running flows see it at once.
func (s *Sets) Put(ctx context.Context, id string, object []byte, expect store.Version) (store.Version, error) {
	if utf8.RuneCountInString(id) > 128 || !setID.MatchString(id) {
		return 0, &InvalidError{"id", "use up to 128 letters, digits and the signs _ . @ -"}
	}
	var values map[string]json.RawMessage
	if json.Unmarshal(object, &values) != nil || values == nil {
		return 0, &InvalidError{"values", "must be a JSON object"}
	}
	s.cache.writing.Lock()
	defer s.cache.writing.Unlock()
	version, err := s.docs.Change(ctx, store.Change{Kind: s.kind, ID: id, Value: object, Expect: expect})
	if err == nil {
		s.cache.items.Store(id, values)
	}
	return version, err
}

// Delete removes a set.
func (s *Sets) Delete(ctx context.Context, id string, expect store.Version) error {
	return s.cache.remove(ctx, s.docs, store.Change{Kind: s.kind, ID: id, Expect: expect})
}
