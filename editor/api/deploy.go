package api

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pinflow/flows"
	"pinflow/runtime/audit"
	"pinflow/runtime/deploy"
	"pinflow/runtime/store"
)

func (s *server) deployRoutes() {
	route(s, operation("deployFlow", "POST /api/flows/{id}/deploy", "Run the draft as a new revision, or say what that would do"), s.deployFlow)
	route(s, operation("stopFlow", "POST /api/flows/{id}/stop", "Stop a flow; its records stay"), s.control(s.Flows.Stop, audit.Stop))
	route(s, operation("pauseFlow", "POST /api/flows/{id}/pause", "Pause every holder and self-starting source"), s.control(s.Flows.Pause, audit.Pause))
	route(s, operation("resumeFlow", "POST /api/flows/{id}/resume", "Run a paused or stopped flow"), s.control(s.Flows.Resume, audit.Resume))
	route(s, operation("getFlowStatus", "GET /api/flows/{id}/status", "Get a flow's state and counters"), s.getStatus)
	route(s, operation("listRevisions", "GET /api/flows/{id}/revisions", "List a flow's revisions, newest first"), s.listRevisions)
	s.givesFlow(route(s, operation("getRevision", "GET /api/flows/{id}/revisions/{n}", "Get a revision as its canonical file"), s.getRevision))
}

// Deployment is what a deploy did or would do.
type Deployment struct {
	deploy.Plan
	Deployed bool            `json:"deployed" doc:"False for a preview."`
	Warnings []flows.Problem `json:"warnings"`
}

func (s *server) deployFlow(ctx context.Context, in *struct {
	FlowPath
	Precondition
	Disposing
	Because
	Preview bool `query:"preview" doc:"Change nothing."`
},
) (*answer[Deployment], error) {
	draft, err := s.Drafts.Get(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	if _, err := in.expect(draft.Version, nil); err != nil {
		return nil, err
	}
	if err := draft.Problems.Err(); err != nil {
		return nil, err
	}
	result := Deployment{Deployed: !in.Preview, Warnings: checked(draft).Warnings}
	if result.Plan, err = s.Flows.Preview(ctx, draft.Flow); err == nil && !in.Preview {
		result.Revision, err = s.Deploy(ctx, draft.Flow, in.Waiting)
		what := fmt.Sprintf("revision %d%s", result.Revision, in.described())
		err = s.audited(ctx, err, audit.Entry{Action: audit.Deploy, Flow: in.ID, What: what, Reason: in.Reason})
	}
	if problems, ok := errors.AsType[flows.Problems](err); ok {
		err = draft.Flow.Locate(problems)
	}
	return &answer[Deployment]{result}, err
}

type controlInput struct {
	FlowPath
	Precondition
	Because
}

// control makes the handler of a call that changes a flow's state and answers with its status.
func (s *server) control(change func(ctx context.Context, flow string) error, action audit.Action) func(context.Context, *controlInput) (*answer[deploy.Status], error) {
	return func(ctx context.Context, in *controlInput) (*answer[deploy.Status], error) {
		current, err := s.Drafts.Stored(ctx, in.ID)
		if err != nil {
			return nil, err
		}
		if _, err := in.expect(current.Version, nil); err != nil {
			return nil, err
		}
		if err := s.audited(ctx, change(ctx, in.ID), audit.Entry{Action: action, Flow: in.ID, Reason: in.Reason}); err != nil {
			return nil, err
		}
		return s.getStatus(ctx, &in.FlowPath)
	}
}

func (s *server) getStatus(ctx context.Context, in *FlowPath) (*answer[deploy.Status], error) {
	status, err := s.Flows.Status(ctx, in.ID)
	if err == nil && status.State == deploy.Draft {
		_, err = s.Drafts.Stored(ctx, in.ID)
	}
	return &answer[deploy.Status]{status}, err
}

// RevisionSummary is a revision in the list.
type RevisionSummary struct {
	Number     int       `json:"number"`
	DeployedAt time.Time `json:"deployedAt"`
}

func (s *server) listRevisions(ctx context.Context, in *struct {
	FlowPath
	Paging
},
) (*answer[List[RevisionSummary]], error) {
	page, err := s.Flows.Revisions(ctx, in.ID, in.paging())
	if err == nil && page.Total == 0 {
		_, err = s.Drafts.Stored(ctx, in.ID)
	}
	return listOf(page, func(r deploy.Revision) RevisionSummary {
		return RevisionSummary{Number: r.Number, DeployedAt: r.DeployedAt.UTC()}
	}), err
}

func (s *server) getRevision(ctx context.Context, in *struct {
	FlowPath
	Number int `path:"n" minimum:"1"`
},
) (*flowFile, error) {
	revision, err := s.Flows.Revision(ctx, in.ID, in.Number)
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("revision %d of flow %q: %w", in.Number, in.ID, err)
	}
	return &flowFile{ContentType: jsonType, Body: revision.Document}, err
}
