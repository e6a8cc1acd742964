package e2e

import (
	"debug/elf"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func checkout(t *testing.T) string {
	t.Helper()
	dir, err := filepath.Abs("../..")
	must(t, err)
	return dir
}

// tool runs a program to its end in a folder, and gives what it printed.
func tool(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	return outputOf(t, dir, exec.Command(name, args...))
}

func outputOf(t *testing.T, dir string, command *exec.Cmd) string {
	t.Helper()
	command.Dir = dir
	printed, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, printed)
	}
	return string(printed)
}

// installed starts a server by a command line, on a free port.
func installed(s *server, commandLine ...string) *server {
	s.t.Helper()
	s.commandLine = append([]string{"env", "PINFLOW_LISTEN=127.0.0.1:0"}, commandLine...)
	s.start()
	return s
}

// runsMainJob has a server show its editor, and take an order through a failed attempt to its target.
func (s *server) runsMainJob() {
	s.t.Helper()
	script := regexp.MustCompile(`src="[./]*([^"]+\.js)"`).FindStringSubmatch(s.get("/").body)
	if script == nil {
		s.t.Fatal("the editor's page has no script")
	}
	contains(s.t, s.get("/"+script[1]).header.Get("Content-Type"), "javascript")

	g := newTarget(s.t, failing(1))
	s.call(http.MethodPut, "/api/flows/orders", mainJob(retry("retry", 3, 500), sendTo("send", g))).ok()
	s.press("orders/deploy")
	s.post(order(1)).is(http.StatusAccepted)
	equal(s.t, "send", s.settled("orders")["send"], counters{Entered: 2, Failed: 1, Succeeded: 1})
	_, accepted := g.seen(1)
	equal(s.t, "deliveries", accepted, 1)
}

func TestWhatMakeDistMakesRunsTheMainJob(t *testing.T) {
	if _, err := exec.LookPath("dpkg-deb"); err != nil {
		t.Skip("make dist needs dpkg-deb")
	}
	t.Parallel()
	const name = "pinflow_1.2.0-rc1_"
	dist := t.TempDir()
	tool(t, checkout(t), "make", "dist", "DIST="+dist, "VERSION=1.2.0-rc1", "TARGETS=linux/"+runtime.GOARCH)
	unpacked, debian := name+"linux_"+runtime.GOARCH, name+runtime.GOARCH+".deb"
	contains(t, tool(t, dist, "sha256sum", "--check", "SHA256SUMS"), unpacked+".tar.gz: OK", debian+": OK")

	t.Run("the archive", func(t *testing.T) {
		tool(t, dist, "tar", "-xf", unpacked+".tar.gz")
		program := filepath.Join(dist, unpacked, "pinflow")
		contains(t, tool(t, dist, program, "version"), "pinflow 1.2.0-rc1 linux/"+runtime.GOARCH)
		tool(t, filepath.Dir(program), program, "check", "examples/orders.json")
		file, err := elf.Open(program)
		must(t, err)
		defer file.Close()
		equal(t, "needs a dynamic linker", file.Section(".interp") != nil, false)
		installed(newServer(t), program, "serve").runsMainJob()
	})

	t.Run("the Debian package", func(t *testing.T) {
		root := t.TempDir()
		tool(t, dist, "dpkg-deb", "--extract", debian, root)
		equal(t, "version", tool(t, dist, "dpkg-deb", "--field", debian, "Version"), "1.2.0~rc1\n")
		unit := readFile(t, root, "usr/lib/systemd/system/pinflow.service")
		start := regexp.MustCompile(`(?m)^ExecStart=(.+)$`).FindStringSubmatch(unit)[1]
		state := regexp.MustCompile(`(?m)^StateDirectory=(.+)$`).FindStringSubmatch(unit)[1]
		// The token is looked for in the only folder that systemd lets the service write to.
		s := newServer(t)
		must(t, os.Symlink(filepath.Join(root, "var/lib", state), filepath.Join(s.dir, "data")))
		installed(s, strings.Fields(strings.ReplaceAll(" "+start, " /", " "+root+"/"))...).runsMainJob()
		s.stop()

		help := tool(t, root, "usr/bin/pinflow", "serve", "--help")
		contains(t, help, regexp.MustCompile(`PINFLOW_\w+`).FindAllString(readFile(t, root, "usr/share/pinflow/pinflow.env"), -1)...)
	})
}

func TestACloneBuildsAndRunsTheMainJob(t *testing.T) {
	if _, err := os.Stat(filepath.Join(checkout(t), ".git")); err != nil {
		t.Skip("these sources are no git repository")
	}
	t.Parallel()
	clone := t.TempDir()
	tool(t, clone, "git", "clone", "--depth", "1", "file://"+checkout(t), ".")
	tool(t, clone, "make", "build")
	installed(newServer(t), filepath.Join(clone, "bin/pinflow"), "serve").runsMainJob()
}

func TestAProgramInAnotherModuleRunsTheMainJobAndItsOwnNodeType(t *testing.T) {
	t.Parallel()
	module, example := t.TempDir(), filepath.Join(checkout(t), "examples/embed")
	for _, name := range []string{"main.go", "checksum.go"} {
		writeFile(t, module, name, readFile(t, example, name))
	}
	tool(t, module, "go", "mod", "init", "shop")
	tool(t, module, "go", "work", "init", ".", checkout(t))
	outputOf(t, module, goBuild("shop", "."))
	s := installed(newServer(t), filepath.Join(module, "shop"), "serve")
	s.runsMainJob()

	sum, reply := node{"sum", "checksum", config{"Of": "{{ payload.email }}", "Digits": 12}}, node{ID: "reply", Type: "http-reply"}
	s.deploy(flowOf([]node{httpIn(), sum, reply}, "in sum reply"))
	contains(t, s.post(`{"email":"someone@example.com"}`).ok().body, `"checksum":"72497f475e4f"`)
}
