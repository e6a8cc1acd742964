package deploy

import (
	"context"
	"time"

	"pinflow/engine/record"
)

// Tracks are the tracks of all deployed holders of one type, taken together by name.
type Tracks struct {
	*Deployer
	NodeType string
}

func (t Tracks) holders(yield func(*node) bool) {
	for _, f := range t.all() {
		if rev := f.current.Load(); rev != nil {
			for _, n := range rev.nodes {
				if n.nodeType == t.NodeType && !yield(n) {
					return
				}
			}
		}
	}
}

// Count gives the number of entries in each track that has any.
func (t Tracks) Count(ctx context.Context) (map[string]int64, error) {
	all := map[string]int64{}
	for n := range t.holders {
		waiting, err := t.store.Tracks(ctx, n.state.Key)
		if err != nil {
			return nil, err
		}
		for track, count := range waiting {
			all[track] += count
		}
	}
	return all, nil
}

// PurgeTrack removes a track's entries.
func (t Tracks) PurgeTrack(ctx context.Context, track string) error {
	for n := range t.holders {
		if _, err := n.purge(ctx, track); err != nil {
			return err
		}
	}
	return nil
}

// RunTrackNow makes a track's entries due at once.
func (t Tracks) RunTrackNow(ctx context.Context, track string) error {
	for n := range t.holders {
		release := n.workers.Hold()
		_ = t.committer.Flush() // if commits fail, so does the next call
		_, err := t.store.Hasten(ctx, n.state.Key, record.ID{}, time.Now(), track)
		if release(); err != nil {
			return err
		}
	}
	return nil
}
