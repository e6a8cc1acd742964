package files

import (
	"context"
	"errors"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/nodes/formats"
	"pinflow/nodes/remote"
)

const (
	afterMove   = "Move"
	afterDelete = "Delete"
)

type inConfig struct {
	Path string `required:"true" example:"in/*.jsonl" help:"The file to read, inside the files folder. A * stands for any part of a name, so in/*.jsonl reads all such files. Use - for standard input."`
	Receiving
}

// Receiving is the part of a config that all nodes that read files share.
type Receiving struct {
	After         string  `choices:"Keep,Move,Delete" default:"Keep" help:"What becomes of a file once all its records are safe. A file that is kept is read again only if it changes."`
	MoveTo        string  `advanced:"true" example:"archive" help:"The folder that Move puts files in, written as Path is. Empty means a folder named done beside the file."`
	BatchSize     int     `default:"50" min:"1" max:"100000" advanced:"true" help:"How many files are read before they are moved or deleted. A run goes on until none is left."`
	SettleSeconds float64 `default:"3" min:"0" max:"3600" advanced:"true" help:"A file that changes within this time is still being written, and is left for the next run."`
	formats.Reading
}

// Check finds what is wrong whatever the folder holds.
func (c inConfig) Check() []flows.Problem {
	if c.Path == standardStream && c.tidies() {
		return []flows.Problem{{Field: "After", Message: "standard input cannot be moved or deleted"}}
	}
	return append(checkPath(c.Path), c.problems(c.Path)...)
}

func (c Receiving) tidies() bool { return c.After == afterMove || c.After == afterDelete }

func (c Receiving) problems(pattern string) []flows.Problem {
	if _, err := path.Match(pattern, ""); err != nil {
		return []flows.Problem{{Field: "Path", Message: `the pattern has a [ with no ], or a stray \`}}
	}
	if strings.Contains(pattern, "**") {
		return []flows.Problem{{Field: "Path", Message: "** is not supported: write one * for each level of folders, as in in/*/*.jsonl"}}
	}
	if again, _ := path.Match(path.Dir(pattern), path.Clean(c.MoveTo)); again && c.MoveTo != "" {
		return []flows.Problem{{Field: "MoveTo", Message: "Path reads this folder, so a moved file would be read again"}}
	}
	if c.MoveTo != "" && c.After != afterMove {
		return []flows.Problem{{Field: "MoveTo", Message: "no file is moved unless After is Move"}}
	}
	if extension := path.Ext(pattern); c.Format == "" && isPattern(pattern) && (extension == "" || isPattern(extension)) {
		// Each file's own extension will tell.
		return c.Problems("")
	}
	return c.Problems(pattern)
}

// receiver completes the description of a node type that reads files. help is its first sentence.
func receiver(about flows.NodeType) flows.NodeType {
	about.Group, about.Traits.Source = "Sources", true
	about.Help += " It sends each row on as a record, with `meta.file` and `meta.line`. " +
		"With a Schedule wired to `Input` it looks on each run; with nothing there, when the flow starts.\n\n" +
		"It remembers how far it got, and reads only what is new: a new or changed file, or the rows added to the end of one. " +
		"`After` can move or delete a file once its records are safe.\n\n" +
		"A row that cannot be read becomes a dead letter, and the other rows go on."
	about.Inputs = []flows.Pin{{Name: "Input", Help: "Each call looks for new files"}}
	about.Outputs = []flows.Pin{{Name: engine.OutputPin, Help: "One record for each row"}}
	return about
}

// In is the node type file-in.
func In(folder *Folder) *engine.NodeType {
	return engine.Define(receiver(flows.NodeType{
		Name: "file-in", Title: "File in", Icon: "file-input",
		Summary: "Reads files, one record for each row", Help: "Reads files from the files folder.",
	}), func(cfg inConfig, setup *engine.Setup) (engine.Node, error) {
		name, err := folder.resolve(cfg.Path)
		if err != nil {
			return nil, flows.Problem{Field: "Path", Message: err.Error()}
		}
		if cfg.MoveTo != "" {
			inside, err := folder.resolve(path.Join(cfg.MoveTo, "x"))
			if err != nil {
				return nil, flows.Problem{Field: "MoveTo", Message: "it is outside the folder that file nodes may use (--files)"}
			}
			cfg.MoveTo = path.Dir(inside)
		}
		// One of the two may have been absolute.
		if problems := cfg.problems(name); problems != nil {
			return nil, problems[0]
		}
		n := newInNode(folder, name, cfg.Receiving, setup)
		n.stdin = cfg.Path == standardStream
		return n, nil
	})
}

type inNode struct {
	folder *Folder
	// remote is nil for the files folder.
	remote remote.Settings
	pool   remote.Pool
	path   string
	stdin  bool
	format formats.Reading
	rules  Receiving
	// called says that Input is wired.
	called bool

	key    [2]string
	output *engine.Output
	inlet  engine.Inlet
	scopes *expression.Pool
	log    zerolog.Logger
	status atomic.Value
}

func newInNode(folder *Folder, name string, rules Receiving, setup *engine.Setup) *inNode {
	return &inNode{
		folder: folder, path: name, format: rules.Reading, rules: rules, called: setup.Called(), key: [2]string{setup.Flow, setup.Node},
		output: setup.Output(engine.OutputPin), inlet: setup.Inlet, scopes: setup.Scopes, log: setup.Log,
	}
}

// receives reports whether files come and go, so that one may be missing or half written.
func (n *inNode) receives() bool { return n.called || n.rules.tidies() }

func (n *inNode) settles() bool { return (n.receives() || n.remote != nil) && n.settleTime() > 0 }

func (n *inNode) settleTime() time.Duration {
	return time.Duration(n.rules.SettleSeconds * float64(time.Second))
}

// Produce reads what is new, as one run, unless the node waits to be called.
func (n *inNode) Produce(ctx context.Context) error {
	if n.called {
		return nil
	}
	scope := n.scopes.Get()
	defer scope.Release()
	return n.read(ctx, &reading{scope: scope, report: func(engine.Found) {}})
}

// Handle reads what is new, for the trigger's run if it has one.
func (n *inNode) Handle(h *engine.Hop, trigger record.Record) error {
	r := &reading{scope: h.Scope(trigger), report: func(found engine.Found) { h.Found(n.output, trigger.Trace.Run, found) }}
	if trigger.Trace.Run != record.EndedRun {
		r.given = trigger.Trace.Run
	}
	r.report(engine.Found{})
	err := n.read(h.Context(), r)
	if err == nil {
		return nil
	}
	return asFailure(err)
}

func (n *inNode) read(ctx context.Context, r *reading) (err error) {
	turn, _ := n.folder.turns.LoadOrStore(n.key, make(chan struct{}, 1))
	select {
	case turn.(chan struct{}) <- struct{}{}:
		defer func() { <-turn.(chan struct{}) }()
	case <-ctx.Done():
		return ctx.Err()
	}
	r.inNode, r.due = n, make(chan struct{}, 1)
	if r.progress, err = recall(n.inlet); err != nil {
		return err
	}
	if err = r.run(ctx); err != nil && ctx.Err() == nil {
		n.status.Store(asFailure(err).Message)
	}
	return err
}

func (n *inNode) withInbox(ctx context.Context, scope *expression.Scope, work func(inbox) error) error {
	if n.remote == nil {
		return n.folder.within(func(root *os.Root) error { return work(localInbox{root, n.log}) })
	}
	server, err := n.remote.Server(scope)
	if err != nil {
		return err
	}
	defer n.pool.Close()
	return work(remoteInbox{ctx, server, &n.pool, scope, n.log})
}

// asFailure makes an IOException of an error that has no type yet.
func asFailure(err error) *record.Error {
	if failure, ok := errors.AsType[*record.Error](err); ok {
		return failure
	}
	return record.Failed(record.TypeIO, "%v", err)
}

// Status says what the node is reading, or why it is not.
func (n *inNode) Status(engine.Counts) string {
	status, _ := n.status.Load().(string)
	return status
}
