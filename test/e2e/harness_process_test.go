package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	// The import makes `go test` run these tests again when the program has changed.
	_ "pinflow/cli"
)

// patience only bounds a test that is failing.
const patience = 60 * time.Second

// authorityFile, in a process's folder, has the certificates that it trusts.
const authorityFile = "authority.pem"

// binary is the program under test, which TestMain builds.
var binary string

func TestMain(m *testing.M) {
	if err := chooseTests(); err != nil {
		panic(err)
	}
	dir, err := os.MkdirTemp("", "pinflow-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "pinflow")
	if output, err := goBuild(binary, "pinflow/cmd/pinflow").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building pinflow: %v\n%s", err, output))
	}
	m.Run()
}

// goBuild builds as the Makefile does, so that all builds share one cache.
func goBuild(program, source string) *exec.Cmd {
	build := exec.Command("go", "build", "-trimpath", "-o", program, source)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	return build
}

// output collects what a process writes, and can be read meanwhile.
type output struct {
	mutex sync.Mutex
	data  bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.data.Write(data)
}

func (o *output) String() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.data.String()
}

// process is one run of the binary. It ends with its test at the latest.
type process struct {
	t              *testing.T
	command        *exec.Cmd
	stdout, stderr output
	ended          chan struct{}
}

// launch starts the binary in dir, which is its temporary folder too. The machine's own settings do not reach it.
func launch(t *testing.T, dir string, args ...string) *process {
	t.Helper()
	skipOnOtherStore(t, args[0])
	return launchProgram(t, dir, binary, args...)
}

func launchProgram(t *testing.T, dir, program string, args ...string) *process {
	t.Helper()
	p := &process{t: t, command: exec.Command(program, args...), ended: make(chan struct{})}
	p.command.Dir, p.command.Stdout, p.command.Stderr = dir, &p.stdout, &p.stderr
	p.command.Env = []string{"TMPDIR=" + dir, "SSL_CERT_FILE=" + filepath.Join(dir, authorityFile)}
	must(t, p.command.Start())
	go func() {
		_ = p.command.Wait() // exitCode tells how it ended.
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.kill()
		if log := p.stderr.String(); t.Failed() {
			t.Logf("pinflow %s:\n%s", strings.Join(args, " "), log[max(0, len(log)-3000):])
		}
	})
	return p
}

// kill is kill -9.
func (p *process) kill() {
	_ = p.command.Process.Kill() // It may have ended already.
	<-p.ended
}

func (p *process) signal(signal os.Signal) {
	p.t.Helper()
	must(p.t, p.command.Process.Signal(signal))
}

func (p *process) logged(text string) bool { return strings.Contains(p.stderr.String(), text) }

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// killedBySignal is the exit code of a process that had no say in its end.
const killedBySignal = -1

// exits waits for the end, and checks the exit code and what standard error says.
func (p *process) exits(code int, says ...string) {
	p.t.Helper()
	eventually(p.t, "the process ends", p.hasEnded)
	equal(p.t, "exit code", p.command.ProcessState.ExitCode(), code)
	contains(p.t, p.stderr.String(), says...)
}

// eventually polls until a condition holds.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
		time.Sleep(pause)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	if i := slices.IndexFunc(parts, func(part string) bool { return !strings.Contains(text, part) }); i >= 0 {
		t.Fatalf("%q is missing from: %s", parts[i], text)
	}
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

func writeFile(t *testing.T, dir, name, content string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
}
