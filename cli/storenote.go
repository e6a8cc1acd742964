package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"pinflow/runtime/store"
)

func storeNotePath(dataDir string) string { return filepath.Join(dataDir, "uses-postgresql") }

// noteStore marks a data folder whose server uses PostgreSQL, so that a data file from before never passes for its data.
func noteStore(dataDir, storeURL string) error {
	if storeURL != "" {
		return os.WriteFile(storeNotePath(dataDir), []byte("The last server on this folder kept its data in PostgreSQL.\n"), 0o600)
	}
	if err := os.Remove(storeNotePath(dataDir)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// storeFlag lets the commands for a data file see the --store of the server.
type storeFlag struct {
	Store string `hidden:""`
}

func (f storeFlag) refusePostgres(dataDir string) error {
	if _, err := os.Stat(storeNotePath(dataDir)); err == nil || f.Store != "" {
		return wrongCallError{store.ErrUsePgDump}
	}
	return nil
}
