package api

import (
	"errors"
	"net/http"
	"strconv"
	"strings"

	"pinflow/runtime/store"
)

func etag(version store.Version) string { return `"` + strconv.FormatInt(int64(version), 10) + `"` }

// Precondition is the header of every call that changes a document.
type Precondition struct {
	IfMatch string `header:"If-Match" doc:"The ETag that the document must still have, or * for any."`
}

// expect checks the header against the outcome of looking a document up, and gives
// the version that a change must then find, so that no other change slips in between.
func (p Precondition) expect(current store.Version, lookup error) (store.Version, error) {
	if lookup != nil && !errors.Is(lookup, store.ErrNotFound) {
		return 0, lookup
	}
	if p.IfMatch == "" {
		return store.AnyVersion, nil
	}
	if lookup != nil {
		return 0, failure(http.StatusPreconditionFailed, "it does not exist; leave out If-Match to create it")
	}
	for tag := range strings.SplitSeq(p.IfMatch, ",") {
		// A proxy that compresses makes tags weak, and a shell eats their quotes.
		tag = strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`)
		if tag == "*" || `"`+tag+`"` == etag(current) {
			return current, nil
		}
	}
	return 0, failure(http.StatusPreconditionFailed, "it was changed since it was read; read it again")
}

// require is expect for a document that may be changed only with the header.
func (p Precondition) require(current store.Version, lookup error) (store.Version, error) {
	switch {
	case p.IfMatch == "" && lookup == nil:
		return 0, failure(http.StatusPreconditionRequired, "it exists; send If-Match with its ETag")
	case p.IfMatch == "" && errors.Is(lookup, store.ErrNotFound):
		return store.Absent, nil
	}
	return p.expect(current, lookup)
}

// tagged is a document with its ETag.
type tagged[T any] struct {
	ETag string `header:"ETag"`
	Body T
}

// written answers a PUT.
type written[T any] struct {
	Status int
	ETag   string `header:"ETag"`
	Body   T
}

func wrote[T any](created bool, version store.Version, body T) *written[T] {
	status := http.StatusOK
	if created {
		status = http.StatusCreated
	}
	return &written[T]{Status: status, ETag: etag(version), Body: body}
}
