package files

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinflow/engine"
	"pinflow/nodes/nodetest"
)

// rig is a runtime with file nodes on a folder of its own.
type rig struct {
	*nodetest.Flow
	t       *testing.T
	options Options
	folder  *Folder
}

func newRig(t *testing.T, options Options) *rig {
	options.Dir = t.TempDir()
	folder := NewFolder(options)
	return &rig{Flow: nodetest.New(t, In(folder), Out(folder)), t: t, options: options, folder: folder}
}

// restart forgets all that was in memory, as a new process does.
func (r *rig) restart() {
	r.Close()
	r.folder = NewFolder(r.options)
	r.Options.Types = append([]*engine.NodeType{In(r.folder), Out(r.folder)}, r.Options.Types[2:]...)
	r.Open()
}

func fileIn(config string) string  { return `"id":"in","type":"file-in","config":{` + config + `}` }
func fileOut(config string) string { return `"id":"out","type":"file-out","config":{` + config + `}` }

const (
	source = `"id":"source","type":"source"`
	sink   = `"id":"sink","type":"sink"`
	queue  = `"id":"queue","type":"queue","config":{"Workers":1}`
)

// chain is a flow whose nodes are wired one behind the other.
func chain(nodes ...string) string {
	id := func(node string) string { return strings.Split(node, `"`)[3] }
	var wires []string
	for i := 1; i < len(nodes); i++ {
		wires = append(wires, fmt.Sprintf(`{"from":"%s.Output","to":"%s.Input"}`, id(nodes[i-1]), id(nodes[i])))
	}
	return fmt.Sprintf(`{"format":1,"id":"f","name":"F","nodes":[{%s}],"wires":[%s]}`, strings.Join(nodes, "},{"), strings.Join(wires, ","))
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) deploy(nodes ...string) {
	r.t.Helper()
	r.must(r.Deploy(chain(nodes...)))
}

func (r *rig) run(nodes ...string) {
	r.t.Helper()
	r.deploy(nodes...)
	r.Settle()
}

func (r *rig) send(payloads ...string) {
	r.t.Helper()
	for _, payload := range payloads {
		_, err := r.Call("source", payload)
		r.must(err)
	}
}

func (r *rig) at(name string) string { return filepath.Join(r.options.Dir, name) }

func (r *rig) write(name, content string) {
	r.t.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.at(name)), 0o700))
	r.must(os.WriteFile(r.at(name), []byte(content), 0o600))
}

func (r *rig) read(name string) string {
	r.t.Helper()
	content, err := os.ReadFile(r.at(name))
	r.must(err)
	return string(content)
}

func (r *rig) grow(name, more string) { r.write(name, r.read(name)+more) }

func (r *rig) wantFile(name, want string) {
	r.t.Helper()
	if got := r.read(name); got != want {
		r.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

// wantFiles checks the names of all files, hidden ones too.
func (r *rig) wantFiles(want string) {
	r.t.Helper()
	var names []string
	r.must(fs.WalkDir(os.DirFS(r.options.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	if got := strings.Join(names, " "); got != want {
		r.t.Errorf("the files are %q, want %q", got, want)
	}
}

func (r *rig) wantGot(want string) {
	r.t.Helper()
	var payloads []string
	for _, got := range r.Got("sink") {
		payloads = append(payloads, string(got.Payload))
	}
	if got := strings.Join(payloads, " "); got != want {
		r.t.Errorf("the sink got %q, want %q", got, want)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want one with %q", err, want)
	}
}
