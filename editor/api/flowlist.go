package api

import (
	"bytes"
	"context"
	"time"

	"pinflow/flows"
	"pinflow/runtime/deploy"
	"pinflow/runtime/drafts"
)

// FlowSummary is a flow in the list.
type FlowSummary struct {
	ID        string       `json:"id"`
	Name      string       `json:"name"`
	State     deploy.State `json:"state" enum:"Draft,Running,Paused,Stopped,Failed"`
	Revision  int          `json:"revision" doc:"0 for a flow that is not deployed."`
	Waiting   int64        `json:"waiting" doc:"The records in all its holders."`
	Changed   bool         `json:"changed" doc:"The draft differs, in more than layout, from what is deployed."`
	UpdatedAt time.Time    `json:"updatedAt"`
}

func (s *server) listFlows(ctx context.Context, in *Paging) (*answer[List[FlowSummary]], error) {
	page, err := s.Drafts.List(ctx, in.paging())
	if err != nil {
		return nil, err
	}
	list := listOf(page, func(d drafts.Draft) FlowSummary {
		return FlowSummary{ID: d.Flow.ID, Name: d.Flow.Name, UpdatedAt: d.Updated.UTC()}
	})
	for i, draft := range page.Items {
		if err := s.addStatus(ctx, &list.Body.Items[i], draft); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (s *server) addStatus(ctx context.Context, summary *FlowSummary, draft drafts.Draft) error {
	status, err := s.Flows.Status(ctx, summary.ID)
	if err != nil {
		return err
	}
	summary.State, summary.Revision, summary.Changed = status.State, status.Revision, true
	for _, node := range status.Nodes {
		summary.Waiting += node.Waiting
	}
	if status.State == deploy.Draft {
		return nil
	}
	deployed, err := s.Flows.Revision(ctx, summary.ID, status.Revision)
	summary.Changed = !bytes.Equal(deployed.Document, draft.File) && !s.onlyMoved(deployed.Document, *draft.Flow)
	return err
}

// onlyMoved reports whether a draft is the deployed file but for its layout.
func (s *server) onlyMoved(deployed []byte, draft flows.Flow) bool {
	running, _ := s.Catalogue.Read("", deployed)
	if running == nil {
		return false
	}
	running.Layout, draft.Layout = nil, nil
	return bytes.Equal(flows.Format(running), flows.Format(&draft))
}
