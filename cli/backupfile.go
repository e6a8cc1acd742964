package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"pinflow/runtime/disk"
	"pinflow/runtime/store/bolt"
)

// writeBackupFile makes a file appear whole, synced and for its owner alone, or not at all.
func writeBackupFile(path string, overwrite bool, write func(io.Writer) error) error {
	if err := mayBecomeBackup(path, overwrite); err != nil {
		return err
	}
	dir := filepath.Dir(path)
	partial, err := os.CreateTemp(dir, "."+filepath.Base(path)+".partial-*") // mode 0600
	if err != nil {
		return fmt.Errorf("cannot write to the folder %s: %w", dir, errors.Unwrap(err))
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	if err := write(partial); err != nil {
		return err
	}
	if err := errors.Join(partial.Sync(), partial.Close(), mayBecomeBackup(path, overwrite)); err != nil {
		return err
	}
	if err := os.Rename(partial.Name(), path); err != nil {
		return err
	}
	return disk.SyncFolder(os.Open(dir))
}

// mayBecomeBackup lets no slip of the name replace a data file or a key.
func mayBecomeBackup(path string, overwrite bool) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular() || info.Size() > 0 && !beginsAsBackup(path):
		return wrongCall("%s exists and is no backup; name a new file", path)
	case !overwrite:
		return wrongCall("%s exists; name a new file, or replace it with --overwrite", path)
	}
	return nil
}

func beginsAsBackup(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return bolt.BeginsAsBackup(file)
}
