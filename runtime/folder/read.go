package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"pinflow/flows"
)

// MaxBytes bounds the files of a folder, taken together.
const MaxBytes = 64 << 20

// Read gives all files of a folder, each of which is JSON in UTF-8. Its error is a flows.Problems.
func Read(dir string) (Folder, error) {
	r := &reader{Folder: Folder{Dir: dir}}
	if _, err := os.ReadDir(dir); err != nil {
		r.fail(".", err)
		return r.result()
	}
	for _, kind := range Kinds {
		r.take(kind, all)
	}
	return r.result()
}

func all(string) bool { return true }

type reader struct {
	Folder
	problems flows.Problems
	bytes    int64
}

func (r *reader) result() (Folder, error) { return r.Folder, r.Locate(r.problems).Err() }

func (r *reader) fail(path string, err error) {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot be read: %w", pathError.Err)
	}
	problem, ok := errors.AsType[flows.Problem](err)
	if problem.File = path; !ok {
		problem.Message = err.Error()
	}
	r.problems = append(r.problems, problem)
}

// take reads those files of a kind whose ids are wanted.
func (r *reader) take(kind Kind, wanted func(id string) bool) {
	for _, file := range r.list(kind) {
		if _, id, _ := file.Thing(); wanted(id) && r.bytes <= MaxBytes {
			if err := r.load(&file); err != nil {
				r.fail(file.Path, err)
			} else {
				r.Files = append(r.Files, file)
			}
		}
	}
}

// list gives the files of a kind without their text.
func (r *reader) list(kind Kind) (files Files) {
	entries, err := os.ReadDir(r.Place(kind.Dir))
	// Tests share their folder with flows, which have reported it.
	if err != nil && !errors.Is(err, fs.ErrNotExist) && kind != Tests {
		r.fail(kind.Dir, err)
	}
	for _, entry := range entries {
		file := File{Path: kind.Dir + "/" + entry.Name()}
		switch its, _, ok := file.Thing(); {
		case its == kind:
			files = append(files, file)
		case !ok && kind != Tests && !hidden(entry.Name()) && strings.EqualFold(path.Ext(file.Path), extension):
			r.fail(file.Path, errors.New("must be named ID"+extension+", with the ending in lower case"))
		}
	}
	return files
}

func (r *reader) load(file *File) error {
	info, err := os.Stat(r.Place(file.Path))
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("is not a file")
	}
	if r.bytes += info.Size(); r.bytes > MaxBytes {
		return fmt.Errorf("with this file, the folder is larger than the limit of %d MiB", MaxBytes>>20)
	}
	data, err := os.ReadFile(r.Place(file.Path))
	if err == nil {
		data, err = flows.PlainJSON(data)
	}
	file.Text = string(data)
	return err
}
