// Package cli owns Pinflow's command line: its flags, the wiring of the parts
// behind each command, and the exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/nodes"
)

const (
	exitFailed    = 1
	exitWrongCall = 2
)

const description = `Pinflow runs flows that deliver records through outages and crashes.

Examples:

	pinflow serve orders.json    # take requests, and deliver them
	pinflow status               # see what the server's flows are doing
	pinflow run transform.json   # work through files, without a server`

type commands struct {
	Serve  serveCommand  `cmd:"" help:"Run flows, and serve the editor and the HTTP API."`
	Run    runCommand    `cmd:"" help:"Run one flow to its end, without a server."`
	Check  checkCommand  `cmd:"" help:"Report every problem in flow files."`
	Fmt    fmtCommand    `cmd:"" help:"Rewrite flow files in their canonical form."`
	Test   testCommand   `cmd:"" help:"Run the tests of flows, in simulated time."`
	Status statusCommand `cmd:"" help:"Show the state and counters of a server's flows."`

	Export exportFolderCommand `cmd:"" help:"Write a server's flows and settings to a folder, without secrets."`
	Apply  applyCommand        `cmd:"" help:"Make a server what a folder says, all or nothing."`

	DeadLetters deadLettersCommand `cmd:"" name:"deadletters" help:"List, read, retry, export or discard a server's dead letters."`

	Backup  backupCommand  `cmd:"" help:"Write a backup of a running server or a data folder."`
	Restore restoreCommand `cmd:"" help:"Put a backup into a data folder."`
	Compact compactCommand `cmd:"" help:"Shrink the data file of a server that is stopped."`

	LoginLink loginLinkCommand `cmd:"" help:"Print a one-time link that signs you in to the editor."`

	Migrate migrateCommand `cmd:"" help:"Move all that a data folder holds into a PostgreSQL database."`

	Schema  schemaCommand  `cmd:"" help:"Print the JSON Schema of flow files."`
	OpenAPI openAPICommand `cmd:"" name:"openapi" help:"Print the HTTP API's OpenAPI document."`

	Completion completionCommand `cmd:"" help:"Print the script that makes a shell complete commands and flags."`
	Complete   completeCommand   `cmd:"" hidden:""`
	About      versionCommand    `cmd:"" name:"version" help:"Print the version, and what it was built for."`

	Version kong.VersionFlag `env:"-" help:"Print the version."`
}

// Main runs the command that os.Args names, with extraTypes beside the built-in node types, and exits.
func Main(extraTypes ...*engine.NodeType) {
	parser := kong.Must(&commands{},
		kong.Description(description),
		kong.DefaultEnvars("PINFLOW"),
		kong.Vars{"version": version(), "address": defaultAddress},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 120}),
	)
	args := os.Args[1:]
	if len(args) == 0 {
		// A call without a command is wrong, but the help is its best answer.
		parser.Stdout, parser.Exit, args = os.Stderr, func(int) { os.Exit(exitWrongCall) }, []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		err = wrongCall("%w (see %s --help)", err, parser.Model.Name)
	} else {
		err = command.Run(&program{name: parser.Model.Name, extraTypes: extraTypes})
	}
	os.Exit(report(parser.Model.Name, err))
}

// program is what every command knows of the binary that it is part of.
type program struct {
	name       string
	extraTypes []*engine.NodeType
}

func (p *program) types(options nodes.Options) []*engine.NodeType {
	return append(nodes.All(options), p.extraTypes...)
}

// catalogue is for reading flows; nothing is built from it.
func (p *program) catalogue() *engine.Catalogue {
	return engine.NewCatalogue(p.types(nodes.Options{})...)
}

// wrongCallError is a mistake in the call, as opposed to work that failed.
type wrongCallError struct{ error }

func (e wrongCallError) Unwrap() error { return e.error }

func wrongCall(format string, args ...any) error {
	return wrongCallError{fmt.Errorf(format, args...)}
}

// report prints why a command failed, and gives its exit code.
func report(name string, err error) int {
	if err == nil {
		return 0
	}
	if problems, ok := errors.AsType[flows.Problems](err); ok {
		printProblems(problems)
		return exitWrongCall
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
	if _, ok := errors.AsType[wrongCallError](err); ok {
		return exitWrongCall
	}
	return exitFailed
}

// untilSignal gives a context that ends at the first SIGINT or SIGTERM. The second one ends the process.
func untilSignal() (context.Context, context.CancelFunc) {
	signalled, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithCancel(context.Background())
	context.AfterFunc(signalled, func() {
		restore()
		cancel()
	})
	return ctx, restore
}
