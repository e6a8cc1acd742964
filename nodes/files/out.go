package files

import (
	"errors"
	"slices"
	"sync/atomic"
	"syscall"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/nodes/formats"
)

const modeReplace = "Replace"

// outages are the failures that no record is the cause of.
var outages = []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG, syscall.EROFS, syscall.EIO, syscall.EPIPE}

type outConfig struct {
	Path expression.Text `required:"true" example:"out/orders.jsonl" help:"The file to write, inside the files folder, or - for standard output. Missing folders are made. It may use the record, as in out/{{ payload.country }}.jsonl."`
	formats.Writing
	Mode string `choices:"Append,Replace" default:"Append" help:"Append adds records to the end of the file. Replace puts a new file in its place: with all rows that a File in read in one go, or else with the latest record."`
}

// Check finds what is wrong whatever the record.
func (c outConfig) Check() []flows.Problem {
	problems := c.Problems(sampleName(c.Path))
	if literal, ok := c.Path.Literal(); ok {
		return append(checkPath(literal), problems...)
	}
	return problems
}

// Out is the node type file-out.
func Out(folder *Folder) *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "file-out", Title: "File out", Group: "Destinations", Icon: "file-output",
		Summary: "Writes each record to a file",
		Help: "Writes each record's payload to a file in the files folder, and passes the record on unchanged. " +
			"A record counts as delivered only once it is safely on the disk.\n\n" +
			"`Append` adds to the end of the file. `Replace` swaps in a whole new file, so other programs never see half of one. " +
			"Behind a File in, that happens once, after the last row; behind any other source it happens for each record.\n\n" +
			"To sort records into files, use one of their values in the path: `out/{{ payload.country }}.jsonl`.",
		Outputs: []flows.Pin{{Name: engine.OutputPin, Help: "The record, once it is written"}},
		Traits:  flows.Traits{Delivers: true},
	}, func(cfg outConfig, setup *engine.Setup) (engine.Node, error) {
		n := &outNode{
			folder: folder, path: newPathTemplate(cfg.Path), format: cfg.Writing, replaces: cfg.Mode == modeReplace,
			output: setup.Output(engine.OutputPin), inlet: setup.Inlet, scopes: setup.Scopes, entered: map[record.ID]bool{},
		}
		if literal, ok := cfg.Path.Literal(); ok {
			if err := n.fix(literal); err != nil {
				return nil, flows.Problem{Field: "Path", Message: err.Error()}
			}
		}
		return n, n.checkOpenRuns()
	})
}

// fix works out once where a Path without expressions leads.
func (n *outNode) fix(literal string) (err error) {
	if literal == standardStream {
		n.stdout, err = n.format.Choose(literal)
		return err
	}
	to, err := n.locate(literal)
	n.fixed = &to
	return err
}

type outNode struct {
	folder   *Folder
	path     pathTemplate
	format   formats.Writing
	replaces bool
	// stdout is the format for standard output, and fixed the file of a Path without expressions.
	stdout   *formats.Format
	fixed    *destination
	lastPart atomic.Pointer[part]
	// entered has the results that were looked up in the ledger. The lock of runs guards it.
	entered map[record.ID]bool

	output *engine.Output
	inlet  engine.Inlet
	scopes *expression.Pool
}

func (n *outNode) Handle(h *engine.Hop, r record.Record) error {
	if err := n.write(h, &r); err != nil {
		failure := *asFailure(err)
		failure.Outage = slices.ContainsFunc(outages, func(outage error) bool { return errors.Is(err, outage) })
		return &failure
	}
	return n.output.Send(h, r)
}

func (n *outNode) write(h *engine.Hop, r *record.Record) (err error) {
	to := destination{format: n.stdout}
	if n.fixed != nil {
		to = *n.fixed
	} else if n.stdout == nil {
		if to, err = n.destination(h.Scope(*r)); err != nil {
			return err
		}
	}
	var file engine.Syncer
	switch {
	case n.stdout != nil:
		file, err = n.folder.stdout, n.folder.stdout.write(to.format, r)
	case !n.replaces || r.Trace.Run == record.EndedRun:
		file, err = n.folder.writers.add(to, r)
	case !r.Trace.Run.IsZero():
		file, err = n.addToRun(to, r)
	default:
		content, err := to.format.Whole(r.Payload, r.JSON)
		if err != nil {
			return unfit{err}
		}
		return n.folder.replace(to.name, content)
	}
	if err == nil {
		h.Wrote(file)
	}
	return err
}

func (n *outNode) destination(scope *expression.Scope) (destination, error) {
	given, err := n.path.eval(scope)
	if err != nil {
		return destination{}, err
	}
	return n.locate(given)
}

func (n *outNode) locate(given string) (destination, error) {
	name, err := n.folder.resolve(given)
	if err != nil {
		return destination{}, err
	}
	format, err := n.format.Choose(name)
	return destination{folder: n.folder, name: name, format: format, lasting: !n.path.perRecord}, err
}

// EndRun completes what was written for a run.
func (n *outNode) EndRun(end engine.RunEnd) error {
	switch {
	case n.stdout != nil:
		return n.folder.stdout.endRun(n.stdout, end.Run)
	case n.replaces:
		return n.endResult(end)
	}
	return nil
}

// Close stores all rows. Files that other nodes still write are taken up again by their next row.
func (n *outNode) Close() error {
	if n.stdout != nil {
		return n.folder.stdout.Sync()
	}
	return n.folder.writers.retireAll()
}
