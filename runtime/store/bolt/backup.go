package bolt

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"go.etcd.io/bbolt"

	"pinflow/engine"
)

// A backup is the data file in gzip, whose checksum covers all of it.

// ErrBadBackup refuses what is not a whole backup.
var ErrBadBackup = errors.New("not a whole Pinflow backup")

// Backup implements store.Store. A transaction that stayed open for a slow reader would keep the
// file from growing, so it only lasts for a copy within the folder.
func (s *Store) Backup(ctx context.Context, to io.Writer) error {
	if !s.backingUp.TryLock() {
		return &engine.Refusal{Reason: "another backup is being taken; try again when it is done"}
	}
	defer s.backingUp.Unlock()
	defer s.folder.dropDraft()
	taken := time.Now()
	err := s.folder.newDraft(func(draft *os.File) error {
		return s.read(ctx, func(t *txn) error {
			if _, err := t.tx.WriteTo(until{ctx, draft}); err != nil {
				return writeError(draft.Name(), err)
			}
			return nil
		})
	})
	if errors.Is(err, ErrDiskFull) {
		return &engine.Refusal{Reason: "the data folder's disk has no room for a snapshot of " + fileName + "; free some, or stop the server and back up its folder"}
	}
	if err != nil {
		return err
	}
	return pack(s.folder.draft(), taken, until{ctx, to})
}

// BackupFolder writes a backup of a data folder that is not in use, and leaves its file as it is.
func BackupFolder(ctx context.Context, dir string, to io.Writer) error {
	f, err := findFolder(dir)
	if err != nil {
		return err
	}
	return errors.Join(pack(f.file(), time.Now(), until{ctx, to}), f.release())
}

// pack blanks the free pages, which still hold what was deleted.
func pack(path string, taken time.Time, to io.Writer) error {
	return examine(path, func(tx *bbolt.Tx, used []bool) error {
		buffered := bufio.NewWriterSize(to, 256<<10)
		packed, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed) // only a level out of range fails
		packed.Name, packed.ModTime = fileName, taken
		size := tx.DB().Info().PageSize
		file, blank := mapped(tx), make([]byte, size)
		for id, inUse := range used {
			page := blank
			if inUse {
				page = file[id*size:][:size]
			}
			if _, err := packed.Write(page); err != nil {
				return err
			}
		}
		if err := packed.Close(); err != nil {
			return err
		}
		return buffered.Flush()
	})
}

// BeginsAsBackup looks at no more than the header.
func BeginsAsBackup(file io.Reader) bool {
	packed, err := gzip.NewReader(file)
	return err == nil && packed.Name == fileName
}

// Unpack copies the data file out of a backup, checks its sum, and tells when it was taken.
func Unpack(ctx context.Context, backup io.Reader, to io.Writer) (taken time.Time, err error) {
	packed, err := gzip.NewReader(backup)
	switch {
	case errors.Is(err, io.EOF):
		return taken, fmt.Errorf("%w: it is empty", ErrBadBackup)
	case errors.Is(err, gzip.ErrHeader), err == nil && packed.Name != fileName:
		return taken, fmt.Errorf("%w: it does not begin as one", ErrBadBackup)
	case err == nil:
		taken = packed.ModTime
		_, err = io.Copy(until{ctx, to}, packed)
	}
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return taken, fmt.Errorf("%w: it is cut off", ErrBadBackup)
	case corrupt, errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader):
		return taken, fmt.Errorf("%w: it is damaged", ErrBadBackup)
	}
	return taken, err
}

// Restore makes a backup a folder's data file, once all of it is checked, and tells when it was taken.
func Restore(ctx context.Context, dir string, backup io.Reader, overwrite bool) (taken time.Time, err error) {
	f, err := makeFolder(dir)
	if err != nil {
		return taken, err
	}
	defer func() {
		f.dropDraft()
		err = errors.Join(err, f.release())
	}()
	if _, err := os.Lstat(f.file()); err == nil && !overwrite {
		return taken, fmt.Errorf("the folder %s %w", dir, ErrHasData)
	}
	// The data file's own lock still tells of a server whose lock file was deleted.
	if err := inspect(f.file(), nothingMore); errors.Is(err, ErrInUse) {
		return taken, err
	}
	err = f.newDraft(func(draft *os.File) (err error) {
		if taken, err = Unpack(ctx, backup, draft); err != nil {
			return err
		}
		return draft.Sync()
	})
	if err != nil {
		return taken, err
	}
	switch err := examine(f.draft(), func(*bbolt.Tx, []bool) error { return ctx.Err() }); {
	case errors.Is(err, ErrDamaged):
		return taken, fmt.Errorf("%w: the data file in it is damaged", ErrBadBackup)
	case errors.Is(err, ErrNewer):
		return taken, fmt.Errorf("the backup was %w; upgrade Pinflow", ErrNewer)
	case err != nil:
		return taken, err
	}
	return taken, f.adoptDraft()
}

// until is a writer that fails once its context has ended.
type until struct {
	ctx context.Context
	to  io.Writer
}

func (u until) Write(data []byte) (int, error) {
	if err := u.ctx.Err(); err != nil {
		return 0, err
	}
	return u.to.Write(data)
}
