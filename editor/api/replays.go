package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"pinflow/engine/record"
	"pinflow/runtime/audit"
	"pinflow/runtime/exchange"
	"pinflow/runtime/store"
)

// defaultRate is a pace that a partner which has just come back can be expected to take.
const defaultRate = 10

func (s *server) replayRoutes() {
	create := upload(operation("createReplay", "POST /api/replays", "Start a job that retries any number of exchanges at a pace"), maxSelectionBytes)
	create.DefaultStatus = http.StatusCreated
	route(s, create, s.createReplay)
	route(s, upload(operation("previewReplay", "POST /api/replays/preview", "Count what a replay would retry and skip"), maxSelectionBytes), s.previewReplay)
	route(s, operation("listReplays", "GET /api/replays", "List the last 100 replays, newest first"), s.listReplays)
	route(s, operation("getReplay", "GET /api/replays/{id}", "Get a replay's progress"), s.getReplay)
	route(s, operation("cancelReplay", "DELETE /api/replays/{id}", "Cancel a replay"), s.setReplay(exchange.Cancelled, audit.CancelReplay))
	route(s, operation("pauseReplay", "POST /api/replays/{id}/pause", "Pause a replay"), s.setReplay(exchange.Paused, audit.PauseReplay))
	route(s, operation("resumeReplay", "POST /api/replays/{id}/resume", "Resume a replay"), s.setReplay(exchange.Running, audit.ResumeReplay))
}

// ReplayRequest asks for a replay.
type ReplayRequest struct {
	BulkRequest
	RatePerSecond *float64 `json:"ratePerSecond,omitempty" minimum:"0" maximum:"1000000" doc:"10 unless given; 0 is no limit."`
}

// Replay is a job that retries a fixed list of exchanges.
type Replay struct {
	ID            record.ID      `json:"id"`
	State         exchange.State `json:"state" enum:"Running,Paused,Done,Cancelled"`
	Message       string         `json:"message,omitempty" doc:"Why it paused by itself."`
	Total         int64          `json:"total"`
	Done          int64          `json:"done" doc:"Those that succeeded, failed or were skipped."`
	Succeeded     int64          `json:"succeeded"`
	Failed        int64          `json:"failed"`
	Skipped       int64          `json:"skipped" doc:"Those that could no longer be retried when their turn came."`
	Running       int64          `json:"running" doc:"Those that were started and have no result yet."`
	RatePerSecond float64        `json:"ratePerSecond"`
	Reset         bool           `json:"reset"`
	Reason        string         `json:"reason,omitempty"`
	CreatedAt     time.Time      `json:"createdAt"`
}

func replayOf(r exchange.Replay) Replay {
	done := r.Succeeded + r.Failed + r.Skipped
	return Replay{
		ID: r.ID, State: r.State, Message: r.Message, Total: r.Total, Done: done, Running: r.Position - done,
		Succeeded: r.Succeeded, Failed: r.Failed, Skipped: r.Skipped,
		RatePerSecond: r.RatePerSecond, Reset: r.Reset, Reason: r.Reason, CreatedAt: r.CreatedAt,
	}
}

func (s *server) createReplay(ctx context.Context, in *struct{ Body ReplayRequest }) (*answer[Replay], error) {
	selection, _, err := s.selection(in.Body.Selecting)
	if err != nil {
		return nil, err
	}
	rate := float64(defaultRate)
	if in.Body.RatePerSecond != nil {
		rate = *in.Body.RatePerSecond
	}
	replay, err := s.Replays.Create(ctx, selection, in.Body.terms(), rate)
	s.auditSelection(ctx, audit.Entry{Action: audit.Replay, Count: replay.Total, Reason: replay.Reason}, in.Body.Selecting, selection)
	return &answer[Replay]{replayOf(replay)}, err
}

// ReplayPreview is what a replay would do.
type ReplayPreview struct {
	Total   int                         `json:"total"`
	Skipped map[exchange.SkipReason]int `json:"skipped" doc:"How many for each of a bulk retry's reasons."`
}

func (s *server) previewReplay(ctx context.Context, in *struct{ Body ReplayRequest }) (*answer[ReplayPreview], error) {
	selection, malformed, err := s.selection(in.Body.Selecting)
	if err != nil {
		return nil, err
	}
	total, skipped, err := s.Replays.Preview(ctx, selection, in.Body.terms().Reset)
	if malformed != nil {
		skipped[exchange.NotFound] += len(malformed)
	}
	return &answer[ReplayPreview]{ReplayPreview{total, skipped}}, err
}

func (s *server) listReplays(ctx context.Context, _ *nothing) (*answer[List[Replay]], error) {
	replays, err := s.Replays.List(ctx)
	return wholeList(replays, replayOf), err
}

// ReplayPath names a replay.
type ReplayPath struct {
	ID string `path:"id"`
}

func (p ReplayPath) answer(find func(record.ID) (exchange.Replay, error)) (*answer[Replay], error) {
	id, _ := record.ParseID(p.ID) // no replay has the zero id
	replay, err := find(id)
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("replay %q: %w", p.ID, err)
	}
	return &answer[Replay]{replayOf(replay)}, err
}

func (s *server) getReplay(ctx context.Context, in *ReplayPath) (*answer[Replay], error) {
	return in.answer(func(id record.ID) (exchange.Replay, error) { return s.Replays.Get(ctx, id) })
}

type replayChange struct {
	ReplayPath
	Because
}

func (s *server) setReplay(state exchange.State, action audit.Action) func(context.Context, *replayChange) (*answer[Replay], error) {
	return func(ctx context.Context, in *replayChange) (*answer[Replay], error) {
		changed, err := in.answer(func(id record.ID) (exchange.Replay, error) { return s.Replays.SetState(ctx, id, state) })
		what := fmt.Sprintf("replay %s, at %d of %d", in.ID, changed.Body.Done, changed.Body.Total)
		return changed, s.audited(ctx, err, audit.Entry{Action: action, What: what, Reason: in.Reason})
	}
}
