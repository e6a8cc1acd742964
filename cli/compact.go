package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/dustin/go-humanize"

	"pinflow/runtime/store/bolt"
)

type compactCommand struct {
	Folder folderFlags `embed:""`
}

func (*compactCommand) Help() string {
	return `The data file reuses its free space but never shrinks, so this is for after a large backlog. Stop the server first. It needs room for a copy of what is stored, and can be interrupted without harm.

Examples:

	pinflow compact
	pinflow compact --data /var/lib/pinflow`
}

func (c *compactCommand) Run(p *program) error {
	if err := c.Folder.check(p, "compact"); err != nil {
		return err
	}
	before, after, err := bolt.Compact(c.Folder.Data)
	if errors.Is(err, bolt.ErrNoData) {
		return wrongCall("%w; name a data folder with --data", err)
	}
	if err != nil {
		return fmt.Errorf("nothing was compacted: %w", err)
	}
	fmt.Fprintf(os.Stderr, "Compacted %s from %s to %s.\n", c.Folder.Data, humanize.IBytes(uint64(before)), humanize.IBytes(uint64(after)))
	return nil
}
