package schedule

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"pinflow/engine"
	"pinflow/runtime/journal"
	"pinflow/runtime/store"
)

const (
	nextRuns = 5
	// reliableOver is how many finished attempts reliability looks at.
	reliableOver = 20
)

// Health says whether a schedule will fire.
type Health string

// The healths.
const (
	Normal   Health = "Normal"
	Paused   Health = "Paused"
	Blocked  Health = "Blocked"
	Error    Health = "Error"
	Complete Health = "Complete"
)

// Overview is where a schedule stands.
type Overview struct {
	Flow     string      `json:"flow"`
	Node     string      `json:"node"`
	When     string      `json:"when" doc:"Its times, in words."`
	TimeZone string      `json:"timeZone"`
	NextRuns []time.Time `json:"nextRuns" doc:"The next five due times."`
	Health   Health      `json:"health" enum:"Normal,Paused,Blocked,Error,Complete" doc:"Blocked: a run is going. Complete: no time is left."`
	Trouble  string      `json:"trouble,omitempty" doc:"Why the health is Error."`

	ConsecutiveFailures int         `json:"consecutiveFailures"`
	LastError           string      `json:"lastError" doc:"A success clears it."`
	LastRun             RunAttempt  `json:"lastRun,omitzero"`
	Missed              int64       `json:"missed" doc:"Due times missed since the last run started."`
	Reliability         Reliability `json:"reliability"`
}

// Reliability counts the successes among the last 20 finished attempts.
type Reliability struct {
	Succeeded int `json:"succeeded"`
	Of        int `json:"of"`
}

// Overview is told whether the flow is stopped, and why it has failed if it has.
func (r *Runner) Overview(ctx context.Context, stopped bool, flowFailure string) (Overview, error) {
	now, err := read[state](ctx, r.schedules.store, r.cell())
	o := Overview{
		Flow: r.Flow, Node: r.Node, When: r.Config.String(), TimeZone: r.calendar.Zone.String(),
		NextRuns: r.calendar.First(nextRuns, time.Now()), Health: Normal, Trouble: cmp.Or(flowFailure, r.trouble()),
		ConsecutiveFailures: now.Failures, LastError: now.LastError, LastRun: now.Last, Missed: now.Missed.Missed,
	}
	switch {
	case o.Trouble != "":
		o.Health = Error
	case stopped || r.node.Paused.Load():
		o.Health = Paused
	case now.running():
		o.Health = Blocked
	case len(o.NextRuns) == 0:
		o.Health = Complete
	}
	if now.running() {
		o.LastRun = now.Current.RunAttempt
	}
	err = errors.Join(err, r.bringUpToDate(ctx, &o.LastRun))
	if err == nil {
		o.Reliability, err = r.reliability(ctx)
	}
	return o, err
}

func (r *Runner) reliability(ctx context.Context) (counted Reliability, err error) {
	for paging := (store.Paging{Limit: 2 * reliableOver}); ; {
		page, err := journal.Read[RunAttempt](ctx, r.schedules.store, r.journal(), paging)
		finished := slices.DeleteFunc(page.Items, func(a RunAttempt) bool { return a.Result == Missed || a.Result == Running })
		for _, a := range finished[:min(len(finished), reliableOver-counted.Of)] {
			if counted.Of++; a.Result == Data || a.Result == Nothing {
				counted.Succeeded++
			}
		}
		if paging.Cursor = page.Next; err != nil || page.Next == "" || counted.Of == reliableOver {
			return counted, err
		}
	}
}

// Attempts lists the history, newest first.
func (r *Runner) Attempts(ctx context.Context, paging store.Paging) (store.Page[RunAttempt], error) {
	page, err := journal.Read[RunAttempt](ctx, r.schedules.store, r.journal(), paging)
	for i := 0; i < len(page.Items) && err == nil; i++ {
		err = r.bringUpToDate(ctx, &page.Items[i])
	}
	return page, err
}

// bringUpToDate gives the attempt of an open run its numbers so far.
func (r *Runner) bringUpToDate(ctx context.Context, a *RunAttempt) error {
	if a.RunID.IsZero() || a.Result == Interrupted || !a.SettledAt.IsZero() {
		return nil
	}
	tally, err := read[engine.Tally](ctx, r.schedules.store, engine.TallyCell(a.RunID))
	if tally.Open {
		a.count(tally)
	}
	return err
}

func (r *Runner) trouble() string {
	if err := cmp.Or(r.runTrouble.Load(), r.settleTrouble.Load()); err != nil {
		return (*err).Error()
	}
	return ""
}

// Status gives the status line.
func (r *Runner) Status(engine.Counts) string {
	seen, next := r.seen.Load(), r.next.Load()
	switch {
	case seen != nil && seen.running():
		return "Running"
	case next == nil || r.node.Paused.Load():
		return r.Config.String()
	case next.IsZero():
		return "No time is left"
	case r.calendar.every > 0:
		return "Next " + next.In(r.calendar.Zone).Format("Jan 2, 15:04:05 MST")
	}
	return "Next " + next.In(r.calendar.Zone).Format("Jan 2, 15:04 MST")
}

// Details says how the last run went.
func (r *Runner) Details() (details []engine.Detail) {
	if trouble := r.trouble(); trouble != "" {
		details = append(details, engine.Detail{Label: trouble, Value: "Error", Alarm: true})
	}
	seen := r.seen.Load()
	if seen == nil {
		return details
	}
	if last := seen.Last.Result; last != "" {
		details = append(details, engine.Detail{Label: "Last run", Value: string(last), Alarm: last == Failure})
	}
	if seen.Failures > 1 {
		details = append(details, engine.Detail{Label: "Failures in a row", Value: strconv.Itoa(seen.Failures), Alarm: true})
	}
	if missed := seen.Missed.Missed; missed > 0 {
		details = append(details, engine.Detail{Label: "Missed", Value: strconv.FormatInt(missed, 10)})
	}
	return details
}
