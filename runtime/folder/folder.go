// Package folder owns the layout of a folder that holds flows and settings as files, one for each thing.
package folder

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pinflow/flows"
)

// Kind is a kind of file: where it lies, and what one of its things is called.
type Kind struct {
	Dir, Suffix, Noun string
	// mark is a key that every such file has, which tells it from someone else's.
	mark string
}

const extension = ".json"

// The kinds of files.
var (
	Globals   = Kind{"globals", extension, "globals", "values"}
	Partners  = Kind{"partners", extension, "partner", "values"}
	Channels  = Kind{"channels", extension, "channel", "type"}
	Policies  = Kind{"policies", extension, "policy", "groups"}
	Endpoints = Kind{"endpoints", extension, "endpoint", "url"}
	Flows     = Kind{"flows", extension, "flow", "nodes"}
	Tests     = Kind{"flows", flows.TestSuffix, "tests", "tests"}
)

// Kinds are in an order in which a thing names only those before it.
var Kinds = []Kind{Globals, Partners, Channels, Policies, Endpoints, Flows, Tests}

// Path gives the place of a thing's file.
func (k Kind) Path(id string) string { return k.Dir + "/" + id + k.Suffix }

// File is the file of one thing.
type File struct {
	Path string `json:"path" example:"flows/orders.json"`
	Text string `json:"text"`
}

// Thing says what a file is of. It is false for a path that is no part of the layout.
func (f File) Thing() (kind Kind, id string, ok bool) {
	dir, name := path.Split(f.Path)
	for _, kind := range slices.Backward(Kinds) {
		if id, ok := strings.CutSuffix(name, kind.Suffix); ok && dir == kind.Dir+"/" && !hidden(name) && !strings.ContainsAny(name, `\:`) {
			return kind, id, true
		}
	}
	return Kind{}, "", false
}

func hidden(name string) bool { return strings.HasPrefix(name, ".") }

// Files are the files of one folder.
type Files []File

// Of yields the files of a kind, with their ids.
func (all Files) Of(kind Kind) func(yield func(id string, file File) bool) {
	return func(yield func(string, File) bool) {
		for _, file := range all {
			if its, id, _ := file.Thing(); its == kind && !yield(id, file) {
				return
			}
		}
	}
}

// Folder is what was read of a folder.
type Folder struct {
	Dir   string
	Files Files
}

// Place gives the path by which the user knows a file.
func (f Folder) Place(path string) string { return filepath.Join(f.Dir, filepath.FromSlash(path)) }

// Locate puts the folder's path before the files that problems name.
func (f Folder) Locate(problems flows.Problems) flows.Problems {
	located := slices.Clone(problems)
	for i, p := range located {
		if p.File != "" {
			located[i].File = f.Place(p.File)
		}
	}
	return located
}
