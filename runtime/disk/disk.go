// Package disk owns making a file's name last through a power cut.
package disk

import (
	"errors"
	"io/fs"
	"os"
)

// SyncFolder syncs the folder that a call such as os.Open gave, and closes it.
// Where that is not allowed, as on Windows, it is left to the system.
func SyncFolder(folder *os.File, err error) error {
	if err == nil {
		err = errors.Join(folder.Sync(), folder.Close())
	}
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}
