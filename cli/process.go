package cli

import (
	"fmt"
	"io"
	"os"
	goruntime "runtime"
	"runtime/pprof"

	"github.com/rs/zerolog"
	"golang.org/x/term"
)

// collectorHeadroom is how much garbage may gather beyond what Go allows by itself.
const collectorHeadroom = 20 << 20

// tuneCollector stops a small heap from being collected all the time, until release is called.
//
// Go collects when the heap has doubled. A block that is never touched counts as heap
// but takes no memory, so the real heap peaks at twice its live size plus the headroom.
// A higher GOGC would multiply a large heap too, and a memory limit would make it thrash.
func tuneCollector() (release func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	ballast := make([]byte, collectorHeadroom)
	return func() { goruntime.KeepAlive(ballast) }
}

// profileCPU writes a profile to path until stop is called. An empty path asks for none.
func profileCPU(path string) (stop func() error, err error) {
	if path == "" {
		return func() error { return nil }, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, fmt.Errorf("--cpu-profile: %w", err)
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		file.Close()
		return nil, fmt.Errorf("--cpu-profile: %w", err)
	}
	return func() error {
		pprof.StopCPUProfile()
		return file.Close()
	}, nil
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// newLog logs to standard error: readable on a terminal, and as JSON otherwise.
func newLog(level zerolog.Level) zerolog.Logger {
	zerolog.TimeFieldFormat = "2006-01-02T15:04:05.000Z07:00"
	var out io.Writer = os.Stderr
	if isTerminal(os.Stderr) {
		out = zerolog.ConsoleWriter{Out: overProgress{os.Stderr}, TimeFormat: "15:04:05", FormatPrepare: escapeMessage}
	}
	return zerolog.New(out).Level(level).With().Timestamp().Logger()
}

// escapeMessage keeps a record's text from steering the terminal or faking a line. zerolog quotes the other fields itself.
func escapeMessage(event map[string]any) error {
	message, _ := event[zerolog.MessageFieldName].(string)
	event[zerolog.MessageFieldName] = escaped(message)
	return nil
}
