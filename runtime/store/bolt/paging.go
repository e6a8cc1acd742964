package bolt

import (
	"encoding/base64"

	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
)

// bookmark is what a page's cursor holds.
type bookmark struct {
	// last is the last key dealt with; nil before the first page.
	last []byte
	// found is how many matches a search had up to there.
	found int64
}

func (b bookmark) cursor(list string) string {
	w := codec.NewWriter(nil)
	w.Text(list)
	w.Bytes(b.last)
	w.Int(b.found)
	return base64.RawURLEncoding.EncodeToString(w.Seal())
}

// readCursor takes only the cursors that were made for the same list.
func readCursor(list, cursor string) (bookmark, error) {
	if cursor == "" {
		return bookmark{}, nil
	}
	value, err := base64.RawURLEncoding.DecodeString(cursor)
	r := codec.NewReader(value)
	madeFor, b := r.Text(), bookmark{last: r.Bytes(), found: r.Int()}
	if err != nil || r.Close() != nil || madeFor != list {
		return bookmark{}, store.ErrBadCursor
	}
	return b, nil
}

// full reports whether a page with so many items takes no more.
func full(paging store.Paging, items int) bool { return paging.Limit > 0 && items >= paging.Limit }
