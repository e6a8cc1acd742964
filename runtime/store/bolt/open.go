package bolt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	berrors "go.etcd.io/bbolt/errors"
)

const (
	// lockTimeout lets a process that was just killed give up the file.
	lockTimeout = time.Second
	// firstMapping is address space, not memory. Mapping more has to wait for every reader.
	firstMapping = 1 << 30
	// smallFile is the size up to which every page is checked on opening.
	smallFile = 64 << 20
)

// Open opens the store in a data folder, and creates both if need be. A file
// that it refuses is left as it was.
func Open(dir string) (*Store, error) { return openFolder(dir, false) }

// Salvage is Open, but takes a file with one damaged header, and so perhaps without its last commit.
func Salvage(dir string) (*Store, error) { return openFolder(dir, true) }

func openFolder(dir string, salvage bool) (_ *Store, err error) {
	f, err := makeFolder(dir)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			f.dropDraft()
			err = errors.Join(err, f.release())
		}
	}()
	s := &Store{folder: f, path: f.file(), scratch: make([]byte, scratchSize)}
	if _, err := os.Lstat(s.path); errors.Is(err, fs.ErrNotExist) {
		if err := create(f); err != nil {
			return nil, writeError(s.path, err)
		}
	}
	// Without NoFreelistSync, opening could write; each commit sets it anew.
	options := bbolt.Options{FreelistType: bbolt.FreelistMapType, NoFreelistSync: true}
	if runtime.GOOS != "windows" { // which would grow the file to the mapping's size
		options.InitialMmapSize = firstMapping
	}
	if err := guard(s.path, func() error { return s.open(salvage, options) }); err != nil {
		return nil, err
	}
	if salvage {
		// Commits write the two headers in turn, so the next one mends the damaged one.
		if err := s.write(context.Background(), func(*txn) error { return nil }); err != nil {
			return nil, errors.Join(err, s.db.Close())
		}
	}
	if err := s.Dispose(context.Background()); err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	return s, nil
}

// create makes the file appear whole, so that an empty or partial one is always damage.
func create(f folder) error {
	db, err := bbolt.Open(f.draft(), 0o600, &bbolt.Options{PageSize: pageSize})
	if err != nil {
		return err
	}
	if err := errors.Join(db.Update(createBuckets), db.Close()); err != nil {
		return err
	}
	return f.adoptDraft()
}

func createBuckets(tx *bbolt.Tx) error {
	for _, bucket := range layout {
		if _, err := tx.CreateBucket(bucket.name); err != nil {
			return err
		}
	}
	return tx.Bucket(layout[metaBucket].name).Put(formatKey, []byte(strconv.Itoa(formatVersion)))
}

func (s *Store) open(salvage bool, options bbolt.Options) error {
	err := inspect(s.path, func(tx *bbolt.Tx) error {
		// Without a list of free pages bbolt scans the file, and damage found there would end the process.
		if freelistUnwritten(tx.Bucket(layout[metaBucket].name)) || tx.Size() <= smallFile {
			if _, err := checkPages(tx); err != nil {
				return damaged(s.path, err)
			}
		}
		if salvage {
			return nil
		}
		return checkHeaders(s.path, tx)
	})
	if err != nil {
		return err
	}
	s.db, err = openFile(s.path, options)
	return err
}

func openFile(path string, options bbolt.Options) (*bbolt.DB, error) {
	options.Timeout = lockTimeout
	db, err := bbolt.Open(path, 0o600, &options)
	if err == nil {
		return db, nil
	}
	if errors.Is(err, berrors.ErrTimeout) {
		return nil, inUse(filepath.Dir(path))
	}
	if _, fromSystem := errors.AsType[syscall.Errno](err); fromSystem {
		return nil, fmt.Errorf("cannot open the data file: %w", err)
	}
	return nil, damaged(path, err)
}

// inspect opens a file for reading alone, checks its size and format, and then has a function look at it.
func inspect(path string, look func(*bbolt.Tx) error) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		return damaged(path, "it is empty")
	}
	return guard(path, func() error {
		db, err := openFile(path, bbolt.Options{ReadOnly: true})
		if err != nil {
			return err
		}
		defer db.Close()
		return db.View(func(tx *bbolt.Tx) error {
			if info.Size() < tx.Size() {
				return damaged(path, fmt.Sprintf("it is cut off after %d of %d bytes", info.Size(), tx.Size()))
			}
			if err := checkFormat(path, tx); err != nil {
				return err
			}
			return look(tx)
		})
	})
}

func nothingMore(*bbolt.Tx) error { return nil }

// examine is inspect with every check, whatever the file's size. It tells which pages are in use.
func examine(path string, look func(tx *bbolt.Tx, used []bool) error) error {
	return inspect(path, func(tx *bbolt.Tx) error {
		if err := checkHeaders(path, tx); err != nil {
			return err
		}
		used, err := checkPages(tx)
		if err != nil {
			return damaged(path, err)
		}
		markOwnPages(tx, used)
		return look(tx, used)
	})
}

// checkHeaders refuses a broken header, as bbolt would go on from the other without a word.
func checkHeaders(path string, tx *bbolt.Tx) error {
	if headersWhole(tx) {
		return nil
	}
	return fmt.Errorf("%s is %w (one of its two headers is broken, so its last commit may be lost); "+
		"restore it from a backup, or start once with --salvage to go on with what is left", path, ErrDamaged)
}

func checkFormat(path string, tx *bbolt.Tx) error {
	var version int
	if meta := tx.Bucket(layout[metaBucket].name); meta != nil {
		version, _ = strconv.Atoi(string(meta.Get(formatKey)))
	}
	if version > formatVersion {
		return fmt.Errorf("%s was %w: it has format %d, and this one reads up to %d; upgrade Pinflow", path, ErrNewer, version, formatVersion)
	}
	if version < 1 {
		return damaged(path, "it has no format version")
	}
	for _, bucket := range layout {
		if tx.Bucket(bucket.name) == nil {
			return damaged(path, fmt.Sprintf("it has no bucket %q", bucket.name))
		}
	}
	return nil
}
