package schedule

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
)

const (
	// DonePin is called once for each run, when all its records have settled.
	DonePin = "Done"
	// afterTrouble is the pause after the store or the disk has failed.
	afterTrouble = 5 * time.Second
)

// Runner is a built schedule node.
type Runner struct {
	Flow, Node string
	Config     Config

	schedules *Schedules
	calendar  *Calendar
	digest    record.ID
	driver    engine.Driver
	node      *engine.NodeState
	log       zerolog.Logger
	callsDone bool
	// built is when this process began to answer for due times, though another may have led since.
	built time.Time

	// asked wakes the clock, and opened the settling.
	asked, opened chan struct{}
	// These are for the status.
	seen                      atomic.Pointer[state]
	next                      atomic.Pointer[time.Time]
	runTrouble, settleTrouble atomic.Pointer[error]
}

// Build makes a schedule node. In a dry run, that is only its calendar.
func Build(config Config, setup *engine.Setup) (engine.Node, error) {
	calendar, problems := config.Calendar()
	if err := problems.Err(); err != nil {
		return nil, err
	}
	if setup.Mock != nil {
		return calendar, nil
	}
	schedules, found := engine.Service[*Schedules](setup)
	driver, drives := setup.Inlet.(engine.Driver)
	if !found || !drives {
		return nil, flows.Problem{Message: "a schedule runs only in a deployed flow"}
	}
	written, err := json.Marshal(config)
	return &Runner{
		Flow: setup.Flow, Node: setup.Node, Config: config, schedules: schedules, calendar: calendar, digest: record.IDOf(written),
		driver: driver, node: setup.State, log: setup.Log, callsDone: setup.Output(DonePin).Wired(), built: time.Now(),
		asked: make(chan struct{}, 1), opened: make(chan struct{}, 1),
	}, err
}

func (r *Runner) cell() engine.Cell {
	return engine.Cell{Kind: Kind, ID: cellID(r.Flow, r.node.Key)}
}

func (r *Runner) openCell(run record.ID) engine.Cell {
	return engine.Cell{Kind: openKind, ID: r.cell().ID + "/" + run.String()}
}

func (r *Runner) journal() string { return "runs/" + r.cell().ID }

func poke(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// Produce keeps the schedule until ctx ends. It gets over every trouble, since the next run must come.
func (r *Runner) Produce(ctx context.Context) error {
	if r.schedules.options.Once {
		return nil
	}
	var tasks sync.WaitGroup
	defer r.release()
	defer tasks.Wait()
	tasks.Go(func() { r.keepSettling(ctx) })

	var going *work
	for ctx.Err() == nil {
		now, err := r.update(func(t *turn) {
			if t.leads() {
				t.takeOver()
				t.passDueTimes(r.built)
				t.startAsked()
			}
		})
		switch {
		case err != nil:
			r.report(ctx, &r.runTrouble, err)
		case going != nil && !r.owns(now, going.attempt):
			going.cut(engine.ErrCutShort)
		case going == nil && r.owns(now, now.Current.ID):
			going = r.startWork(ctx, &tasks, now.Current)
		case going == nil:
			r.runTrouble.Store(nil)
		}
		var over <-chan struct{}
		if going != nil {
			over = going.over
		}
		select {
		case <-ctx.Done():
		case <-r.asked:
		case <-time.After(r.pause(now, err)):
		case <-over:
			going = nil
		}
	}
	return ctx.Err()
}

// pause is the time to the next turn.
func (r *Runner) pause(now state, trouble error) time.Duration {
	if trouble != nil {
		return afterTrouble
	}
	if !r.schedules.store.Leads() {
		return time.Second // the term is about to end, or the lease to be renewed
	}
	next := r.calendar.Next(now.Through)
	if r.next.Store(&next); next.IsZero() {
		return longestPause
	}
	return min(time.Until(next), longestPause)
}

// work is an attempt that this process makes.
type work struct {
	attempt record.ID
	cut     context.CancelCauseFunc
	over    chan struct{}
}

func (r *Runner) startWork(ctx context.Context, tasks *sync.WaitGroup, current run) *work {
	ctx, cut := context.WithCancelCause(ctx)
	w := &work{current.ID, cut, make(chan struct{})}
	tasks.Go(func() {
		defer close(w.over)
		defer cut(nil)
		if r.report(ctx, &r.runTrouble, r.attempt(ctx, current)) {
			sleep(ctx, afterTrouble)
		}
	})
	return w
}

// report keeps an error for the status, and says whether there is one that no stop explains.
func (r *Runner) report(ctx context.Context, trouble *atomic.Pointer[error], err error) bool {
	if err == nil || ctx.Err() != nil {
		trouble.Store(nil)
		return false
	}
	if trouble.Swap(&err) == nil {
		r.log.Error().Err(err).Msg("the schedule cannot go on for now")
	}
	return true
}

func sleep(ctx context.Context, pause time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
}

// attempt runs the trigger's hop, whose commit also ends the attempt. After an error the attempt is still to be made.
func (r *Runner) attempt(ctx context.Context, current run) error {
	return r.driver.Drive(ctx, engine.OutputPin, func(h *engine.Hop, out *engine.Output) error {
		var failure string
		if branch := h.RunSource(out, current.trigger()); branch.Error != nil {
			// A receiver fails as soon as its flow stops, which is no failure of the run.
			if branch.Error.Receiving && ctx.Err() != nil {
				return ctx.Err()
			}
			failure = recordFailure(h, branch)
		}
		h.StageFindings()
		h.When(r.change(func(t *turn) {
			if r.owns(t.state, current.ID) {
				t.finish(failure)
			}
		}))
		return nil
	})
}

func (r run) trigger() record.Record {
	trigger := asRecord(r.RunID, struct {
		RunID     record.ID `json:"runId"`
		StartedAt time.Time `json:"startedAt"`
		DueAt     time.Time `json:"dueAt"`
		Manual    bool      `json:"manual"`
	}{r.RunID, r.Began, cmp.Or(r.DueAt, r.Began), r.Manual})
	trigger.Trace.Run = r.RunID
	return trigger
}

// recordFailure gives the failure's text.
func recordFailure(h *engine.Hop, branch engine.Branch) string {
	if branch.Error.Receiving {
		h.RecordOnce(branch, engine.Finished, "What was not received is left for the next run")
	} else {
		h.RecordOnce(branch, engine.Dead, engine.NobodyTookIt)
	}
	return engine.Shorten(branch.Error).Error()
}

// asRecord takes a value that always encodes.
func asRecord(id record.ID, value any) record.Record {
	payload, _ := json.Marshal(value)
	return record.Record{ID: id, Payload: payload, JSON: true, ContentType: record.JSONType}
}

// release gives up a run that a stop or deploy has cut short, so that it goes on at once, and as the same attempt.
func (r *Runner) release() {
	// If this fails, the attempt counts as interrupted.
	_, _ = r.update(func(t *turn) {
		if r.owns(t.state, t.Current.ID) {
			t.Current.Owner = ""
		}
	})
}

// Ask stores the wish for a run. If one is going, the new one follows it; wishes that come meanwhile are one.
func (r *Runner) Ask() (run record.ID, follows bool, err error) {
	_, err = r.update(func(t *turn) {
		if t.Asked.IsZero() {
			t.Asked = record.NewID(t.now)
		}
		run, follows = t.Asked, t.running()
		if t.startAsked(); !follows {
			t.Current.Owner = "" // it is for the process that keeps the schedule
		}
	})
	poke(r.asked)
	return run, follows, err
}

// Follow takes in what another process has done to the schedule.
func (r *Runner) Follow(ctx context.Context) error {
	now, err := read[state](ctx, r.schedules.store, r.cell())
	if err != nil {
		return err
	}
	if r.seen.Store(&now); now.running() && now.Current.Owner == "" {
		poke(r.asked)
	}
	return nil
}

// RunOnce makes one run, or goes on with one that was cut short, and gives its failure.
// settle must return once nothing waits in the flow that can still run.
func (r *Runner) RunOnce(ctx context.Context, settle func(context.Context) error) error {
	defer r.release()
	now, err := r.update(func(t *turn) {
		if t.takeOver(); !t.running() {
			t.start(RunAttempt{RunID: record.NewID(t.now), Manual: true})
		}
	})
	if err == nil {
		err = r.attempt(ctx, now.Current)
	}
	if err == nil {
		err = settle(ctx)
	}
	if err == nil {
		_, err = r.settleRuns(ctx)
	}
	if err == nil {
		err = settle(ctx)
	}
	if last := r.seen.Load(); err == nil && last.Last.Result == Failure {
		err = errors.New("the run of " + r.Node + " failed: " + last.Last.Error)
	}
	return err
}
