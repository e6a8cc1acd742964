package deploy

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"pinflow/engine"
)

// stoppedTracks counts a holder's entries in tracks that may not run. They take up none of its MaxSize, or they would stop the other tracks.
type stoppedTracks struct {
	entries atomic.Int64

	counting sync.Mutex
	// until is when to count again: in some stores that takes long, and it must stay a small part of the work.
	until  time.Time
	waking atomic.Bool
}

// roomBesideStopped is asked only of a holder that seems full.
func (n *node) roomBesideStopped(p *plan) bool {
	tracked, ok := p.built.(engine.Tracked)
	if !ok {
		return false
	}
	s := &n.stopped
	room := func() bool { return n.level()-s.entries.Load() < p.holding.MaxSize }
	if !room() {
		s.counting.Lock()
	} else if !s.counting.TryLock() {
		return true
	}
	defer s.counting.Unlock()
	started := time.Now()
	if started.Before(s.until) {
		if room() {
			return true
		}
		// The count may be out of date, and no commit need come to have those who wait ask again.
		if !s.waking.Swap(true) {
			time.AfterFunc(max(s.until.Sub(started), time.Second), func() {
				s.waking.Store(false)
				n.flow.committer.Notify()
			})
		}
		return false
	}
	waiting, err := n.flow.store.Tracks(context.Background(), n.state.Key)
	if err == nil {
		var entries int64
		for track, count := range waiting {
			if !tracked.Runs(track) {
				entries += count
			}
		}
		s.entries.Store(entries)
	}
	s.until = time.Now().Add(10 * time.Since(started))
	return room()
}
