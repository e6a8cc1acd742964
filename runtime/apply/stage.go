package apply

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"pinflow/engine"
	"pinflow/runtime/store"
)

// stage shows a store's documents as they would be after some changes, and keeps those changes to itself.
// So the settings' own code checks and saves each file. It is for one goroutine, and lists without paging.
type stage struct {
	// Store is nil, so that no other call can reach the real one.
	store.Store
	real store.Documents
	// stored are the kinds that were read, and staged are the changes to them.
	stored map[store.Kind]map[string]store.Document
	staged map[store.Kind]map[string]edit
	// version counts down from Absent, to differ from all that are real.
	version store.Version
	// units clear away what the changes leave unused.
	units []*engine.Unit
}

type edit struct {
	store.Document
	// blind says that it deletes whatever there is, as with a counter that keeps changing.
	blind bool
}

func newStage(under store.Documents) *stage {
	return &stage{real: under, version: store.Absent, stored: map[store.Kind]map[string]store.Document{}, staged: map[store.Kind]map[string]edit{}}
}

func (s *stage) load(ctx context.Context, kind store.Kind) error {
	if s.stored[kind] != nil {
		return nil
	}
	page, err := s.real.Documents(ctx, kind, "", store.Paging{})
	if err != nil {
		return err
	}
	s.stored[kind], s.staged[kind] = map[string]store.Document{}, map[string]edit{}
	for _, document := range page.Items {
		s.stored[kind][document.ID] = document
	}
	return nil
}

func (s *stage) Document(ctx context.Context, kind store.Kind, id string) (store.Document, error) {
	if err := s.load(ctx, kind); err != nil {
		return store.Document{}, err
	}
	document := s.stored[kind][id]
	if edited, ok := s.staged[kind][id]; ok {
		document = edited.Document
	}
	if document.Value == nil {
		return store.Document{}, store.ErrNotFound
	}
	return document, nil
}

func (s *stage) Documents(ctx context.Context, kind store.Kind, prefix string, _ store.Paging) (page store.Page[store.Document], err error) {
	if err := s.load(ctx, kind); err != nil {
		return page, err
	}
	ids := slices.AppendSeq(slices.Collect(maps.Keys(s.stored[kind])), maps.Keys(s.staged[kind]))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if document, err := s.Document(ctx, kind, id); err == nil && strings.HasPrefix(id, prefix) {
			page.Items = append(page.Items, document)
			page.Total++
		}
	}
	return page, nil
}

func (s *stage) Change(ctx context.Context, changes ...store.Change) (store.Version, error) {
	s.version--
	for _, change := range changes {
		if err := s.load(ctx, change.Kind); err != nil {
			return 0, err
		}
		document := store.Document{ID: change.ID, Value: change.Value, Version: s.version, Updated: time.Now()}
		s.staged[change.Kind][change.ID] = edit{document, change.Value == nil && change.Expect == store.AnyVersion}
	}
	return s.version, nil
}

func (s *stage) Commit(_ context.Context, units []*engine.Unit) (waiting map[engine.NodeKey]int64, err error) {
	s.units = append(s.units, units...)
	return nil, nil
}

// changes gives what makes the store like the stage, unless someone else has changed the same documents meanwhile.
func (s *stage) changes() (changes []store.Change) {
	for _, kind := range slices.Sorted(maps.Keys(s.staged)) {
		for _, id := range slices.Sorted(maps.Keys(s.staged[kind])) {
			edited := s.staged[kind][id]
			change := store.Change{Kind: kind, ID: id, Value: edited.Value}
			switch stored, found := s.stored[kind][id]; {
			case edited.blind:
			case bytes.Equal(stored.Value, edited.Value):
				continue
			case found:
				change.Expect = stored.Version
			default:
				change.Expect = store.Absent
			}
			changes = append(changes, change)
		}
	}
	return changes
}
