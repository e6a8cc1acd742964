package exchange

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"pinflow/engine"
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

	// version is that of the document which it was read from.
	version store.Version
}

// change fails if someone else has changed the replay since it was read.
func (r *Replay) change() store.Change {
	value, _ := json.Marshal(r) // plain values cannot fail
	return store.Change{Kind: replayKind, ID: r.ID.String(), Value: value, Expect: r.version}
}

func (r *Replay) lane() string { return "replay/" + r.ID.String() }

func (r *Replay) pieceID(position int64) string {
	return fmt.Sprintf("%s/%d", r.ID, position/targetsPerPiece)
}

// Replays runs the replay jobs. All that they know is in the store, so any process can steer one, and the leader runs it.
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
	if err := r.catchUp(ctx); err != nil {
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

	saved, err := r.stored(ctx)
	if err != nil {
		return Replay{}, err
	}
	if open := len(slices.DeleteFunc(slices.Clone(saved), func(r Replay) bool { return r.Closed })); open >= MaxOpenReplays {
		return Replay{}, invalid("replays", "%d have not ended, which is the limit; wait for one, or cancel it", open)
	}
	for _, old := range saved[min(len(saved), keptReplays-1):] {
		if old.Closed {
			changes = append(changes, store.Change{Kind: replayKind, ID: old.ID.String()})
		}
	}
	if _, err := r.exchanges.store.Change(ctx, changes...); err != nil {
		return Replay{}, err
	}
	r.attend(replay.ID)
	return replay, nil
}

// Follow takes in the replays that other processes have started or steered.
func (r *Replays) Follow(ctx context.Context, news store.News) error {
	if slices.Contains(news.Kinds, replayKind) {
		return r.catchUp(ctx)
	}
	return nil
}

func (r *Replays) catchUp(ctx context.Context) error {
	saved, err := r.stored(ctx)
	r.mu.Lock()
	for id, j := range r.open {
		if slices.ContainsFunc(saved, func(replay Replay) bool { return replay.ID == id && replay.Closed }) {
			j.cancel()
		}
	}
	r.mu.Unlock()
	for _, replay := range saved {
		if err == nil && !replay.Closed {
			r.attend(replay.ID)
		}
	}
	return err
}

// attend has a replay's job look at it, and starts that if there is none.
func (r *Replays) attend(id record.ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if j := r.open[id]; j != nil || r.ctx.Err() != nil {
		j.poke()
		return
	}
	ctx, cancel := context.WithCancel(r.ctx)
	j := &job{Exchanges: r.exchanges, id: id, log: r.log.With().Stringer("replay", id).Logger(), wake: make(chan struct{}, 1), cancel: cancel}
	r.open[id] = j
	r.running.Go(func() {
		defer cancel()
		r.exchanges.flows.AsLeader(ctx, j.run)
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.open, id)
	})
}

func (e *Exchanges) replay(ctx context.Context, id record.ID) (replay Replay, err error) {
	document, err := e.store.Document(ctx, replayKind, id.String())
	if replay.version = document.Version; err == nil {
		err = json.Unmarshal(document.Value, &replay)
	}
	return replay, err
}

func (r *Replay) count(lane engine.Counts) {
	r.Succeeded, r.Failed, r.Skipped = lane.Succeeded, lane.GaveUp, max(r.Position-lane.Entered, 0)
}

// Get gives a replay with its counts as they are now, or store.ErrNotFound.
func (r *Replays) Get(ctx context.Context, id record.ID) (Replay, error) {
	replay, err := r.exchanges.replay(ctx, id)
	if err != nil || replay.Closed {
		return replay, err
	}
	counts, err := r.exchanges.flows.LaneCounts(ctx, replay.lane())
	if err == nil && counts == (engine.Counts{}) {
		// Its lane may have gone since, with its end.
		if again, err := r.exchanges.replay(ctx, id); err != nil || again.Closed {
			return again, err
		}
	}
	replay.count(counts)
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

// SetState pauses, resumes or cancels a replay. No retry starts after it has answered; those that have begun still finish.
func (r *Replays) SetState(ctx context.Context, id record.ID, state State) (Replay, error) {
	var refusal error
	// As a condition it cannot lose a race with the job's next round.
	steer := func(cells *engine.Cells, _ *engine.Unit) {
		cell := engine.Cell{Kind: string(replayKind), ID: id.String()}
		switch now := engine.Read[Replay](cells, cell).State; now {
		case state:
		case "":
			refusal = store.ErrNotFound
		case Done, Cancelled:
			refusal = ErrReplayEnded
		default:
			replay := engine.Edit[Replay](cells, cell)
			replay.State, replay.Message = state, ""
		}
	}
	if _, err := r.exchanges.store.Commit(ctx, []*engine.Unit{{Conditions: []engine.Condition{steer}}}); err != nil || refusal != nil {
		return Replay{}, cmp.Or(err, refusal)
	}
	r.attend(id)
	return r.Get(ctx, id)
}
