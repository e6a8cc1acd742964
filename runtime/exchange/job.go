package exchange

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"pinflow/engine"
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
	exchanges *Exchanges
	lane      *deploy.Lane
	wake      chan struct{}

	// mu is held through a round, so none starts after a pause or a cancellation has answered.
	mu     sync.Mutex
	replay Replay
	next   time.Time
}

func (j *job) run(ctx context.Context, log zerolog.Logger) {
	for {
		ended, wait, err := j.step(ctx)
		if ended || ctx.Err() != nil {
			return
		}
		if err != nil {
			log.Error().Err(err).Msg("the replay cannot go on now")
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
	j.mu.Lock()
	over := j.replay.State == Cancelled || j.replay.Position == j.replay.Total
	j.mu.Unlock()
	if over {
		err = j.close(ctx)
		return err == nil, nil, err
	}
	counts, err := j.lane.AwaitAtMost(ctx, deploy.LaneWorkers-1)
	if err != nil {
		return false, nil, err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	switch failures := j.lane.FailuresInARow.Load(); {
	case j.replay.State != Running:
		return false, nil, nil
	case failures >= PauseAfter:
		return false, nil, j.save(ctx, Paused, fmt.Sprintf("%d attempts in a row failed", failures))
	case !time.Now().Before(j.next):
		err = j.startRound(ctx, deploy.LaneWorkers-counts.Waiting)
	}
	return false, time.After(time.Until(j.next)), err
}

func (j *job) startRound(ctx context.Context, room int64) error {
	after, began := j.replay, time.Now()
	if rate := after.RatePerSecond; rate > 0 {
		room = min(room, max(1, int64(rate*round.Seconds())))
	}
	targets, err := j.targets(ctx, room)
	if err != nil {
		return err
	}
	var retries []store.Retry
	err = j.exchanges.prepare(ctx, targets, after.Terms, func(Skip) {}, func(_ string, retry store.Retry) {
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
	j.replay = after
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

// targets gives the next ones, up to the end of their piece.
func (j *job) targets(ctx context.Context, most int64) (ids []record.ID, err error) {
	const size = len(record.ID{})
	piece, err := j.exchanges.store.Document(ctx, targetsKind, j.replay.pieceID(j.replay.Position))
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
	j.mu.Lock()
	defer j.mu.Unlock()
	final := j.counted(counts)
	if final.Closed = true; final.State != Cancelled {
		final.State, final.Message = Done, ""
	}
	changes := []store.Change{final.change()}
	for at := int64(0); at < final.Total; at += targetsPerPiece {
		changes = append(changes, store.Change{Kind: targetsKind, ID: final.pieceID(at)})
	}
	if err := j.lane.Remove(context.WithoutCancel(ctx), changes...); err != nil {
		return err
	}
	j.replay = final
	return nil
}

func (j *job) counted(counts engine.Counts) Replay {
	replay := j.replay
	if !replay.Closed {
		replay.Succeeded, replay.Failed, replay.Skipped = counts.Succeeded, counts.GaveUp, replay.Position-counts.Entered
	}
	return replay
}

func (j *job) status(ctx context.Context) (Replay, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	counts, err := j.lane.Counts(ctx)
	return j.counted(counts), err
}

func (j *job) setState(ctx context.Context, state State) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.replay.State == state {
		return nil
	}
	if j.replay.State == Done || j.replay.State == Cancelled {
		return ErrReplayEnded
	}
	j.lane.FailuresInARow.Store(0)
	select {
	case j.wake <- struct{}{}:
	default:
	}
	return j.save(ctx, state, "")
}

func (j *job) save(ctx context.Context, state State, message string) error {
	after := j.replay
	after.State, after.Message = state, message
	_, err := j.exchanges.store.Change(ctx, after.change())
	if err == nil {
		j.replay = after
	}
	return err
}
