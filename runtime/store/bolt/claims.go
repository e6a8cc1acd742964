package bolt

import (
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"pinflow/engine"
	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
)

// maxGaps bounds the memory for entries that arrive behind a track's position.
const maxGaps = 4096

// move is something that a transaction did and that claims must follow.
type move struct {
	kind  moveKind
	track trackID
	at    place
}

type moveKind uint8

const (
	entryAdded moveKind = iota
	entryRemoved
	trackGone
)

// claims is what has been handed out, by track.
type claims struct {
	mu     sync.Mutex
	tracks map[trackID]*trackClaims
}

// trackClaims knows where a track's unclaimed entries are: in gaps, or from
// position on. A claim takes its snapshot with the lock held, and a move is
// followed only once it can be seen, so no claim sees a removed entry as free.
type trackClaims struct {
	mu       sync.Mutex
	claimed  map[place]struct{}
	position place
	// gaps is sorted, and lies before position.
	gaps []place
}

func (c *claims) of(track trackID) *trackClaims {
	c.mu.Lock()
	defer c.mu.Unlock()
	h := c.tracks[track]
	if h == nil {
		if c.tracks == nil {
			c.tracks = map[trackID]*trackClaims{}
		}
		h = &trackClaims{claimed: map[place]struct{}{}}
		c.tracks[track] = h
	}
	return h
}

func (c *claims) forget(track trackID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.tracks, track)
}

func (c *claims) follow(moves []move) {
	for len(moves) > 0 {
		track := moves[0].track
		h := c.of(track)
		h.mu.Lock()
		for ; len(moves) > 0 && moves[0].track == track; moves = moves[1:] {
			switch m := moves[0]; m.kind {
			case entryAdded:
				h.offer(m.at)
			case entryRemoved:
				delete(h.claimed, m.at)
			case trackGone:
				c.forget(track)
			}
		}
		h.mu.Unlock()
	}
}

// offer makes sure that a later claim looks at a place.
func (h *trackClaims) offer(at place) {
	if at.compare(h.position) >= 0 {
		return
	}
	if i, there := slices.BinarySearchFunc(h.gaps, at, place.compare); !there {
		h.gaps = slices.Insert(h.gaps, i, at)
	}
	if len(h.gaps) > maxGaps {
		h.position, h.gaps = h.gaps[0], nil
	}
}

// unclaimed walks a track's unclaimed entries in order.
func (h *trackClaims) unclaimed(n *track) iter.Seq2[place, []byte] {
	return func(yield func(place, []byte) bool) {
		visit := func(at place, value []byte) bool {
			_, claimed := h.claimed[at]
			return claimed || value == nil || yield(at, value)
		}
		for _, at := range h.gaps {
			if !visit(at, n.find(at)) {
				return
			}
		}
		for key, value := range keys(n.entries, nil, h.position[:]) {
			if !visit(place(key), whole(n.entries, key, value)) {
				return
			}
		}
	}
}

// take claims entries that were the first unclaimed ones.
func (h *trackClaims) take(entries []*engine.Entry) {
	if len(entries) == 0 {
		return
	}
	var next place
	for _, e := range entries {
		next = placeOf(e.Due, e.Seq)
		h.claimed[next] = struct{}{}
	}
	next = next.after()
	passed, _ := slices.BinarySearchFunc(h.gaps, next, place.compare)
	h.gaps = slices.Delete(h.gaps, 0, passed)
	if next.compare(h.position) > 0 {
		h.position = next
	}
}

// Claim implements store.Work. It only reads, so it never waits for a sync.
func (s *Store) Claim(ctx context.Context, holder engine.NodeKey, track string, now time.Time, window store.Window) (store.Claimed, error) {
	h := s.claims.of(trackID{holder, track})
	h.mu.Lock()
	defer h.mu.Unlock()
	var claimed store.Claimed
	err := s.read(ctx, func(t *txn) error {
		if n := t.track(holder, track); n.live && n.entries != nil {
			claimed = t.due(n, h, now, window)
		}
		return nil
	})
	if err != nil {
		return store.Claimed{}, err
	}
	h.take(claimed.Entries)
	return claimed, nil
}

func (t *txn) due(n *track, h *trackClaims, now time.Time, window store.Window) (claimed store.Claimed) {
	notDue, size := placeOf(now.Add(time.Nanosecond), 0), 0
	for at, value := range h.unclaimed(n) {
		if at.compare(notDue) >= 0 {
			break
		}
		e := t.entryWithRecord(n, at, value)
		size += len(e.Record.Payload) + len(e.Record.Meta)
		fits := window.Records > 0 && (size <= window.Bytes || len(claimed.Entries) == 0)
		if fits {
			codec.Detach(&e.Record)
			claimed.Entries = append(claimed.Entries, &e)
		}
		if claimed.More = len(claimed.Entries) >= window.Records || size >= window.Bytes; claimed.More {
			break
		}
	}
	if key, _ := n.cursor.Seek(notDue[:]); key != nil && timeOf(key).Before(engine.Parked) {
		claimed.NextDue = timeOf(key)
	}
	return claimed
}

// Release implements store.Work. It needs no disk, so it works when ctx has ended too.
func (s *Store) Release(_ context.Context, entries []*engine.Entry) error {
	for _, e := range entries {
		h, at := s.claims.of(trackID{e.Holder, e.Track}), placeOf(e.Due, e.Seq)
		h.mu.Lock()
		if _, claimed := h.claimed[at]; claimed {
			delete(h.claimed, at)
			h.offer(at)
		}
		h.mu.Unlock()
	}
	return nil
}
