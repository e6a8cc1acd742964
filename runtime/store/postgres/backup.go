package postgres

import (
	"context"
	"io"

	"pinflow/runtime/store"
)

// Backup implements store.Store. The database has its own tools for that.
func (*Store) Backup(context.Context, io.Writer) error { return store.ErrUsePgDump }
