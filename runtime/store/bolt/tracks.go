package bolt

import (
	"bytes"
	"context"

	"go.etcd.io/bbolt"

	"pinflow/engine"
)

// trackID names one line of a holder's entries.
type trackID struct {
	holder engine.NodeKey
	name   string
}

// track is a line of entries as one transaction sees it. Its counts are its holder's.
type track struct {
	*nodeState
	name string
	// entries is nil until the track first holds one. Its sequence is their number.
	entries *bbolt.Bucket
	cursor  *bbolt.Cursor
}

func (k *track) id() trackID { return trackID{k.key, k.name} }

func (t *txn) track(holder engine.NodeKey, name string) *track {
	n := t.node(holder)
	k := n.tracks[name]
	if k == nil {
		k = &track{nodeState: n, name: name}
		k.setEntries(t.tx.Bucket(entriesName(k.id())))
		if n.tracks == nil {
			n.tracks = map[string]*track{}
		}
		n.tracks[name] = k
	}
	return k
}

// tracksOf gives those of a holder that have a bucket, by name.
func (t *txn) tracksOf(holder engine.NodeKey) (tracks []*track) {
	prefix, c := entriesName(trackID{holder: holder}), t.tx.Cursor()
	for name, _ := c.Seek(prefix); bytes.HasPrefix(name, prefix); name, _ = c.Next() {
		tracks = append(tracks, t.track(holder, string(name[len(prefix):])))
	}
	return tracks
}

func (k *track) setEntries(b *bbolt.Bucket) {
	if b != nil {
		b.FillPercent = fillAscending
		k.entries, k.cursor = b, b.Cursor()
	}
}

// seek moves the track's cursor to an entry, and gives what the cursor does.
func (k *track) seek(at place) (key, value []byte) {
	if k.entries != nil {
		if key, value := k.cursor.Seek(at[:]); bytes.Equal(key, at[:]) {
			return key, value
		}
	}
	return nil, nil
}

// find gives the value of an entry, or nil.
func (k *track) find(at place) []byte {
	key, value := k.seek(at)
	if key == nil {
		return nil
	}
	return whole(k.entries, key, value)
}

// Tracks implements store.Work.
func (s *Store) Tracks(ctx context.Context, holder engine.NodeKey) (waiting map[string]int64, err error) {
	err = s.read(ctx, func(t *txn) error {
		waiting = map[string]int64{}
		for _, k := range t.tracksOf(holder) {
			if count := k.entries.Sequence(); count > 0 && k.live {
				waiting[k.name] = int64(count)
			}
		}
		return nil
	})
	return waiting, err
}
