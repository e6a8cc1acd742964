package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/runtime/flowtest"
	"pinflow/runtime/folder"
)

const flowSuffix = ".json"

// nearTestName matches the names that were meant to be a test file's.
var nearTestName = regexp.MustCompile(`(?i)\.tests?\.json$`)

func isTestFile(path string) bool { return strings.HasSuffix(path, flows.TestSuffix) }

func readTestFile(path string) flowFile {
	file := loadFile(path)
	if file.valid() {
		file.tests, file.problems = flows.ReadTests(path, file.data)
	}
	return file
}

// bind adds what is wrong between a test file and the flow beside it, and gives that flow.
func (f *flowFile) bind(catalogue *engine.Catalogue) flowFile {
	flow := readFlowFile(catalogue, strings.TrimSuffix(f.path, flows.TestSuffix)+flowSuffix)
	if !flow.valid() {
		f.problems = append(f.problems, flow.problems...)
	} else if f.valid() {
		f.problems = flowtest.Bind(f.tests, flow.flow, catalogue.Types())
	}
	return flow
}

// readFlowOrTests goes by the file's name.
func readFlowOrTests(catalogue *engine.Catalogue, path string) flowFile {
	if isTestFile(path) {
		return readTestFile(path)
	}
	return readFlowFile(catalogue, path)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// filesOf puts the JSON files of each folder in its place. Of a folder with flows/ in it, those are the ones in there.
func filesOf(paths []string) (files []string, _ error) {
	for _, path := range paths {
		if !isFolder(path) {
			files = append(files, path)
			continue
		}
		if inner := filepath.Join(path, folder.Flows.Dir); isFolder(inner) {
			path = inner
		}
		names, _ := fs.Glob(os.DirFS(path), "[^.]*"+flowSuffix) // the pattern is sound
		if names == nil {
			return nil, wrongCall("there are no flow files in %s", path)
		}
		for _, name := range names {
			files = append(files, filepath.Join(path, name))
		}
	}
	return files, nil
}

// findTestFiles gives each test file once: those named, those beside the flows named, and all under the folders named.
func findTestFiles(paths []string) (found []string, _ error) {
	for _, root := range paths {
		if isFolder(root) {
			root += string(filepath.Separator) // so that a link to a folder is followed
		}
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") {
				if entry.IsDir() {
					return fs.SkipDir
				}
				return nil
			}
			switch beside := strings.TrimSuffix(path, flowSuffix) + flows.TestSuffix; {
			case entry.IsDir():
			case isTestFile(path):
				found = append(found, filepath.Clean(path))
			case nearTestName.MatchString(path):
				return fmt.Errorf("%s must end in %s to be run", path, flows.TestSuffix)
			case path != root:
			case exists(beside):
				found = append(found, filepath.Clean(beside))
			default:
				fmt.Printf("none %s: there is no %s\n", path, filepath.Base(beside))
			}
			return nil
		})
		if err != nil {
			return nil, wrongCall("%w", err)
		}
	}
	if found == nil {
		return nil, wrongCall("there are no tests in %s; those of NAME.json go into NAME%s", strings.Join(paths, ", "), flows.TestSuffix)
	}
	slices.Sort(found)
	return slices.Compact(found), nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
