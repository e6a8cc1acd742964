package exchange

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"pinflow/engine/record"
	"pinflow/runtime/store"
)

const (
	replayKind store.Kind = "replays"
	// targetsKind holds each unfinished replay's targets, in pieces of targetsPerPiece ids.
	targetsKind store.Kind = "replay-targets"
)

const (
	targetsPerPiece = 2048

	// MaxOpenReplays may be unfinished at once, and keptReplays are listed in all.
	MaxOpenReplays = 20
	keptReplays    = 100
)

// minRate keeps the time between two retries within what a duration holds.
const minRate = 0.001

// ErrReplayEnded refuses to change a replay that is done or cancelled.
var ErrReplayEnded = errors.New("the replay has ended")

// State is where a replay stands.
type State string

// The states of a replay.
const (
	Running   State = "Running"
	Paused    State = "Paused"
	Done      State = "Done"
	Cancelled State = "Cancelled"
)

// Replay is a job that retries a fixed list of exchanges, oldest first. This is also its stored form.
type Replay struct {
	Terms
	ID        record.ID `json:"id"`
	CreatedAt time.Time `json:"createdAt"`
	// RatePerSecond is 0 for no limit.
	RatePerSecond float64 `json:"ratePerSecond"`
	State         State   `json:"state"`
	// Message says why it paused by itself.
	Message string `json:"message,omitempty"`

	Total int64 `json:"total"`
	// Position is how many targets were started or skipped.
	Position int64 `json:"position"`
	// Skipped targets could no longer be retried when their turn came; someone else had, for example.
	Succeeded int64 `json:"succeeded"`
	Failed    int64 `json:"failed"`
	Skipped   int64 `json:"skipped"`
	// Closed says that the three counts are final. Until then they are the lane's.
	Closed bool `json:"closed,omitempty"`
}

func (r *Replay) change() store.Change {
	value, _ := json.Marshal(r) // plain values cannot fail
	return store.Change{Kind: replayKind, ID: r.ID.String(), Value: value}
}

func (r *Replay) pieceID(position int64) string {
	return fmt.Sprintf("%s/%d", r.ID, position/targetsPerPiece)
}

// Replays runs the replay jobs.
type Replays struct {
	exchanges *Exchanges
	log       zerolog.Logger
	ctx       context.Context
	stop      context.CancelFunc
	running   sync.WaitGroup

	mu   sync.Mutex
	open map[record.ID]*job
}

// StartReplays goes on with the replays that had not ended.
func StartReplays(ctx context.Context, exchanges *Exchanges, log zerolog.Logger) (*Replays, error) {
	r := &Replays{exchanges: exchanges, log: log, open: map[record.ID]*job{}}
	r.ctx, r.stop = context.WithCancel(context.Background())
	saved, err := r.stored(ctx)
	r.mu.Lock()
	for _, replay := range saved {
		if err == nil && !replay.Closed {
			err = r.launch(ctx, replay)
		}
	}
	r.mu.Unlock()
	if err != nil {
		r.Close()
		return nil, fmt.Errorf("read the replays: %w", err)
	}
	return r, nil
}

// Close starts no more retries.
func (r *Replays) Close() {
	r.mu.Lock()
	r.stop()
	r.mu.Unlock()
	r.running.Wait()
}

// stored gives all replays, newest first.
func (r *Replays) stored(ctx context.Context) ([]Replay, error) {
	documents, err := r.exchanges.store.Documents(ctx, replayKind, "", store.Paging{})
	replays := make([]Replay, len(documents.Items))
	for i, document := range documents.Items {
		err = errors.Join(err, json.Unmarshal(document.Value, &replays[i]))
	}
	slices.Reverse(replays)
	return replays, err
}

// Preview says how many exchanges a replay would retry, and how many it would skip for each reason.
func (r *Replays) Preview(ctx context.Context, selection Selection, reset bool) (total int, skipped map[SkipReason]int, err error) {
	skipped = map[SkipReason]int{}
	targets, err := r.exchanges.targets(ctx, selection, reset, 0, func(s Skip) { skipped[s.Reason]++ })
	return len(targets), skipped, err
}

// Create fixes the targets of a selection, so that the replay's own failures never join it, and starts on them.
func (r *Replays) Create(ctx context.Context, selection Selection, terms Terms, ratePerSecond float64) (Replay, error) {
	if ratePerSecond != 0 && ratePerSecond < minRate {
		return Replay{}, invalid("ratePerSecond", "it must be at least %v, or 0 for no limit", minRate)
	}
	now := time.Now()
	targets, err := r.exchanges.targets(ctx, selection, terms.Reset, 0, func(Skip) {})
	if err != nil {
		return Replay{}, err
	}
	replay := Replay{Terms: terms, ID: record.NewID(now), CreatedAt: now.UTC(), RatePerSecond: ratePerSecond, State: Running, Total: int64(len(targets))}
	changes := []store.Change{replay.change()}
	for at := 0; at < len(targets); at += targetsPerPiece {
		var piece []byte
		for _, id := range targets[at:min(at+targetsPerPiece, len(targets))] {
			piece = append(piece, id[:]...)
		}
		changes = append(changes, store.Change{Kind: targetsKind, ID: replay.pieceID(int64(at)), Value: piece})
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.open) >= MaxOpenReplays {
		return Replay{}, invalid("replays", "%d have not ended, which is the limit; wait for one, or cancel it", len(r.open))
	}
	saved, err := r.stored(ctx)
	if err != nil {
		return Replay{}, err
	}
	for _, old := range saved[min(len(saved), keptReplays-1):] {
		if old.Closed {
			changes = append(changes, store.Change{Kind: replayKind, ID: old.ID.String()})
		}
	}
	// Once it is stored it must run, whether or not the caller stays.
	ctx = context.WithoutCancel(ctx)
	if _, err := r.exchanges.store.Change(ctx, changes...); err != nil {
		return Replay{}, err
	}
	return replay, r.launch(ctx, replay)
}

// launch needs the lock.
func (r *Replays) launch(ctx context.Context, replay Replay) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	lane, err := r.exchanges.flows.Lane(ctx, "replay/"+replay.ID.String())
	if err != nil {
		return err
	}
	j := &job{exchanges: r.exchanges, lane: lane, replay: replay, wake: make(chan struct{}, 1)}
	r.open[replay.ID] = j
	r.running.Go(func() {
		j.run(r.ctx, r.log.With().Stringer("replay", replay.ID).Logger())
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.open, replay.ID)
	})
	return nil
}

func (r *Replays) job(id record.ID) *job {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.open[id]
}

// Get gives a replay with its counts as they are now, or store.ErrNotFound.
func (r *Replays) Get(ctx context.Context, id record.ID) (replay Replay, err error) {
	if j := r.job(id); j != nil {
		return j.status(ctx)
	}
	document, err := r.exchanges.store.Document(ctx, replayKind, id.String())
	if err == nil {
		err = json.Unmarshal(document.Value, &replay)
	}
	return replay, err
}

// List gives the replays, newest first.
func (r *Replays) List(ctx context.Context) ([]Replay, error) {
	replays, err := r.stored(ctx)
	for i := range replays {
		if err == nil && !replays[i].Closed {
			replays[i], err = r.Get(ctx, replays[i].ID)
		}
	}
	return replays, err
}

// SetState pauses, resumes or cancels a replay. Retries that have begun still finish.
func (r *Replays) SetState(ctx context.Context, id record.ID, state State) (Replay, error) {
	if j := r.job(id); j != nil {
		if err := j.setState(ctx, state); err != nil {
			return Replay{}, err
		}
		return j.status(ctx)
	}
	replay, err := r.Get(ctx, id)
	if err == nil && replay.State != state {
		err = ErrReplayEnded
	}
	return replay, err
}
