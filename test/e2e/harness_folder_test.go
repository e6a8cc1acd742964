package e2e

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// files maps paths in a folder to their text.
type files map[string]string

// folderOf writes some files to a new folder.
func folderOf(t *testing.T, all files) string {
	dir := t.TempDir()
	for path, text := range all {
		must(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(path)), 0o755))
		writeFile(t, dir, path, text)
	}
	return dir
}

func textsIn(t *testing.T, dir string) files {
	all := files{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all[path] = readFile(t, dir, path)
		}
		return err
	}))
	return all
}

// serveNothing starts a server that has no flow.
func serveNothing(t *testing.T) *server {
	s := serve(t, flowOf([]node{httpIn()}))
	s.call(http.MethodDelete, "/api/flows/orders", "", "If-Match", s.get("/api/flows/orders").header.Get("ETag")).ok()
	return s
}

// invoke runs a command against the server, checks its exit code, and gives all that it wrote.
func (s *server) invoke(code int, args ...string) string {
	s.t.Helper()
	p := launch(s.t, s.dir, append(args, "--server", s.url)...)
	p.exits(code)
	return p.stdout.String() + p.stderr.String()
}

func (s *server) apply(code int, all files, flags ...string) string {
	s.t.Helper()
	return s.invoke(code, append([]string{"apply", folderOf(s.t, all)}, flags...)...)
}

// exported is all that an export says now.
func (s *server) exported() string { return s.get("/api/export").body }

func (s *server) set(path, body string) {
	s.t.Helper()
	s.call(http.MethodPut, "/api/"+path, body).ok()
}

// named gives a flow of flowOf another id.
func named(id, flow string) string {
	return strings.Replace(flow, `"id": "orders"`, `"id": "`+id+`"`, 1)
}

// replying is a flow that answers at a path with its own id.
func replying(id, path string) string {
	return named(id, flowOf([]node{{"in", "http-in", config{"Path": path}}, {"reply", "http-reply", config{"Body": id}}}, "in reply"))
}
