package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/tidwall/gjson"
)

// Write makes a folder hold these files, and removes some others. It gives the paths that it has changed, also after an error.
func (f Folder) Write(remove []string) (written, removed []string, err error) {
	for _, file := range f.Files {
		if _, _, ok := file.Thing(); !ok {
			return nil, nil, fmt.Errorf("%q is no file of a folder of flows", file.Path)
		}
	}
	if err := os.MkdirAll(f.Dir, 0o777); err != nil {
		return nil, nil, err
	}
	// Removing comes first, for an id that has only changed its letter case on a disk that ignores that.
	for _, path := range remove {
		if err := os.Remove(f.Place(path)); err != nil {
			return nil, removed, err
		}
		removed = append(removed, path)
	}
	for _, file := range f.Files {
		if f.holds(file) {
			continue
		}
		if err := replace(f.Place(file.Path), file.Text); err != nil {
			return written, removed, fmt.Errorf("%s cannot be written: %w", f.Place(file.Path), err)
		}
		written = append(written, file.Path)
	}
	if i := slices.IndexFunc(f.Files, func(file File) bool { return !f.holds(file) }); i >= 0 {
		err = fmt.Errorf("%s was overwritten by another file; do two ids differ only in letter case?", f.Place(f.Files[i].Path))
	}
	return written, removed, err
}

// Strays lists the paths on disk that describe other things than these files, except for those to spare.
// What cannot be read as a thing is someone else's.
func (f Folder) Strays(spare []string) (strays []string) {
	wanted := map[string]bool{}
	for _, file := range f.Files {
		wanted[file.Path] = true
	}
	r := &reader{Folder: Folder{Dir: f.Dir}}
	for _, kind := range Kinds {
		r.take(kind, func(id string) bool { return !wanted[kind.Path(id)] && !slices.Contains(spare, kind.Path(id)) })
	}
	for _, file := range r.Files {
		kind, id, _ := file.Thing()
		if named := gjson.Get(file.Text, "id"); gjson.Get(file.Text, kind.mark).Exists() && (!named.Exists() || named.Str == id) {
			strays = append(strays, file.Path)
		}
	}
	return strays
}

func (f Folder) holds(file File) bool {
	info, err := os.Stat(f.Place(file.Path))
	if err != nil || info.Size() != int64(len(file.Text)) {
		return false
	}
	text, err := os.ReadFile(f.Place(file.Path))
	return err == nil && string(text) == file.Text
}

func replace(path, text string) error {
	// Replacing a link would leave the file behind it as it was.
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666))
	}
	if err != nil {
		return err
	}
	return atomic.WriteFile(target, strings.NewReader(text))
}
