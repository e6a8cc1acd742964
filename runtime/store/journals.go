package store

import (
	"context"

	"pinflow/engine"
)

// Journals are named lists of what happened. Units add their lines, and Prune removes those that have expired.
type Journals interface {
	// Lines lists a journal, newest first. It leaves out when they expire.
	Lines(ctx context.Context, journal string, paging Paging) (Page[engine.Line], error)
}
