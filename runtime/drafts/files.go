package drafts

import (
	"context"

	"pinflow/runtime/store"
)

// Files gives the drafts' files by id. Unlike List it checks none, so it is cheap enough to poll.
func (d *Drafts) Files(ctx context.Context, paging store.Paging) (store.Page[store.Document], error) {
	return d.docs.Documents(ctx, kind, "", paging)
}
