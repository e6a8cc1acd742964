package bolt

import (
	"errors"
	"os"

	"go.etcd.io/bbolt"
)

// compactionBatch bounds the bytes of one transaction, and so the memory.
const compactionBatch = 16 << 20

// Compact replaces the data file of a folder that is not in use by one without free pages, and gives both sizes.
// Until the new file is whole, the old one stays as it is.
func Compact(dir string) (before, after int64, err error) {
	f, err := findFolder(dir)
	if err != nil {
		return 0, 0, err
	}
	defer func() {
		f.dropDraft()
		err = errors.Join(err, f.release())
	}()
	old, err := os.Stat(f.file())
	if err != nil {
		return 0, 0, err
	}
	err = examine(f.file(), func(tx *bbolt.Tx, _ []bool) error {
		return f.newDraft(func(draft *os.File) (err error) {
			if after, err = copyCompactly(tx.DB(), draft); err != nil {
				return writeError(draft.Name(), err)
			}
			return nil
		})
	})
	if err != nil {
		return 0, 0, err
	}
	return old.Size(), after, f.adoptDraft()
}

func copyCompactly(from *bbolt.DB, to *os.File) (size int64, err error) {
	db, err := bbolt.Open(to.Name(), 0o600, &bbolt.Options{PageSize: pageSize, NoSync: true, NoGrowSync: true})
	if err != nil {
		return 0, err
	}
	defer db.Close()
	if err := bbolt.Compact(db, from, compactionBatch); err != nil {
		return 0, err
	}
	if err := db.Update(func(tx *bbolt.Tx) error { return tx.Bucket(layout[metaBucket].name).Delete(unwrittenKey) }); err != nil {
		return 0, err
	}
	if err := errors.Join(db.View(func(tx *bbolt.Tx) error { size = tx.Size(); return nil }), db.Close()); err != nil {
		return 0, err
	}
	return size, errors.Join(to.Truncate(size), to.Sync())
}
