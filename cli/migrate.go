package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"pinflow/runtime/store/bolt"
	"pinflow/runtime/store/postgres"
	"pinflow/runtime/values"
)

type migrateCommand struct {
	From string `required:"" placeholder:"DIR" env:"PINFLOW_DATA" help:"The data folder. Stop its server first."`
	To   string `required:"" placeholder:"URL" env:"PINFLOW_STORE" help:"An empty PostgreSQL database."`
}

func (*migrateCommand) Help() string {
	return `It copies flows, settings, secrets, users, counters, waiting records and history in one transaction, and leaves the folder as it was.

Examples:

	pinflow migrate --from data --to postgres://pinflow@db.example.com/pinflow`
}

func (c *migrateCommand) Run() error {
	ctx, cancel := untilSignal()
	defer cancel()
	source, err := bolt.OpenSource(c.From)
	if err != nil {
		return err
	}
	defer source.Close()
	database, err := postgres.Open(ctx, c.To)
	if err != nil {
		return err
	}
	defer database.Close()
	moved, err := database.Load(ctx, source.Dump)
	if err != nil {
		return fmt.Errorf("nothing was moved: %w", err)
	}

	table := newTable()
	fmt.Fprintf(table, "Moved from %s:\n  Waiting records\t%d\n  Dead letters\t%d\n  Exchanges\t%d\n", c.From, moved.Waiting, moved.DeadLetters, moved.Exchanges)
	fmt.Fprintf(table, "  Flows, revisions, settings and users\t%d\n  Places and keys that nodes remember\t%d\n  Lines of journals\t%d\n", moved.Documents, moved.Marks, moved.Lines)
	fmt.Fprintf(table, "\nThe secrets are still encrypted. Give every process %s.\n", c.keyAdvice())
	fmt.Fprintln(table, `Start each with "pinflow serve --store URL". Do not serve the folder without --store again: its waiting records would go out twice.`)
	return table.Flush()
}

func (c *migrateCommand) keyAdvice() string {
	path := filepath.Join(c.From, values.KeyFile)
	if _, err := os.Stat(path); err != nil || os.Getenv("PINFLOW_SECRET_KEY") != "" {
		return "the PINFLOW_SECRET_KEY that the server had"
	}
	return "the text of " + path + " as PINFLOW_SECRET_KEY, or a copy of that file in its data folder"
}
