package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

type fmtCommand struct {
	Check bool     `env:"PINFLOW_FMT_CHECK" help:"Change nothing: name the files that would change, and exit 1 if there are any."`
	Flows []string `arg:"" name:"flow" help:"Flow files, test files or folders; - formats standard input to standard output."`
}

func (*fmtCommand) Help() string {
	return `Names each file that it changes. A file with errors is left as it is.

Examples:

	pinflow fmt flows/*.json
	pinflow fmt --check flows/*.json
	pinflow fmt - < draft.json > orders.json`
}

func (c *fmtCommand) Run(p *program) error {
	paths, err := filesOf(c.Flows)
	if err != nil {
		return err
	}
	catalogue := p.catalogue()
	var failures []error
	for _, path := range paths {
		failures = append(failures, c.format(readFlowOrTests(catalogue, path)))
	}
	return errors.Join(failures...)
}

func (c *fmtCommand) format(file flowFile) error {
	if !file.valid() {
		printProblems(file.problems)
		return wrongCall("%s has errors, and was left as it is", file.path)
	}
	canonical := file.canonical()
	switch {
	case file.path == standardInput && !c.Check:
		_, err := os.Stdout.Write(canonical)
		return err
	case bytes.Equal(canonical, file.data):
		return nil
	case c.Check:
		return fmt.Errorf("%s is not in its canonical form", file.path)
	}
	// Replacing a link would leave the file behind it as it was.
	target, err := filepath.EvalSymlinks(file.path)
	if err == nil {
		err = atomic.WriteFile(target, bytes.NewReader(canonical))
	}
	if err != nil {
		return fmt.Errorf("%s cannot be rewritten: %w", file.path, err)
	}
	fmt.Println(file.path)
	return nil
}
