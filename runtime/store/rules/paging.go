package rules

import (
	"encoding/base64"

	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
)

// Bookmark is what a page's cursor holds.
type Bookmark struct {
	// Last is the last key dealt with; nil before the first page.
	Last []byte
	// Found is how many matches a search had up to there.
	Found int64
}

// Cursor gives the bookmark as the Next of a page of a list.
func (b Bookmark) Cursor(list string) string {
	w := codec.NewWriter(nil)
	w.Text(list)
	w.Bytes(b.Last)
	w.Int(b.Found)
	return base64.RawURLEncoding.EncodeToString(w.Seal())
}

// ReadCursor takes only the cursors that were made for the same list.
func ReadCursor(list, cursor string) (Bookmark, error) {
	if cursor == "" {
		return Bookmark{}, nil
	}
	value, err := base64.RawURLEncoding.DecodeString(cursor)
	r := codec.NewReader(value)
	madeFor, b := r.Text(), Bookmark{Last: r.Bytes(), Found: r.Int()}
	if err != nil || r.Close() != nil || madeFor != list {
		return Bookmark{}, store.ErrBadCursor
	}
	return b, nil
}

// Full reports whether a page with so many items takes no more.
func Full(paging store.Paging, items int) bool { return paging.Limit > 0 && items >= paging.Limit }
