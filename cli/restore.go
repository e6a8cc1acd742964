package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"pinflow/runtime/store/bolt"
	"pinflow/runtime/values"
)

// folderFlags are the flags of the commands that replace a folder's data file.
type folderFlags struct {
	Data string `default:"data" placeholder:"DIR" help:"The data folder. Default: ${default}."`
	// These are taken only to say what to do instead.
	Server    string `hidden:"" env:"-"`
	Token     string `hidden:"" env:"-"`
	storeFlag `embed:""`
}

func (f *folderFlags) check(p *program, command string) error {
	if f.Server != "" || f.Token != "" {
		return wrongCall("%s replaces the data file, which a running server cannot allow: stop the server, run \"%s %s --data DIR\" on its machine, and start it again "+
			"(for PostgreSQL, use pg_dump, pg_restore and VACUUM)", command, p.name, command)
	}
	if f.Data == "" {
		return wrongCall("--data must name a folder")
	}
	return f.refusePostgres(f.Data)
}

type restoreCommand struct {
	File      string      `arg:"" help:"The backup, or - for standard input."`
	Overwrite bool        `env:"PINFLOW_RESTORE_OVERWRITE" help:"Replace all the data that the folder holds."`
	Folder    folderFlags `embed:""`
}

func (*restoreCommand) Help() string {
	return `Checks the whole backup before it changes anything. No server may be running on the folder. To open the secrets, the folder also needs the secret.key of the server that was backed up, or its PINFLOW_SECRET_KEY.

Examples:

	pinflow restore monday.backup
	pinflow restore --data /var/lib/pinflow --overwrite monday.backup`
}

func (c *restoreCommand) Run(p *program) (err error) {
	if err := c.Folder.check(p, "restore"); err != nil {
		return err
	}
	name, backup := "standard input", os.Stdin
	if c.File != standardInput {
		if backup, err = os.Open(c.File); err != nil {
			return wrongCall("the backup cannot be read: %w", err)
		}
		defer backup.Close()
		name = c.File
	}
	ctx, cancel := untilSignal()
	defer cancel()
	taken, err := bolt.Restore(ctx, c.Folder.Data, backup, c.Overwrite)
	switch {
	case errors.Is(err, bolt.ErrHasData):
		return wrongCall("%w; name a new folder with --data, or give up all its flows and records with --overwrite", err)
	case errors.Is(err, bolt.ErrBadBackup):
		return fmt.Errorf("nothing was restored: %s is %w", name, err)
	case err != nil:
		return fmt.Errorf("nothing was restored: %w", interrupted(ctx, err))
	}
	fmt.Fprintf(os.Stderr, "Restored the backup of %s to %s. What waited then goes out at the next start.\n%s\n",
		taken.UTC().Format(time.RFC3339), c.Folder.Data, keyAdvice(c.Folder.Data))
	return nil
}

func keyAdvice(dataDir string) string {
	key := filepath.Join(dataDir, values.KeyFile)
	if _, err := os.Stat(key); err == nil {
		return fmt.Sprintf("Its secrets open only with the key of the server that was backed up. Unless %s is that key, replace it or set PINFLOW_SECRET_KEY before you start.", key)
	}
	return fmt.Sprintf("Its secrets open only with the key of the server that was backed up. Before you start, copy that to %s or set PINFLOW_SECRET_KEY.", key)
}
