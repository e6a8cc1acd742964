// Package examples holds the example flows, which the editor offers as templates.
package examples

import "embed"

// Files are the flow files, each named after its id.
//
//go:embed *.json
var Files embed.FS
