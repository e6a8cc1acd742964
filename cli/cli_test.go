package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"pinflow": func() { Main() }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "serve": serveInBackground},
		Setup: func(env *testscript.Env) error {
			env.Values[environment{}] = env.Vars
			return nil
		},
	})
}

// environment is the key of the variables that a script starts with.
type environment struct{}

// exits runs a command and checks its exit code: exits CODE COMMAND ARGS…
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// serveInBackground starts a server on a free port, waits until it is ready, and sets PINFLOW_SERVER.
func serveInBackground(ts *testscript.TestScript, _ bool, args []string) {
	server := exec.Command("pinflow", append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	server.Dir = ts.MkAbs(".")
	server.Env = append([]string{"PINFLOW_ADMIN_TOKEN=" + ts.Getenv("PINFLOW_ADMIN_TOKEN")}, ts.Value(environment{}).([]string)...)
	log, err := server.StderrPipe()
	ts.Check(err)
	ts.Check(server.Start())
	ts.Defer(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	for lines := bufio.NewScanner(log); lines.Scan(); {
		ts.Logf("%s", lines.Text())
		var entry struct{ Message, URL string }
		ts.Check(json.Unmarshal(lines.Bytes(), &entry))
		if entry.Message == "Ready" {
			ts.Setenv("PINFLOW_SERVER", entry.URL)
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
	}
	ts.Fatalf("the server did not start")
}

func TestTheCollectorGetsHeadroomUnlessTheUserTunesIt(t *testing.T) {
	heapGoal := func() uint64 {
		defer tuneCollector()()
		runtime.GC()
		sample := []metrics.Sample{{Name: "/gc/heap/goal:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	t.Setenv("GOMEMLIMIT", "")
	t.Setenv("GOGC", "100")
	untuned := heapGoal()
	t.Setenv("GOGC", "")
	if tuned := heapGoal(); tuned < untuned+collectorHeadroom {
		t.Errorf("the heap goal is %d tuned and %d untuned", tuned, untuned)
	}
}

func TestShellWordQuotesWhatAShellWouldSplit(t *testing.T) {
	for path, want := range map[string]string{
		"/tmp/run-1.x": "/tmp/run-1.x",
		"my flows":     "'my flows'",
		"it's $HOME":   `'it'\''s $HOME'`,
	} {
		if got := shellWord(path); got != want {
			t.Errorf("shellWord(%q) = %s, want %s", path, got, want)
		}
	}
}

func TestTheDataFoldersTokenIsForThisMachineOnly(t *testing.T) {
	data := t.TempDir()
	if err := os.WriteFile(tokenPath(data), []byte("kept\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for server, local := range map[string]bool{
		"http://127.0.0.1:8420": true, "http://localhost": true, "http://[::1]:8420": true,
		"https://flows.example.com": false, "http://localhost.example.com": false, "http://192.0.2.1": false,
	} {
		api, err := (&serverFlags{Server: server, Data: data}).client()
		if got := err == nil && api.token == "kept"; got != local {
			t.Errorf("%s: gets the token: %v, want %v (%v)", server, got, local, err)
		}
	}
}

func TestTheExampleFlowsAreValidAndCanonical(t *testing.T) {
	paths, err := filepath.Glob("../flows/examples/*.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no examples: %v", err)
	}
	for _, path := range paths {
		file := readFlowOrTests(new(program).catalogue(), path)
		if len(file.problems) > 0 {
			t.Error(file.problems)
		} else if err := (&fmtCommand{Check: true}).format(file); err != nil {
			t.Error(err)
		}
	}
}
