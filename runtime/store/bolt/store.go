// Package bolt keeps a store in one bbolt file. It owns that file's layout,
// and which entries are claimed, which only this process knows.
package bolt

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"

	"go.etcd.io/bbolt"

	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
)

// Why a data folder cannot be used. The errors that wrap these name the file.
var (
	ErrInUse    = errors.New("in use by another Pinflow")
	ErrDamaged  = errors.New("damaged, or not a Pinflow data file")
	ErrNewer    = errors.New("written by a newer Pinflow")
	ErrDiskFull = errors.New("the disk is full")
)

const (
	// longFreelist is the number of free pages from which commits stop writing their list.
	longFreelist = 2048
	// The file grows by an eighth of its size, within these bounds.
	minGrowth, maxGrowth = 1 << 20, 32 << 20
	scratchSize          = 512 << 10
)

// Store implements store.Store. It runs no goroutine of its own.
type Store struct {
	db     *bbolt.DB
	folder folder
	path   string
	claims claims

	backingUp sync.Mutex

	// writing is held until the claims know what a transaction did.
	writing sync.Mutex
	scratch []byte
	moves   []move
	closing bool
}

var _ store.Store = (*Store)(nil)

func (s *Store) read(ctx context.Context, look func(*txn) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return guard(s.path, func() error {
		return s.db.View(func(tx *bbolt.Tx) error {
			t := &txn{tx: tx}
			return t.result(look(t))
		})
	})
}

// errUnchanged ends a write that found nothing to do, and spares it the sync.
var errUnchanged = errors.New("nothing to write")

func (s *Store) write(ctx context.Context, change func(*txn) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	t := &txn{scratch: s.scratch, moves: s.moves[:0]}
	err := guard(s.path, func() error { return s.transact(t, change) })
	if errors.Is(err, errUnchanged) {
		return nil
	}
	if err != nil {
		// If only its last sync failed, a commit can be seen all the same. Looking for its entries does no harm.
		t.moves = slices.DeleteFunc(t.moves, func(m move) bool { return m.kind != entryAdded })
	}
	s.claims.follow(t.moves)
	if cap(t.moves) <= 2*batchRows {
		s.moves = t.moves
	}
	return err
}

// transact does without DB.Update, which after a panic may scan the damaged
// file on a goroutine that nothing can recover.
func (s *Store) transact(t *txn, change func(*txn) error) (err error) {
	if t.tx, err = s.db.Begin(true); err != nil {
		return err
	}
	defer func() { _ = t.tx.Rollback() }()
	t.cells.Load = t.cell
	if err := t.result(change(t)); err != nil {
		return err
	}
	t.saveCells()
	t.advanceOrders()
	t.saveNodes()
	t.saveRuns()

	s.db.AllocSize = int(min(max(t.tx.Size()/8, minGrowth), maxGrowth))
	s.db.NoFreelistSync = !s.closing && s.freePages() >= longFreelist
	if meta := t.bucket(metaBucket); s.db.NoFreelistSync != freelistUnwritten(meta) {
		t.setFreelistUnwritten(s.db.NoFreelistSync)
	}
	if t.err != nil {
		return t.err
	}
	if err := t.tx.Commit(); err != nil {
		return writeError(s.path, err)
	}
	return nil
}

func (s *Store) freePages() int {
	stats := s.db.Stats()
	return stats.FreePageN + stats.PendingPageN
}

// guard turns the panics and memory faults that a damaged file causes into errors.
func guard(path string, run func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(path, cause)
		}
	}()
	if err = run(); errors.Is(err, codec.ErrDamaged) {
		return damaged(path, err)
	}
	return err
}

func damaged(path string, cause any) error {
	return fmt.Errorf("%s is %w (%v); restore it from a backup, or use another data folder", path, ErrDamaged, cause)
}

func writeError(path string, err error) error {
	// bbolt passes some causes on as text alone.
	for _, full := range []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG} {
		if strings.Contains(err.Error(), full.Error()) {
			return fmt.Errorf("cannot write to %s: %w (%w)", path, ErrDiskFull, full)
		}
	}
	return fmt.Errorf("cannot write to %s: %w", path, err)
}

// BytesInUse implements store.Store.
func (s *Store) BytesInUse(ctx context.Context) (size int64, err error) {
	err = s.read(ctx, func(t *txn) error {
		size = max(0, t.tx.Size()-int64(s.freePages())*pageSize)
		return nil
	})
	return size, err
}

// Close writes the list of free pages if commits have left it out, so that the
// next Open scans nothing. Closing again does nothing.
func (s *Store) Close() error {
	s.writing.Lock()
	again := s.closing
	s.closing = true
	s.writing.Unlock()
	if again {
		return nil
	}
	err := s.write(context.Background(), func(t *txn) error {
		if !freelistUnwritten(t.bucket(metaBucket)) {
			return errUnchanged
		}
		return nil
	})
	return errors.Join(err, s.db.Close(), s.folder.release())
}
