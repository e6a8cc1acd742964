package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"pinflow/engine"
	"pinflow/flows"
)

// standardInput stands for standard input in a list of flow files.
const standardInput = "-"

// flowFile is a flow or test file that has been read and validated.
type flowFile struct {
	path     string
	data     []byte
	flow     *flows.Flow
	tests    *flows.Tests
	problems flows.Problems
}

func readFlowFile(catalogue *engine.Catalogue, path string) flowFile {
	file := loadFile(path)
	if file.valid() {
		file.flow, file.problems = catalogue.Read(path, file.data)
	}
	return file
}

func loadFile(path string) flowFile {
	file := flowFile{path: path}
	var err error
	if file.data, err = readBounded(path); err != nil {
		if pathError, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathError.Err
		}
		file.problems = flows.Problems{{File: path, Message: "cannot be read: " + err.Error()}}
	}
	return file
}

func (f flowFile) valid() bool { return f.problems.Err() == nil }

// canonical is for a valid file.
func (f flowFile) canonical() []byte {
	if f.tests != nil {
		return flows.FormatTests(f.tests)
	}
	return flows.Format(f.flow)
}

// readBounded reads just enough of an oversized file for it to be refused.
func readBounded(path string) ([]byte, error) {
	source := os.Stdin
	if path != standardInput {
		var err error
		if source, err = os.Open(path); err != nil {
			return nil, err
		}
		defer source.Close()
	}
	return io.ReadAll(io.LimitReader(source, flows.MaxFileBytes+1))
}

// readFlowSet reads files that are to run together, and fails with the problems of all of them.
func readFlowSet(catalogue *engine.Catalogue, paths []string) ([]flowFile, error) {
	var (
		files    []flowFile
		problems flows.Problems
	)
	pathOfID := map[string]string{}
	for _, path := range paths {
		if isTestFile(path) { // a pattern such as flows/*.json names those too
			continue
		}
		file := readFlowFile(catalogue, path)
		problems = append(problems, file.problems...)
		if !file.valid() {
			continue
		}
		if other, taken := pathOfID[file.flow.ID]; taken {
			message := fmt.Sprintf("the flow %q is in %s too", file.flow.ID, other)
			problems = append(problems, flows.Problem{File: path, Field: "id", Message: message})
		}
		pathOfID[file.flow.ID] = path
		files = append(files, file)
	}
	if problems.Err() != nil {
		return nil, problems
	}
	return files, nil
}

func printProblems(problems flows.Problems) {
	for _, problem := range problems {
		fmt.Fprintln(os.Stderr, problem.Error())
	}
}

// count gives "1 file" or "2 files".
func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
