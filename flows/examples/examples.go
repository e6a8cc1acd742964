// Package examples holds the example flows, which the editor offers as templates, and their tests.
package examples

import (
	"embed"
	"io/fs"
	"slices"
	"strings"

	"pinflow/flows"
)

// Files are the flow files, each named after its id, and their test files.
//
//go:embed *.json
var Files embed.FS

// Flows names the flow files.
func Flows() []string {
	names, _ := fs.Glob(Files, "*.json") // the pattern is sound
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, flows.TestSuffix) })
}
