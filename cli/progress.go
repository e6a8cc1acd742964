package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"pinflow/runtime/deploy"
)

const (
	progressInterval = 200 * time.Millisecond
	clearLine        = "\r\x1b[K"
)

// overProgress writes to a terminal whose last line may show progress.
type overProgress struct{ terminal io.Writer }

func (o overProgress) Write(data []byte) (int, error) {
	if _, err := io.WriteString(o.terminal, "\x1b[K"); err != nil {
		return 0, err
	}
	return o.terminal.Write(data)
}

// showProgress keeps a line of counters on standard error, if that is a terminal, until stop is called.
func showProgress(in *instance, flow string, sources []string) (stop func()) {
	if !isTerminal(os.Stderr) {
		return func() {}
	}
	started := time.Now()
	show := func(end string) {
		if status, err := in.Flows.Status(context.Background(), flow); err == nil {
			fmt.Fprint(os.Stderr, clearLine+progressLine(status, sources, time.Since(started))+end)
		}
	}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for tick := time.Tick(progressInterval); ; {
			select {
			case <-tick:
				// The cursor goes back, so that whatever is written next replaces the line.
				show("\r")
			case <-done:
				show("\n")
				return
			}
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}

func progressLine(status deploy.Status, sources []string, elapsed time.Duration) string {
	var read, waiting int64
	for _, id := range sources {
		read += status.Nodes[id].Entered
	}
	for _, node := range status.Nodes {
		waiting += node.Waiting
	}
	return fmt.Sprintf("%s read, %d waiting, %.1f s", count(read, "record"), waiting, elapsed.Seconds())
}
