package schedule

import (
	"cmp"
	"context"
	"errors"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
)

const (
	// lookEvery is the shortest time between two looks at the open runs.
	lookEvery = 25 * time.Millisecond
)

// keepSettling ends each run when its last record has left the flow's holders. It holds up no other run.
func (r *Runner) keepSettling(ctx context.Context) {
	for ctx.Err() == nil {
		changed, started := r.driver.Changed(), time.Now()
		left, err := r.settleRuns(ctx)
		if r.report(ctx, &r.settleTrouble, err) {
			sleep(ctx, afterTrouble)
			continue
		}
		if left == 0 {
			changed = nil
		} else {
			// With very many runs open, looking must stay a small part of the work.
			sleep(ctx, min(max(lookEvery, 10*time.Since(started)), longestPause))
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-r.opened:
		case <-time.After(longestPause):
		}
	}
}

// settleRuns counts the runs that stay open.
func (r *Runner) settleRuns(ctx context.Context) (left int, trouble error) {
	data := r.schedules.store
	var oldest record.ID
	err := each(ctx, data, openKind, r.cell().ID+"/", func(_ string, open run) error {
		oldest = cmp.Or(oldest, open.RunID)
		waiting, err := data.WaitingInRun(ctx, open.RunID)
		if waiting > 0 {
			left++
		} else if err == nil {
			trouble = cmp.Or(trouble, r.settle(ctx, open, oldest))
		}
		return err
	})
	return left, errors.Join(trouble, err)
}

// settle may be cut off at any step, and then runs again from its start.
func (r *Runner) settle(ctx context.Context, open run, oldest record.ID) error {
	tally, mine, err := r.finalTally(open.RunID)
	if err != nil || !mine {
		return err
	}
	open.settle(tally, time.Now().UTC())
	// A run that brought nothing must not put an empty file in the place of the last one's.
	end := engine.RunEnd{Run: open.RunID, Oldest: oldest, Received: open.Result == Data && tally.Received, Failed: open.Result == Failure}
	if err := r.driver.EndWatches(end); err != nil {
		return err
	}
	if err := r.schedules.forgetLosses(ctx, open.RunID); err != nil {
		return err
	}
	closing := r.change(func(t *turn) {
		t.write(open)
		t.note(open.RunAttempt, tally.Received)
		engine.Delete[run](t.cells, r.openCell(open.RunID))
		engine.Delete[engine.Tally](t.cells, engine.TallyCell(open.RunID))
	})
	if !r.callsDone {
		return r.driver.Decide(closing)
	}
	return r.driver.Drive(ctx, DonePin, func(h *engine.Hop, out *engine.Output) error {
		callDone(h, out, open)
		// Should the lead have changed meanwhile, only one process's hop counts.
		h.Require(engine.Mark{Node: r.node.Key, Key: open.RunID.String(), Value: []byte{1}, Expires: time.Now().Add(day)})
		h.When(closing)
		return nil
	})
}

func callDone(h *engine.Hop, done *engine.Output, settled run) {
	if branch := h.RunUncounted(done, summary(settled)); branch.Error != nil {
		h.RecordOnce(branch, engine.Dead, engine.NobodyTookIt)
	}
}

// finalTally reports whether a run is still open, and this process the one to end it.
func (r *Runner) finalTally(id record.ID) (tally engine.Tally, mine bool, err error) {
	_, err = r.update(func(t *turn) {
		tally, mine = t.tally(id), t.leads() && engine.Read[run](t.cells, r.openCell(id)).RunID == id
	})
	return tally, mine, err
}

// summary is the same each time, so its deliveries have the same idempotency keys.
func summary(settled run) record.Record {
	var failure *string
	if settled.Error != "" {
		failure = &settled.Error
	}
	return asRecord(settled.RunID.Derive(0), struct {
		RunID     record.ID `json:"runId"`
		StartedAt time.Time `json:"startedAt"`
		Files     int64     `json:"files"`
		Records   int64     `json:"records"`
		Succeeded int64     `json:"succeeded"`
		GaveUp    int64     `json:"gaveUp"`
		Error     *string   `json:"error"`
	}{settled.RunID, settled.Began, settled.Files, settled.Records, settled.Succeeded, settled.GaveUp, failure})
}

// InRun implements engine.RunSource.
func (r *Runner) InRun(run record.ID) (bool, error) {
	tally, err := read[engine.Tally](context.Background(), r.schedules.store, engine.TallyCell(run))
	return tally.Open, err
}
