// Package web holds the editor's built bundle. Its source lies beside it, and `make bundle` rebuilds it.
package web

import "embed"

// Bundle holds the folder dist, with index.html and assets.
//
//go:embed dist
var Bundle embed.FS
