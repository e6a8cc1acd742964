package exchange

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"pinflow/engine/record"
	"pinflow/runtime/deploy"
	"pinflow/runtime/store"
)

const (
	// PauseAfter is how many failures in a row pause a replay.
	PauseAfter = 10
	// A round is one synced write. It starts this much of the rate at most, so the partner sees no burst.
	round      = 20 * time.Millisecond
	storePause = time.Second
)

// job feeds a replay's targets into its lane, no more at a time than can run at once. Its position
// is stored together with the retries that it starts, so a crash neither skips nor repeats one.
type job struct {
	*Exchanges
	id     record.ID
	log    zerolog.Logger
	wake   chan struct{}
	cancel context.CancelFunc

	// replay is as the step has read it.
	replay Replay
	lane   *deploy.Lane
	next   time.Time
}

// poke does nothing to a nil job.
func (j *job) poke() {
	if j != nil {
		select {
		case j.wake <- struct{}{}:
		default:
		}
	}
}

func (j *job) run(ctx context.Context) {
	for {
		ended, wait, err := j.step(ctx)
		switch {
		case ended || ctx.Err() != nil:
			return
		case errors.Is(err, store.ErrConflict): // someone has steered it meanwhile
			continue
		case err != nil:
			j.log.Error().Err(err).Msg("the replay cannot go on now")
			wait = time.After(storePause)
		}
		select {
		case <-wait:
		case <-j.wake:
		case <-ctx.Done():
			return
		}
	}
}

// step does what is due, and gives what to wait for: nil for a change of state.
func (j *job) step(ctx context.Context) (ended bool, wait <-chan time.Time, err error) {
	was := j.replay.State
	if err := j.read(ctx); err != nil || j.replay.Closed {
		return err == nil || errors.Is(err, store.ErrNotFound), nil, err
	}
	switch {
	case j.replay.State == Cancelled || j.replay.Position == j.replay.Total:
		err = j.close(ctx)
		return err == nil, nil, err
	case j.replay.State == Paused:
		return false, nil, nil
	case was == Paused:
		j.lane.FailuresInARow.Store(0)
	}
	counts, err := j.lane.AwaitAtMost(ctx, deploy.LaneWorkers-1)
	if err != nil {
		return false, nil, err
	}
	if failures := j.lane.FailuresInARow.Load(); failures >= PauseAfter {
		j.replay.State, j.replay.Message = Paused, fmt.Sprintf("%d attempts in a row failed", failures)
		_, err = j.store.Change(ctx, j.replay.change())
		return false, nil, err
	}
	if !time.Now().Before(j.next) {
		err = j.startRound(ctx, deploy.LaneWorkers-counts.Waiting)
	}
	return false, time.After(time.Until(j.next)), err
}

func (j *job) read(ctx context.Context) error {
	replay, err := j.Exchanges.replay(ctx, j.id)
	if err != nil {
		return err
	}
	if j.replay = replay; !replay.Closed {
		j.lane, err = j.flows.Lane(ctx, replay.lane())
	}
	return err
}

func (j *job) startRound(ctx context.Context, room int64) error {
	after, began := j.replay, time.Now()
	if rate := after.RatePerSecond; rate > 0 {
		room = min(room, max(1, int64(rate*round.Seconds())))
	}
	targets, err := j.nextTargets(ctx, room)
	if err != nil {
		return err
	}
	var retries []store.Retry
	err = j.prepare(ctx, targets, after.Terms, func(Skip) {}, func(_ string, retry store.Retry) {
		retry.Planned = after.CreatedAt
		retries = append(retries, retry)
	})
	if err != nil {
		return err
	}
	after.Position += int64(len(targets))
	if err := j.lane.Start(ctx, retries, after.change()); err != nil {
		return err
	}
	if rate := after.RatePerSecond; rate > 0 {
		started := len(slices.DeleteFunc(retries, func(retry store.Retry) bool { return retry.Refusal != nil }))
		// Timers fire a little late. Making up for a part of a round keeps the rate; more would be a burst.
		if began.Sub(j.next) > round/2 {
			j.next = began
		}
		j.next = j.next.Add(time.Duration(float64(started) / rate * float64(time.Second)))
	}
	return nil
}

// nextTargets goes up to the end of their piece.
func (j *job) nextTargets(ctx context.Context, most int64) (ids []record.ID, err error) {
	const size = len(record.ID{})
	piece, err := j.store.Document(ctx, targetsKind, j.replay.pieceID(j.replay.Position))
	if err != nil {
		return nil, err
	}
	left := piece.Value[int(j.replay.Position%targetsPerPiece)*size:]
	for id := range slices.Chunk(left[:min(len(left), int(most)*size)], size) {
		ids = append(ids, record.ID(id))
	}
	return ids, nil
}

// close waits for the last results, and stores the counts in place of the lane and the targets.
func (j *job) close(ctx context.Context) error {
	counts, err := j.lane.AwaitAtMost(ctx, 0)
	if err != nil {
		return err
	}
	final := j.replay
	final.count(counts)
	if final.Closed = true; final.State != Cancelled {
		final.State, final.Message = Done, ""
	}
	changes := []store.Change{final.change()}
	for at := int64(0); at < final.Total; at += targetsPerPiece {
		changes = append(changes, store.Change{Kind: targetsKind, ID: final.pieceID(at)})
	}
	return j.lane.Remove(context.WithoutCancel(ctx), changes...)
}
