package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"pinflow/engine/config"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime/audit"
	"pinflow/runtime/schedule"
)

const maxPreviewTimes = 1000

func (s *server) scheduleRoutes() {
	route(s, operation("listSchedules", "GET /api/schedules", "List the deployed schedules, with their health"), s.listSchedules)
	takes[SchedulePreview](s, route(s, operation("previewSchedule", "POST /api/schedules/preview", "Say when a schedule would run"), s.previewSchedule))
	route(s, operation("runSchedule", "POST /api/flows/{id}/nodes/{node}/run", "Start a schedule's run now, or as soon as the one that is going ends; or roll up an Aggregate"), s.runSchedule)
	route(s, operation("listRuns", "GET /api/flows/{id}/nodes/{node}/runs", "List a schedule's attempts, newest first"), s.listRuns)
}

// Schedule is a deployed schedule node.
type Schedule struct{ schedule.Overview }

func (s *server) listSchedules(ctx context.Context, in *struct {
	Flow string `query:"flow"`
},
) (*answer[List[Schedule]], error) {
	all, err := s.ScheduleOverviews(ctx, in.Flow)
	return wholeList(all, func(o schedule.Overview) Schedule { return Schedule{o} }), err
}

// AskedRun names the run that was asked for.
type AskedRun struct {
	RunID   record.ID `json:"runId,omitzero"`
	Follows bool      `json:"follows" doc:"Another run is going, and this one starts when that ends."`
}

func (s *server) runSchedule(ctx context.Context, in *nodeAction) (*answer[AskedRun], error) {
	if s.Flows.Traits(in.ID, in.Node).Gathers {
		_, err := s.runNodeNow(ctx, in)
		return &answer[AskedRun]{}, err
	}
	run, follows, err := s.RunSchedule(ctx, in.ID, in.Node)
	return &answer[AskedRun]{AskedRun{run, follows}}, s.actedOn(ctx, in, audit.RunNow, 0, err)
}

func (s *server) listRuns(ctx context.Context, in *struct {
	NodePath
	Paging
},
) (*answer[List[schedule.RunAttempt]], error) {
	runner, err := s.Schedule(in.ID, in.Node)
	if err != nil {
		return nil, s.explain(ctx, in.ID, err)
	}
	page, err := runner.Attempts(ctx, in.paging())
	return listOf(page, same), err
}

// SchedulePreview is a schedule node's config, with two more keys.
type SchedulePreview struct {
	_     struct{}  `additionalProperties:"true"`
	From  time.Time `json:"from,omitzero" doc:"The times come after this one. Default: now."`
	Count int       `json:"count,omitempty" minimum:"1" maximum:"1000" doc:"Default: 5."`
}

// DueTimes are when a schedule runs.
type DueTimes struct {
	Times    []time.Time `json:"times" doc:"In UTC."`
	TimeZone string      `json:"timeZone"`
}

func (s *server) previewSchedule(_ context.Context, in *struct{ RawBody []byte }) (*answer[DueTimes], error) {
	asked, keys := SchedulePreview{From: time.Now(), Count: 5}, map[string]json.RawMessage{}
	if json.Unmarshal(in.RawBody, &keys) != nil {
		return nil, failure(http.StatusBadRequest, "the body must be a JSON object")
	}
	if err := json.Unmarshal(in.RawBody, &asked); err != nil || asked.Count < 1 || asked.Count > maxPreviewTimes || asked.From.Year() > 8000 {
		return nil, invalid(flows.Problem{Message: fmt.Sprintf("from must be a time such as 2030-01-31T00:00:00Z, and count from 1 to %d", maxPreviewTimes)})
	}
	maps.DeleteFunc(keys, func(key string, _ json.RawMessage) bool {
		return strings.EqualFold(key, "from") || strings.EqualFold(key, "count")
	})
	calendar, err := s.calendarOf(keys)
	if err != nil {
		return nil, err
	}
	return &answer[DueTimes]{DueTimes{calendar.First(asked.Count, asked.From), calendar.Zone.String()}}, nil
}

// calendarOf reads a config as part of a flow, so that it gets the same reading and the same problems.
func (s *server) calendarOf(keys map[string]json.RawMessage) (*schedule.Calendar, error) {
	file, err := json.Marshal(map[string]any{
		"format": 1, "id": "preview", "name": "Preview", "wires": []any{},
		"nodes": []any{map[string]any{"id": "schedule", "type": "schedule", "config": keys}},
	})
	flow, problems := s.Catalogue.Read("", file)
	for i := range problems {
		problems[i].Line, problems[i].Node = 0, ""
	}
	if err = cmp.Or(err, problems.Err()); err != nil {
		return nil, err
	}
	scope := expression.NewPool(s.Values).Get()
	defer scope.Release()
	decoded, err := config.Decode[schedule.Config](flow.Nodes[0].Config, scope)
	if problem, ok := errors.AsType[flows.Problem](err); ok {
		return nil, invalid(problem)
	}
	calendar, _ := decoded.Calendar() // decoding has checked it
	return calendar, err
}
