package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"pinflow/editor/api"
	"pinflow/runtime/exchange"
)

// changedMeanwhile counts those that could be retried at a replay's start, and no longer at their turn.
const changedMeanwhile = "Changed"

var skipTexts = map[exchange.SkipReason]string{
	exchange.NotFound:     "not found",
	exchange.Succeeded:    "already succeeded",
	exchange.RetryWaiting: "an automatic retry waits",
	exchange.Pending:      "already being retried",
	exchange.FlowGone:     "the branch is no longer deployed; see --original-revision",
	exchange.PayloadGone:  "the payload is no longer kept",
	changedMeanwhile:      "retried, discarded or undeployed meanwhile",
}

// replay retries a selection through a job on the server.
func (c *retryCommand) replay(server *client, request api.ReplayRequest) error {
	var preview api.ReplayPreview
	if err := server.post("replays/preview", request, &preview); err != nil {
		return err
	}
	report := retryReport{Total: int64(preview.Total), Skipped: map[string]int64{}}
	for reason, n := range preview.Skipped {
		report.Skipped[string(reason)] = int64(n)
	}
	switch {
	case c.DryRun:
		return c.print(report, "Would retry "+count(report.Total, "dead letter")+"."+report.skips())
	case report.Total == 0:
		return errors.Join(c.print(report, "Nothing to retry."+report.skips()), report.failure())
	}
	// From here a signal must cancel the job, not leave it running.
	interrupted, restore := untilSignal()
	defer restore()
	var job api.Replay
	if err := server.post("replays", request, &job); err != nil {
		return err
	}
	if report.Total, report.Replay = job.Total, job.ID.String(); c.NoWait {
		return errors.Join(c.print(report, fmt.Sprintf("Started the replay %s of %s.%s", job.ID, count(job.Total, "dead letter"), report.skips())), report.failure())
	}
	stopped, err := follow(interrupted, server, &job)
	if err != nil {
		return fmt.Errorf("%w; the replay %s is still on the server", err, job.ID)
	}
	if report.Succeeded, report.Failed = job.Succeeded, job.Failed; job.Skipped > 0 {
		report.Skipped[changedMeanwhile] = job.Skipped
	}
	err = c.print(report, fmt.Sprintf("Retried %s: %d succeeded, %d failed.%s", count(job.Succeeded+job.Failed, "dead letter"), job.Succeeded, job.Failed, report.skips()))
	if left := job.Total - job.Done; left > 0 {
		return errors.Join(err, fmt.Errorf("stopped with %d not tried: %s", left, oneLine(stopped)))
	}
	return errors.Join(err, report.failure())
}

// follow waits for a job's last result, and says why it stopped if that was early. It cancels a job that pauses
// by itself, since running the command again goes on with what is left.
func follow(interrupted context.Context, server *client, job *api.Replay) (stopped string, err error) {
	path, stopped := "replays/"+job.ID.String(), "it was cancelled"
	progress := func(string) {}
	if isTerminal(os.Stderr) {
		progress = func(line string) { fmt.Fprint(os.Stderr, clearLine+line) }
	}
	defer progress("")
	for job.Done < job.Total && (job.State != exchange.Cancelled || job.Running > 0) {
		progress(fmt.Sprintf("%s: %d of %d, %d failed", oneLine(string(job.State)), job.Done, job.Total, job.Failed))
		time.Sleep(pollInterval)
		if err := server.get(path, nil, job); err != nil {
			return "", err
		}
		if job.State == exchange.Cancelled || job.Done+job.Running == job.Total || job.Message == "" && interrupted.Err() == nil {
			continue
		}
		if stopped = job.Message; stopped == "" {
			stopped = "interrupted"
		}
		if err := server.call(context.Background(), http.MethodDelete, path, nil, nil, job); err != nil {
			return "", err
		}
	}
	return stopped, nil
}

func (r retryReport) skips() string {
	var lines strings.Builder
	for _, reason := range slices.Sorted(maps.Keys(r.Skipped)) {
		fmt.Fprintf(&lines, "\nSkipped %d: %s.", r.Skipped[reason], skipTexts[exchange.SkipReason(reason)])
	}
	return lines.String()
}

// failure is nil if all that was selected is delivered, or on its way.
func (r retryReport) failure() error {
	if r.Failed > 0 {
		return fmt.Errorf("%s failed again; deadletters list --by-cause says why", count(r.Failed, "dead letter"))
	}
	if lost := r.Skipped[string(exchange.NotFound)] + r.Skipped[string(exchange.FlowGone)] + r.Skipped[string(exchange.PayloadGone)]; lost > 0 {
		return fmt.Errorf("%d could not be retried", lost)
	}
	return nil
}
