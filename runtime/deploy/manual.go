package deploy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/commit"
)

// ByHand is the reason why no retry follows a manual one.
const ByHand = "This attempt was started by hand, so it is not retried by itself and spends no budget"

// postponement is how long a manual retry waits while a holder in its branch is full, or the store cannot be read.
const postponement = time.Second

// RevisionFor gives the deployed revision, on which an exchange's branch can run again, or an ErrNotDeployed.
func (d *Deployer) RevisionFor(x *engine.Exchange) (int, error) {
	f := d.all()[x.Flow]
	if f == nil {
		return 0, ErrNotDeployed
	}
	rev := f.current.Load()
	if rev == nil {
		return 0, fmt.Errorf("%w: its revision does not build", ErrNotDeployed)
	}
	if _, err := rev.graph.BranchOf(x); err != nil {
		return 0, fmt.Errorf("%w with that branch: %w", ErrNotDeployed, err)
	}
	return rev.graph.Revision, nil
}

// laneHost runs a lane's entries. They run in a paused or stopped flow too, since someone asked for each.
type laneHost struct{ *Lane }

func (l laneHost) Holding(string) (engine.Holding, bool) {
	return engine.Holding{Workers: LaneWorkers}, l.runs()
}

func (l laneHost) Run(e *engine.Entry) {
	d := l.deployer
	pending, err := d.store.Exchange(d.hops, e.Last)
	var r record.Record
	if err == nil {
		r, err = d.store.Record(d.hops, e.Last)
	}
	if err != nil {
		d.options.Log.Error().Err(err).Msg("cannot read a manual retry")
		l.postpone(e)
		return
	}
	x := &pending.Exchange
	f, rev, err := d.enterRevision(x.Flow, x.Revision)
	if errors.Is(err, commit.ErrClosed) {
		l.workers.GiveBack(e)
		return
	}
	var out *engine.Output
	if err == nil {
		defer rev.leave()
		out, err = rev.graph.BranchOf(x)
	}
	if err == nil {
		err = rev.markEndedRun(&r.Trace)
	}
	if err != nil {
		x.Error = record.Unrecoverable("the branch cannot run: %v", err)
	} else {
		x.Error = d.stillUnreadable(x, r)
	}
	if x.Error != nil {
		l.finish(f, e, x, nil, nil)
		return
	}
	if p := rev.nodes[x.Node].plan.Load(); p != nil && !p.roomAhead() {
		l.postpone(e)
		return
	}
	h := rev.graph.Begin(rev.callers)
	h.RunManual(out, x, r)
	result, files := h.End(nil)
	if result.Interrupted {
		l.workers.GiveBack(e)
		return
	}
	l.finish(f, e, x, result.Unit, files)
}

// markEndedRun keeps a late row from waiting for its run's end in a node that never heard of that end.
func (r *revision) markEndedRun(trace *record.Trace) (err error) {
	var open bool
	if trace.Run.IsZero() {
		return nil
	}
	// A receiver's rows belong to the run of the schedule that called it.
	for id := range r.nodes {
		if source, ok := r.graph.Node(id).(engine.RunSource); ok && !open && err == nil {
			open, err = source.InRun(trace.Run)
		}
	}
	if !open {
		trace.Run = record.EndedRun
	}
	return err
}

// stillUnreadable keeps a line that its source could not read from being sent on as text, until it is corrected.
func (d *Deployer) stillUnreadable(x *engine.Exchange, r record.Record) *record.Error {
	if x.Node != x.Source || r.JSON || !x.Correction.IsZero() {
		return nil
	}
	first, err := d.store.Exchange(context.Background(), x.Chain)
	if err == nil && first.Error != nil && first.Error.Node == x.Source {
		return first.Error
	}
	return nil
}

func (l *Lane) postpone(e *engine.Entry) {
	time.AfterFunc(postponement, func() { l.workers.GiveBack(e) })
}

// finish commits a retry's result with what its hop staged, if it had one.
func (l *Lane) finish(f *flow, e *engine.Entry, x *engine.Exchange, unit *engine.Unit, files []engine.Syncer) {
	if unit == nil {
		unit = &engine.Unit{Flow: x.Flow, Revision: x.Revision}
	}
	x.FinishedOn = time.Now()
	attempt, counts := engine.Attempt{Exchange: *x, Fate: engine.Finished}, engine.Counts{Succeeded: 1}
	if x.Error == nil {
		l.FailuresInARow.Store(0)
	} else {
		l.FailuresInARow.Add(1)
		attempt.Fate, attempt.Reason, counts = engine.Dead, ByHand, engine.Counts{GaveUp: 1}
	}
	unit.Claimed, unit.Attempts = e, append(unit.Attempts, attempt)
	unit.Counts = append(unit.Counts, engine.Count{Node: l.key, Counts: counts})
	job := f.job(unit, files)
	job.Owner = laneOwner{f, l}
	l.deployer.committer.Later(job)
}

// laneOwner has the flow count what a manual retry put into its holders.
type laneOwner struct {
	*flow
	lane *Lane
}

// Rider gives none, or a commit that the flow has a part in would count its calls twice.
func (laneOwner) Rider() *engine.Unit { return nil }

func (o laneOwner) Dropped(unit *engine.Unit) {
	o.flow.Dropped(unit)
	o.lane.workers.GiveBack(unit.Claimed)
}
