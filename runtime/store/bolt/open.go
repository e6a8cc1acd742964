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

func openFolder(dir string, salvage bool) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data folder: %w", err)
	}
	s := &Store{path: filepath.Join(dir, fileName), scratch: make([]byte, scratchSize)}
	if _, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) {
		if err := create(s.path); err != nil {
			return nil, writeError(s.path, err)
		}
	}
	if err := guard(s.path, func() error { return s.open(salvage) }); err != nil {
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
func create(path string) error {
	dir := filepath.Dir(path)
	fresh, err := os.CreateTemp(dir, fileName+".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(fresh.Name())
	if err := fresh.Close(); err != nil {
		return err
	}
	db, err := bbolt.Open(fresh.Name(), 0o600, &bbolt.Options{PageSize: pageSize})
	if err != nil {
		return err
	}
	if err := errors.Join(db.Update(createBuckets), db.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link never replaces a file that another process has just made.
	if err := os.Link(fresh.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return errors.Join(syncFolder(dir), syncFolder(filepath.Dir(dir)))
}

func createBuckets(tx *bbolt.Tx) error {
	for _, bucket := range layout {
		if _, err := tx.CreateBucket(bucket.name); err != nil {
			return err
		}
	}
	return tx.Bucket(layout[metaBucket].name).Put(formatKey, []byte(strconv.Itoa(formatVersion)))
}

// syncFolder makes new names last, where the system lets a folder be synced.
func syncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err == nil {
		err = errors.Join(folder.Sync(), folder.Close())
	}
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

func (s *Store) open(salvage bool) error {
	info, err := os.Stat(s.path)
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		return damaged(s.path, "it is empty")
	}
	if err := s.inspect(salvage); err != nil {
		return err
	}
	// Without NoFreelistSync, opening could write; each commit sets it anew.
	options := bbolt.Options{FreelistType: bbolt.FreelistMapType, NoFreelistSync: true}
	if runtime.GOOS != "windows" { // which would grow the file to the mapping's size
		options.InitialMmapSize = firstMapping
	}
	s.db, err = s.openFile(options)
	return err
}

func (s *Store) openFile(options bbolt.Options) (*bbolt.DB, error) {
	options.Timeout = lockTimeout
	db, err := bbolt.Open(s.path, 0o600, &options)
	if err == nil {
		return db, nil
	}
	if errors.Is(err, berrors.ErrTimeout) {
		return nil, fmt.Errorf("the data folder %s is %w; stop that one, or use another folder", filepath.Dir(s.path), ErrInUse)
	}
	if _, fromSystem := errors.AsType[syscall.Errno](err); fromSystem {
		return nil, fmt.Errorf("cannot open the data file: %w", err)
	}
	return nil, damaged(s.path, err)
}

// inspect decides, with the file open for reading alone, whether it can be used.
func (s *Store) inspect(salvage bool) error {
	db, err := s.openFile(bbolt.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	defer db.Close()
	info, err := os.Stat(s.path)
	if err != nil {
		return err
	}
	return db.View(func(tx *bbolt.Tx) error {
		if info.Size() < tx.Size() {
			return damaged(s.path, fmt.Sprintf("it is cut off after %d of %d bytes", info.Size(), tx.Size()))
		}
		if err := s.checkFormat(tx); err != nil {
			return err
		}
		// Without a list of free pages bbolt scans the file, and damage found there would end the process.
		scanned := freelistUnwritten(tx.Bucket(layout[metaBucket].name))
		if scanned || tx.Size() <= smallFile {
			if err := checkPages(tx); err != nil {
				return damaged(s.path, err)
			}
		}
		// bbolt would go on from the other header without a word.
		if !salvage && !headersWhole(tx) {
			return fmt.Errorf("%s is %w (one of its two headers is broken, so its last commit may be lost); "+
				"restore it from a backup, or start once with --salvage to go on with what is left", s.path, ErrDamaged)
		}
		return nil
	})
}

func (s *Store) checkFormat(tx *bbolt.Tx) error {
	var version int
	if meta := tx.Bucket(layout[metaBucket].name); meta != nil {
		version, _ = strconv.Atoi(string(meta.Get(formatKey)))
	}
	if version > formatVersion {
		return fmt.Errorf("%s was %w: it has format %d, and this one reads up to %d; upgrade Pinflow", s.path, ErrNewer, version, formatVersion)
	}
	if version < 1 {
		return damaged(s.path, "it has no format version")
	}
	for _, bucket := range layout {
		if tx.Bucket(bucket.name) == nil {
			return damaged(s.path, fmt.Sprintf("it has no bucket %q", bucket.name))
		}
	}
	return nil
}
