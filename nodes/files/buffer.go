package files

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pinflow/engine/record"
	"pinflow/nodes/formats"
)

const (
	// earlySyncBytes are synced in the background, so that the disk works while hops do.
	earlySyncBytes = 1 << 20
	// maxHeldBytes bounds the unsynced rows of all files together; past it, hops wait for the disk.
	maxHeldBytes = 16 << 20
	// maxWriters bounds the files that are being appended to.
	maxWriters = 1024
)

var errRetired = errors.New("the buffer was retired")

// buffer keeps rows until they are stored for good. A failed fsync may drop
// what was written, so only rows that are still in memory can be tried again.
type buffer struct {
	// store makes a batch last, and says how much of it need not be stored again.
	store func(batch []byte) (int, error)
	// eager rows are stored after this long, whether or not anyone asks.
	eager time.Duration
	held  *atomic.Int64

	// storing is taken before mu.
	storing sync.Mutex
	spare   []byte

	mu        sync.Mutex
	pending   []byte
	scheduled bool
	failed    bool
	retired   bool
}

// add refuses a row while the earlier ones cannot be stored, so that it fails where a Retry sees it.
func (b *buffer) add(frame *formats.Frame, row []byte) error {
	b.mu.Lock()
	if b.failed {
		b.mu.Unlock()
		if err := b.Sync(); err != nil {
			return err
		}
		b.mu.Lock()
	}
	defer b.mu.Unlock()
	if b.retired {
		return errRetired
	}
	before := len(b.pending)
	b.pending = frame.Append(b.pending, row)
	b.held.Add(int64(len(b.pending) - before))
	if !b.scheduled && (b.eager > 0 || len(b.pending) >= earlySyncBytes) {
		b.scheduled = true
		// A failure keeps the rows, and shows at the next add or Sync.
		time.AfterFunc(b.eager, func() { _ = b.Sync() })
	}
	return nil
}

// Sync stores all rows added so far.
func (b *buffer) Sync() error {
	b.storing.Lock()
	defer b.storing.Unlock()
	return b.flush()
}

func (b *buffer) flush() error {
	b.mu.Lock()
	batch := b.pending
	if len(batch) == 0 {
		b.scheduled = false
		b.mu.Unlock()
		return nil
	}
	b.pending, b.spare, b.scheduled = b.spare, nil, false
	b.mu.Unlock()

	stored, err := b.store(batch)
	b.held.Add(int64(-stored))

	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failed = err != nil; b.failed {
		b.pending = append(batch[stored:], b.pending...)
	} else if len(b.pending) > 0 {
		// Only a busy file keeps a second array, and an idle one keeps none.
		b.spare = batch[:0]
	} else {
		b.pending = nil
	}
	return err
}

func (b *buffer) setRetired(retired bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.retired = retired
}

// writers gives all nodes that append to one file the same appender.
type writers struct {
	held atomic.Int64

	mu     sync.RWMutex
	byName map[string]*appender
}

// add buffers a record for a file, and gives what is to be synced.
func (w *writers) add(to destination, r *record.Record) (*appender, error) {
	a, err := w.addOnce(to, r)
	if errors.Is(err, formats.ErrNoColumn) && w.retire(to.name) == nil {
		// The file may have been given the column, or been moved away, since its header was read.
		return w.addOnce(to, r)
	}
	return a, err
}

func (w *writers) addOnce(to destination, r *record.Record) (*appender, error) {
	if w.held.Load() > maxHeldBytes {
		// A file that fails takes no more rows, and must not fail those of other files.
		for _, a := range w.all() {
			_ = a.Sync()
		}
	}
	for {
		w.mu.RLock()
		a := w.byName[to.name]
		w.mu.RUnlock()
		if a == nil || a.format.Key != to.format.Key {
			var err error
			if a, err = w.open(to); err != nil {
				return nil, err
			}
		}
		if err := a.take(r); !errors.Is(err, errRetired) {
			return a, err
		}
	}
}

func (w *writers) all() []*appender {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return slices.Collect(maps.Values(w.byName))
}

func (w *writers) open(to destination) (*appender, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if a := w.byName[to.name]; a != nil && a.format.Key == to.format.Key {
		return a, nil
	}
	if err := w.retireLocked(to.name); err != nil {
		return nil, err
	}
	if len(w.byName) >= maxWriters {
		if err := w.retireAllLocked(); len(w.byName) >= maxWriters {
			return nil, err
		}
	}
	a, err := newAppender(to, &w.held)
	if err != nil {
		return nil, err
	}
	if w.byName == nil {
		w.byName = map[string]*appender{}
	}
	w.byName[to.name] = a
	return a, nil
}

// retire stores a file's rows and lets go of it. The next row takes it up again.
func (w *writers) retire(name string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.retireLocked(name)
}

func (w *writers) retireAll() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.retireAllLocked()
}

func (w *writers) retireAllLocked() (err error) {
	for name := range w.byName {
		err = errors.Join(err, w.retireLocked(name))
	}
	return err
}

func (w *writers) retireLocked(name string) error {
	a := w.byName[name]
	if a == nil {
		return nil
	}
	a.storing.Lock()
	defer a.storing.Unlock()
	a.setRetired(true)
	if err := a.flush(); err != nil {
		a.setRetired(false)
		return err
	}
	a.dropNote()
	delete(w.byName, name)
	return nil
}
