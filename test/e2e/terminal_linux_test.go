package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// openTerminal gives the two ends of a new pseudo-terminal.
func openTerminal(t *testing.T) (screen, terminal *os.File) {
	t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { screen.Close() })
	must(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	must(t, err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	return screen, terminal
}

func TestATerminalShowsProgressAndReadableLogs(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "in.jsonl", orderLines(2)+`{"id":"a\u001b[2J\r\n\u009b\u202eé"}`)
	writeFile(t, dir, "flow.json", flowOf([]node{fileIn(), {"log", "log", config{"Message": "saw {{ payload.id }}"}}}, "read log"))
	screen, terminal := openTerminal(t)
	run := exec.CommandContext(t.Context(), binary, "run", "flow.json")
	run.Dir, run.Env, run.Stderr = dir, []string{"TMPDIR=" + dir}, terminal
	must(t, run.Start())
	terminal.Close()
	shown, _ := io.ReadAll(screen) // A terminal ends with an error once the program has closed it.
	must(t, run.Wait())

	contains(t, string(shown), "saw 2", `saw a\x1b[2J\r\n\u009b\u202eé`, "3 records read, 0 waiting")
	equal(t, "shows JSON", strings.Contains(string(shown), `"message"`), false)
}

func TestDiscardAsksOnATerminalAndTakesOnlyWhatItCounted(t *testing.T) {
	t.Parallel()
	s, _ := serveWithDeadLetters(t, 3)
	for i, answer := range []string{"", "y"} {
		screen, terminal := openTerminal(t)
		var said output
		discard := exec.CommandContext(t.Context(), binary, "deadletters", "discard", "--all", "--server", s.url)
		discard.Dir, discard.Env, discard.Stdin, discard.Stderr = s.dir, []string{}, terminal, &said
		must(t, discard.Start())
		terminal.Close()
		eventually(t, "it asks", func() bool { return said.String() != "" })
		contains(t, said.String(), fmt.Sprintf("Discard %d dead letters", 3+i))
		s.post(order(10 + i)).is(http.StatusAccepted)
		s.settled("orders")
		fmt.Fprintln(screen, answer)
		equal(t, "it succeeds", discard.Wait() == nil, answer == "y")
	}
	equal(t, "what is left", s.payloadOf(s.onlyDeadLetter()), order(11))
}

func TestARunEndsWhenNobodyReadsItsOutput(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "in.jsonl", orderLines(20_000))
	writeFile(t, dir, "flow.json", flowOf([]node{fileIn(), {"write", "file-out", config{"Path": "-", "Format": "jsonl"}}}, "read write"))
	reader, writer, err := os.Pipe()
	must(t, err)
	reader.Close()
	defer writer.Close()
	var said strings.Builder
	run := exec.CommandContext(t.Context(), binary, "run", "flow.json")
	run.Dir, run.Env, run.Stdout, run.Stderr = dir, []string{"TMPDIR=" + dir}, writer, &said
	_ = run.Run() // The exit code tells how it ended.

	equal(t, "exit code", run.ProcessState.ExitCode(), 1)
	contains(t, said.String(), "broken pipe")
}
