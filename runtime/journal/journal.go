// Package journal writes values into the store's journals as JSON, and reads them back.
package journal

import (
	"context"
	"encoding/json"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// Lines gives a value's line in each of the journals. The value must be one that always encodes.
func Lines(id record.ID, value any, expires time.Time, journals ...string) []engine.Line {
	encoded, _ := json.Marshal(value)
	lines := make([]engine.Line, len(journals))
	for i, journal := range journals {
		lines[i] = engine.Line{Journal: journal, ID: id, Value: encoded, Expires: expires}
	}
	return lines
}

// Read lists a journal, newest first.
func Read[T any](ctx context.Context, from store.Journals, journal string, paging store.Paging) (store.Page[T], error) {
	lines, err := from.Lines(ctx, journal, paging)
	page := store.Page[T]{Items: make([]T, len(lines.Items)), Total: lines.Total, Next: lines.Next}
	for i := 0; i < len(lines.Items) && err == nil; i++ {
		err = json.Unmarshal(lines.Items[i].Value, &page.Items[i])
	}
	return page, err
}
