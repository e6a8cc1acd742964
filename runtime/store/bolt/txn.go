package bolt

import (
	"bytes"
	"iter"

	"go.etcd.io/bbolt"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store/codec"
	"pinflow/runtime/store/rules"
)

// txn is one transaction. Its first error sticks and fails it, so the steps
// between need no checks of their own.
type txn struct {
	tx      *bbolt.Tx
	err     error
	buckets [bucketCount]*bbolt.Bucket

	// scratch holds the values written, which bbolt needs until the commit.
	scratch []byte
	// nodes, runs and orders gather counts, to be written once.
	nodes  map[engine.NodeKey]*nodeState
	runs   map[record.ID]int64
	orders map[record.Order]int64
	moves  []move
	// cells are saved once, at the end.
	cells engine.Cells
	// woke gathers the holders in which entries were unparked.
	woke []engine.NodeKey
}

func (t *txn) check(err error) {
	if t.err == nil {
		t.err = err
	}
}

// result prefers the sticking error, from which later ones follow.
func (t *txn) result(err error) error {
	t.check(err)
	return t.err
}

func (t *txn) bucket(id bucketID) *bbolt.Bucket {
	if t.buckets[id] == nil {
		t.buckets[id] = t.tx.Bucket(layout[id].name)
		t.buckets[id].FillPercent = layout[id].fill
	}
	return t.buckets[id]
}

func (t *txn) writer() codec.Writer { return codec.NewWriter(t.scratch) }

// seal finishes a value and keeps the scratch space that it took, if it fitted there.
func (t *txn) seal(w *codec.Writer) []byte {
	value := w.Seal()
	if len(value) <= len(t.scratch) {
		t.scratch = t.scratch[len(value):]
	}
	return value
}

// A large value gets a bucket of its own. Among other keys, it would be
// written again whenever a neighbour changed.
const largeValue = 64 << 10

var largeKey = []byte{0}

func (t *txn) put(b *bbolt.Bucket, key, value []byte) {
	if len(value) < largeValue {
		t.check(b.Put(key, value))
		return
	}
	own, err := b.CreateBucket(key)
	if t.check(err); err == nil {
		t.check(own.Put(largeKey, value))
	}
}

// replace is put for a key that may hold a value of another size.
func (t *txn) replace(b *bbolt.Bucket, key, value []byte) {
	t.delete(b, key)
	t.put(b, key, value)
}

func (t *txn) delete(b *bbolt.Bucket, key []byte) {
	c := b.Cursor()
	if found, value := c.Seek(key); bytes.Equal(found, key) {
		t.deleteAt(c, found, value)
	}
}

// deleteAt deletes what a cursor has just given.
func (t *txn) deleteAt(c *bbolt.Cursor, key, value []byte) {
	if value == nil {
		t.check(c.Bucket().DeleteBucket(key))
	} else {
		t.check(c.Delete())
	}
}

// get gives a key's value, or nil.
func get(b *bbolt.Bucket, key []byte) []byte { return whole(b, key, b.Get(key)) }

// whole gives the value for what a cursor gave, which is nil for a large one.
func whole(b *bbolt.Bucket, key, value []byte) []byte {
	if value == nil {
		if own := b.Bucket(key); own != nil {
			return own.Get(largeKey)
		}
	}
	return value
}

// keys walks the keys with a prefix, starting at from. The bucket must not change meanwhile.
func keys(b *bbolt.Bucket, prefix, from []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		c := b.Cursor()
		for key, value := c.Seek(from); key != nil && bytes.HasPrefix(key, prefix); key, value = c.Next() {
			if !yield(key, value) {
				return
			}
		}
	}
}

const batchRows = rules.BatchRows

// budget is what a batch has used.
type budget struct{ rows, bytes int }

func (b *budget) spend(size int) { b.rows, b.bytes = b.rows+1, b.bytes+size }
func (b *budget) spent() bool    { return b.rows >= batchRows || b.bytes >= rules.BatchBytes }

// firstKeys copies as many of a bucket's keys as a batch has rows left, from a prefix on and while they are wanted.
func (b *budget) firstKeys(bucket *bbolt.Bucket, prefix []byte, wanted func(key []byte) bool) (found [][]byte) {
	for key := range keys(bucket, prefix, prefix) {
		if b.spent() || b.rows+len(found) >= batchRows || wanted != nil && !wanted(key) {
			break
		}
		found = append(found, bytes.Clone(key))
	}
	return found
}
