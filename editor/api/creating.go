package api

import (
	"errors"
	"net/http"

	"pinflow/runtime/store"
)

// Creating is the headers of a PUT that may be asked only to create.
type Creating struct {
	Precondition
	IfNoneMatch string `header:"If-None-Match" enum:"*" doc:"Refuses to replace what exists."`
}

func (c Creating) expect(current store.Version, lookup error) (store.Version, error) {
	switch {
	case c.IfNoneMatch != "" && lookup == nil:
		return 0, failure(http.StatusPreconditionFailed, "one with this name exists already")
	case c.IfNoneMatch != "" && c.IfMatch == "" && errors.Is(lookup, store.ErrNotFound):
		return store.Absent, nil
	}
	return c.Precondition.expect(current, lookup)
}
