package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"

	"github.com/alecthomas/kong"

	"pinflow/runtime/store/bolt"
	"pinflow/runtime/values"
)

type backupCommand struct {
	File       string      `arg:"" help:"The backup to write, or - for standard output."`
	Overwrite  bool        `env:"PINFLOW_BACKUP_OVERWRITE" help:"Replace an earlier backup of that name."`
	Connection serverFlags `embed:""`
	storeFlag  `embed:""`
}

func (*backupCommand) Help() string {
	return `Backs up the server that --server names, or else the folder that --data names, through its server if one runs on it. The file is whole or absent, and only you can read it. It holds no secret key, so keep a copy of that elsewhere.

Examples:

	pinflow backup monday.backup
	pinflow backup --data /var/lib/pinflow monday.backup
	pinflow backup --server https://flows.example.com monday.backup`
}

func (c *backupCommand) Run(call *kong.Context) error {
	ctx, cancel := untilSignal()
	defer cancel()
	var source string
	take := func(to io.Writer) (err error) {
		source, err = c.take(ctx, call, to)
		return err
	}
	var err error
	written := "standard output"
	switch {
	case c.File != standardInput:
		written, err = c.File, writeBackupFile(c.File, c.Overwrite, take)
	case isTerminal(os.Stdout):
		err = wrongCall("a backup is not for a terminal; name a file, or redirect the output")
	default:
		err = take(os.Stdout)
	}
	if err != nil {
		return fmt.Errorf("no backup was made: %w", interrupted(ctx, err))
	}
	fmt.Fprintf(os.Stderr, "Backed up %s to %s.\nIt holds no secret key. To open its secrets, a restore needs the server's %s or PINFLOW_SECRET_KEY: keep that elsewhere.\n",
		source, written, values.KeyFile)
	return nil
}

// take writes the backup, and names what it is of.
func (c *backupCommand) take(ctx context.Context, call *kong.Context, to io.Writer) (source string, err error) {
	given := func(flag string) bool {
		return slices.ContainsFunc(call.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == flag })
	}
	dir := c.Connection.Data
	if given("server") || given("token") || !given("data") && os.Getenv("PINFLOW_SERVER")+os.Getenv("PINFLOW_TOKEN") != "" {
		return downloadBackup(ctx, c.Connection, to)
	}
	if err := c.refusePostgres(dir); err != nil {
		return "", err
	}
	switch err := bolt.BackupFolder(ctx, dir, to); {
	case errors.Is(err, bolt.ErrNoData):
		return "", wrongCall("%w; name a data folder with --data, or a server with --server", err)
	case !errors.Is(err, bolt.ErrInUse):
		return "the folder " + dir, err
	}
	if source, err = downloadBackup(ctx, c.serverOnFolder(), to); err != nil {
		err = fmt.Errorf("the folder %s is in use, and its server gave none (--server names another address): %w", dir, err)
	}
	return source, err
}

// serverOnFolder prefers the address that the folder's server has noted, if there is a token for it.
func (c *backupCommand) serverOnFolder() serverFlags {
	noted := c.Connection
	if links, err := readLinkFile(noted.Data); err == nil {
		noted.Server = links.URL
		if _, err := noted.client(); err == nil {
			return noted
		}
	}
	return c.Connection
}

func downloadBackup(ctx context.Context, from serverFlags, to io.Writer) (source string, err error) {
	server, err := from.client()
	if err != nil {
		return "", err
	}
	backup, err := server.open(ctx, http.MethodPost, "backup", nil, nil)
	if err != nil {
		return "", err
	}
	defer backup.Close()
	if _, err = bolt.Unpack(ctx, io.TeeReader(backup, to), io.Discard); errors.Is(err, bolt.ErrBadBackup) {
		err = fmt.Errorf("what %s sent is %w", server.server.Redacted(), err)
	}
	return "the server at " + server.server.Redacted(), err
}

// interrupted says so in place of the error that a signal caused.
func interrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errInterrupted
	}
	return err
}
