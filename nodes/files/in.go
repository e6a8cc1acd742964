package files

import (
	"context"
	"path"
	"strings"
	"sync/atomic"

	"github.com/rs/zerolog"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/nodes/formats"
)

type inConfig struct {
	Path string `required:"true" example:"in/*.jsonl" help:"The file to read, inside the files folder. A * stands for any part of a name, so in/*.jsonl reads all such files. Use - for standard input."`
	formats.Reading
}

// Check finds what is wrong whatever the folder holds.
func (c inConfig) Check() []flows.Problem {
	if _, err := path.Match(c.Path, ""); err != nil {
		return []flows.Problem{{Field: "Path", Message: `the pattern has a [ with no ], or a stray \`}}
	}
	if strings.Contains(c.Path, "**") {
		return []flows.Problem{{Field: "Path", Message: "** is not supported: write one * for each level of folders, as in in/*/*.jsonl"}}
	}
	if extension := path.Ext(c.Path); c.Format == "" && isPattern(c.Path) && (extension == "" || isPattern(extension)) {
		// Each file's own extension will tell.
		return append(checkPath(c.Path), c.Problems("")...)
	}
	return append(checkPath(c.Path), c.Problems(c.Path)...)
}

// In is the node type file-in.
func In(folder *Folder) *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "file-in", Title: "File in", Group: "Sources", Icon: "file-input",
		Summary: "Reads files, one record for each row",
		Help: "Reads files from the files folder when the flow starts, and sends each row on as a record. " +
			"`meta.file` and `meta.line` say where it came from.\n\n" +
			"It remembers how far it got. After a restart or a deploy it reads only what is new: " +
			"a new or changed file, or the rows added to the end of one.\n\n" +
			"A row that cannot be read becomes a dead letter, and the other rows go on.",
		Outputs: []flows.Pin{{Name: engine.OutputPin, Help: "One record for each row"}},
		Traits:  flows.Traits{Source: true},
	}, func(cfg inConfig, setup *engine.Setup) (engine.Node, error) {
		name, err := folder.resolve(cfg.Path)
		if err != nil {
			return nil, flows.Problem{Field: "Path", Message: err.Error()}
		}
		return &inNode{
			folder: folder, path: name, stdin: cfg.Path == standardStream, format: cfg.Reading,
			inlet: setup.Inlet, log: setup.Log,
		}, nil
	})
}

type inNode struct {
	folder *Folder
	path   string
	stdin  bool
	format formats.Reading

	inlet  engine.Inlet
	log    zerolog.Logger
	status atomic.Value
}

// Produce reads what is new, as one run.
func (n *inNode) Produce(ctx context.Context) error {
	progress, err := recall(n.inlet)
	if err != nil {
		return err
	}
	r := &reading{inNode: n, progress: progress, due: make(chan struct{}, 1)}
	if err = r.run(ctx); err != nil && ctx.Err() == nil {
		n.status.Store(err.Error())
	}
	return err
}

// Status says what the node is reading, or why it is not.
func (n *inNode) Status(engine.Counts) string {
	status, _ := n.status.Load().(string)
	return status
}
