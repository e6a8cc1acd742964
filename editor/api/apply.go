package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"pinflow/runtime/apply"
	"pinflow/runtime/folder"
)

func (s *server) applyRoutes() {
	route(s, operation("exportFiles", "GET /api/export", "Get the deployed flows and all settings as files, without secrets"), s.exportFiles)
	applying := operation("applyFiles", "POST /api/apply", "Make the server what some files say, all or nothing, or get the plan for that")
	// As JSON text, a file has its quotes escaped.
	applying.MaxBodyBytes, applying.BodyReadTimeout = 2*folder.MaxBytes, 5*time.Minute
	route(s, applying, s.applyFiles)
}

func (s *server) exportFiles(ctx context.Context, _ *nothing) (*answer[apply.Exported], error) {
	exported, err := apply.Export(ctx, s.Runtime)
	return &answer[apply.Exported]{exported}, err
}

// Application is a folder's files, and how to apply them.
type Application struct {
	Files folder.Files `json:"files"`
	apply.Options
}

// ApplyPlan is what an apply did or would do.
type ApplyPlan struct{ apply.Plan }

func (s *server) applyFiles(ctx context.Context, in *struct{ Body Application }) (*answer[ApplyPlan], error) {
	plan, err := apply.Apply(ctx, s.Runtime, in.Body.Files, in.Body.Options)
	if refusal, ok := errors.AsType[apply.Refusal](err); ok {
		option := map[string]string{apply.RecordsWaiting: "waiting", apply.DraftEdited: "overwriteDrafts", apply.WouldWipe: "allowWipe"}[refusal.Code]
		return nil, coded(http.StatusConflict, refusal.Code, refusal.Message+"; that takes the option "+option)
	}
	if unfinished, ok := errors.AsType[apply.UnfinishedError](err); ok {
		s.log.Error().Err(unfinished).Msg("an apply was stored, and not finished")
		return nil, failure(http.StatusInternalServerError, "all was applied, but the server could not finish what follows from that; its log says why")
	}
	return &answer[ApplyPlan]{ApplyPlan{plan}}, err
}
