package cli

import (
	"os"
	"path/filepath"
)

// checkOutOfReach refuses a folder for file nodes that holds the server's keys, with which whoever can deploy would become an Admin.
func checkOutOfReach(filesDir, dataDir, tlsKey string) error {
	for _, kept := range []struct{ flag, path string }{{"--data", dataDir}, {"--tls-key", tlsKey}} {
		if kept.path != "" && holds(filesDir, kept.path) {
			return wrongCall("%s lies within --files, where any flow could read the server's keys; give file nodes a folder of their own", kept.flag)
		}
	}
	return nil
}

// holds reports whether a path is a folder or lies below it. Neither has to exist yet.
func holds(folder, path string) bool {
	below, err := filepath.Rel(realPath(folder), realPath(path))
	return err == nil && filepath.IsLocal(below)
}

// realPath follows the links in as much of a path as exists.
func realPath(path string) string {
	path, _ = filepath.Abs(path) // without a working directory, opening the path fails too
	resolved, err := filepath.EvalSymlinks(path)
	if parent := filepath.Dir(path); os.IsNotExist(err) && parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return resolved
}
