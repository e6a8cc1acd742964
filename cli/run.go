package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/nodes"
	"pinflow/nodes/files"
)

type runCommand struct {
	// Data has a variable of its own, so that a server's PINFLOW_DATA never draws a run into its folder.
	Data   string      `env:"PINFLOW_RUN_DATA" placeholder:"DIR" help:"Keep the store here, or go on with one that a run kept. Default: a temporary one."`
	Files  string      `default:"." placeholder:"DIR" help:"The only folder that file nodes reach. Default: the working directory."`
	Engine engineFlags `embed:""`
	Flow   string      `arg:"" help:"The flow file."`
}

func (*runCommand) Help() string {
	return `Ends when the sources are read and nothing waits that can still run. Each schedule runs once, without waiting for its time. With dead letters, or when it is interrupted, it keeps its store, says where, and exits 1. Only the flow writes to standard output.

Examples:

	pinflow run transform.json
	pinflow run filter.json < in.jsonl > out.jsonl
	pinflow run --data import-state import.json`
}

var errInterrupted = errors.New("interrupted")

func (c *runCommand) Run(p *program) error {
	catalogue := p.catalogue()
	file := readFlowFile(catalogue, c.Flow)
	if !file.valid() {
		return file.problems
	}
	sources := sourcesOf(file.flow, catalogue)
	if len(sources) == 0 {
		return wrongCall("%s has no source that starts by itself; a flow that takes HTTP requests needs: %s serve %s",
			c.Flow, p.name, shellWord(c.Flow))
	}

	ctx, cancel := untilSignal()
	defer cancel()
	dataDir := c.Data
	if dataDir == "" {
		var err error
		if dataDir, err = os.MkdirTemp("", "pinflow-run-"); err != nil {
			return fmt.Errorf("no temporary store; name a folder with --data: %w", err)
		}
	}
	result, err := c.work(ctx, p, dataDir, file, sources)
	if result.worthKeeping(err) {
		return c.explain(p, dataDir, result, err)
	}
	if c.Data == "" {
		err = errors.Join(err, os.RemoveAll(dataDir))
	}
	return err
}

// sourcesOf gives the ids of the sources that need no caller.
func sourcesOf(flow *flows.Flow, catalogue *engine.Catalogue) []string {
	starts := map[string]bool{}
	for _, nodeType := range catalogue.Types() {
		starts[nodeType.Name] = nodeType.Traits.Source && !nodeType.Traits.Answers
	}
	var sources []string
	for _, node := range flow.Nodes {
		if starts[node.Type] {
			sources = append(sources, node.ID)
		}
	}
	return sources
}

// work runs the flow until it has settled or ctx ends, and closes the store.
func (c *runCommand) work(ctx context.Context, p *program, dataDir string, file flowFile, sources []string) (outcome, error) {
	running, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	folder := files.Options{Dir: c.Files, Stdin: os.Stdin, Stdout: newFlowOutput(abort)}
	c.Engine.schedulesOnce = true
	in, err := c.Engine.start(p, dataDir, "", nodes.Options{Files: folder})
	if err != nil {
		return outcome{}, err
	}
	if err = in.applyShared(file); err == nil {
		_, err = in.deploy(file)
	}
	if err != nil {
		return outcome{}, errors.Join(err, stop(in, nil))
	}

	stopProgress := showProgress(in, file.flow.ID, sources)
	err = in.finish(running, file.flow.ID)
	stopProgress()
	switch {
	case err != nil && ctx.Err() != nil:
		err = errInterrupted
	case err != nil && running.Err() != nil:
		err = context.Cause(running)
	}

	draining, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	drainErr := in.Close(draining)
	result, readErr := readOutcome(in.Store, file.flow.ID)
	return result, errors.Join(cmp.Or(err, drainErr), readErr, in.release())
}

// finish lets a flow work, and waits for that and for what it has to tell. To run a flow again is to resume it, if it had paused itself.
func (in *instance) finish(ctx context.Context, flow string) error {
	// This comes before Begin, or it could undo a pause of this very run.
	status, err := in.Flows.Status(ctx, flow)
	if err == nil && status.AutoPause != nil {
		err = in.Flows.Resume(ctx, flow)
	}
	if err != nil {
		return err
	}
	in.Flows.Begin()
	return cmp.Or(in.RunToEnd(ctx, flow), in.Notify.Settle(ctx))
}

// flowOutput is standard output for a run, which cannot go on once nobody reads it.
type flowOutput struct {
	out   io.Writer
	abort context.CancelCauseFunc
}

func newFlowOutput(abort context.CancelCauseFunc) flowOutput {
	// The signal would end the process without a word about its store.
	signal.Ignore(syscall.SIGPIPE)
	if isTerminal(os.Stdout) {
		return flowOutput{overProgress{os.Stdout}, abort}
	}
	return flowOutput{os.Stdout, abort}
}

func (o flowOutput) Write(data []byte) (int, error) {
	n, err := o.out.Write(data)
	if err != nil {
		o.abort(err)
	}
	return n, err
}
