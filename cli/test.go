package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/runtime/flowtest"
)

type testCommand struct {
	JUnit string        `name:"junit" placeholder:"FILE" help:"Also write the results to this file, as JUnit XML."`
	Waits retryAfterCap `embed:""`
	Paths []string      `arg:"" optional:"" name:"path" default:"." help:"Test files, flow files, or folders to search. Default: the working directory."`
}

func (*testCommand) Help() string {
	return `Runs each NAME.test.json against the NAME.json beside it, in simulated time. Nothing is sent or stored. Exits 1 if a test fails, and 2 if a file has an error or there are no tests.

Examples:

	pinflow test
	pinflow test flows/orders.json
	pinflow test --junit report.xml flows`
}

// suite is what one test file came to.
type suite struct {
	path     string
	outcomes []flowtest.TestOutcome
	// err says why it could not run.
	err  error
	took time.Duration
}

func (c *testCommand) Run(p *program) error {
	paths, err := findTestFiles(c.Paths)
	if err != nil {
		return err
	}
	setting := flowtest.Setting{Catalogue: p.catalogue(), Limits: c.Waits.limits()}
	var suites []suite
	var tests, failed, invalid int
	for _, path := range paths {
		s, started := suite{path: path}, time.Now()
		s.outcomes, s.err = runTestFile(setting, path)
		s.took = time.Since(started)
		if problems, ok := errors.AsType[flows.Problems](s.err); ok {
			printProblems(problems)
			invalid++
		}
		suites, tests, failed = append(suites, s), tests+len(s.outcomes), failed+s.print()
	}
	if c.JUnit != "" {
		if err := writeJUnit(c.JUnit, suites); err != nil {
			return wrongCall("the report cannot be written: %w", err)
		}
	}
	switch {
	case invalid > 0:
		return wrongCall("%s could not run", count(invalid, "test file"))
	case failed > 0:
		return fmt.Errorf("%d of %s failed", failed, count(tests, "test"))
	}
	fmt.Println(count(tests, "test") + " passed")
	return nil
}

// runTestFile fails only with a flows.Problems.
func runTestFile(setting flowtest.Setting, path string) ([]flowtest.TestOutcome, error) {
	file := readTestFile(path)
	flow := file.bind(setting.Catalogue)
	if !file.valid() {
		return nil, file.problems
	}
	setting, err := setting.Around(flow.path, flow.flow)
	if err != nil {
		return nil, err
	}
	return setting.Run(context.Background(), flow.flow, file.tests)
}

// print gives the number of tests that failed.
func (s suite) print() (failed int) {
	for _, outcome := range s.outcomes {
		if len(outcome.Differences) > 0 {
			fmt.Printf("FAIL %s: %s\n%s", s.path, outcome.Name, s.differences(outcome))
			failed++
		}
	}
	if failed == 0 && s.err == nil {
		fmt.Printf("ok   %s: %s\n", s.path, count(len(s.outcomes), "test"))
	}
	return failed
}

func (s suite) differences(outcome flowtest.TestOutcome) string {
	var text strings.Builder
	for _, d := range outcome.Differences {
		fmt.Fprintf(&text, "  %s:%d: %s\n", s.path, d.Line, d.What)
		if d.Want != "" {
			fmt.Fprintf(&text, "    want: %s\n    got:  %s\n", d.Want, d.Got)
		}
		for _, line := range d.Seen {
			fmt.Fprintf(&text, "      %s\n", line)
		}
	}
	return text.String()
}

// retryAfterCap is the flag of the commands that run or test flows.
type retryAfterCap struct {
	MaxRetryAfterSeconds uint32 `default:"21600" help:"The longest wait that a Retry-After header can ask for; 0 ignores the header."`
}

func (c retryAfterCap) limits() engine.Limits {
	return engine.Limits{MaxRetryAfter: time.Duration(c.MaxRetryAfterSeconds) * time.Second}
}
