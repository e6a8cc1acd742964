package bolt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"pinflow/runtime/disk"
)

const (
	// lockName is a file of its own, as the lock on the data file would not outlast its replacement.
	lockName = "pinflow.lock"
	// draftName is for the lock's holder alone: a snapshot, or the data file to be.
	draftName = fileName + ".tmp"
)

// Why a data folder does not suit the work.
var (
	ErrNoData  = errors.New("holds no Pinflow data")
	ErrHasData = errors.New("holds data already")
)

// folder is a data folder that this process has to itself.
type folder struct {
	dir  string
	lock *flock.Flock
}

func (f folder) file() string  { return filepath.Join(f.dir, fileName) }
func (f folder) draft() string { return filepath.Join(f.dir, draftName) }

// makeFolder locks a folder, which it creates if need be.
func makeFolder(dir string) (folder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return folder{}, fmt.Errorf("cannot create the data folder: %w", err)
	}
	return lockFolder(dir)
}

// LockFolder keeps other processes out of a data folder whose server has another store.
func LockFolder(dir string) (release func() error, err error) {
	f, err := makeFolder(dir)
	return f.release, err
}

// findFolder locks a folder that has a data file.
func findFolder(dir string) (folder, error) {
	if _, err := os.Stat(filepath.Join(dir, fileName)); errors.Is(err, fs.ErrNotExist) {
		return folder{}, fmt.Errorf("the folder %s %w", dir, ErrNoData)
	}
	return lockFolder(dir)
}

func lockFolder(dir string) (folder, error) {
	f := folder{dir, flock.New(filepath.Join(dir, lockName))}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	if _, err := f.lock.TryLockContext(ctx, 50*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return folder{}, inUse(dir)
	} else if err != nil {
		return folder{}, fmt.Errorf("cannot open the data folder: %w", err)
	}
	if err := giveToFolderOwner(f.lock.Path()); err != nil {
		return folder{}, errors.Join(err, f.lock.Unlock())
	}
	f.dropDraft() // a crash may have left one
	return f, nil
}

func inUse(dir string) error {
	return fmt.Errorf("the data folder %s is %w; stop that one, or use another folder", dir, ErrInUse)
}

func (f folder) release() error { return f.lock.Unlock() }

// dropDraft can fail without harm, as newDraft then says so.
func (f folder) dropDraft() { _ = os.Remove(f.draft()) }

// newDraft has a function fill the draft.
func (f folder) newDraft(fill func(*os.File) error) error {
	draft, err := os.OpenFile(f.draft(), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return writeError(f.draft(), err)
	}
	defer draft.Close()
	return fill(draft)
}

// adoptDraft makes the draft, which is synced, the data file.
func (f folder) adoptDraft() error {
	if err := giveToFolderOwner(f.draft()); err != nil {
		return err
	}
	if err := os.Rename(f.draft(), f.file()); err != nil {
		return err
	}
	return errors.Join(disk.SyncFolder(os.Open(f.dir)), disk.SyncFolder(os.Open(filepath.Dir(f.dir))))
}
