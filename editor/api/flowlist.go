package api

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"pinflow/editor/activity"
	"pinflow/flows"
	"pinflow/runtime/deploy"
	"pinflow/runtime/store"
)

// FlowSummary is a flow in the list.
type FlowSummary struct {
	ID          string       `json:"id"`
	Name        string       `json:"name"`
	State       deploy.State `json:"state" enum:"Draft,Running,Paused,Stopped,Failed"`
	Revision    int          `json:"revision" doc:"0 for a flow that is not deployed."`
	DeadLetters int64        `json:"deadLetters"`
	Changed     bool         `json:"changed" doc:"The draft differs, in more than layout, from what is deployed."`
	UpdatedAt   time.Time    `json:"updatedAt"`
	activity.Activity
}

func (s *server) listFlows(ctx context.Context, in *struct {
	Paging
	Text string `query:"q" maxLength:"1000" doc:"Looked for, in any letter case, in the id and the name."`
},
) (*answer[List[FlowSummary]], error) {
	page, err := s.findDrafts(ctx, in.Text, in.paging())
	if err != nil {
		return nil, err
	}
	list := listOf(page, func(draft store.Document) FlowSummary {
		return FlowSummary{ID: draft.ID, Name: flowName(draft), UpdatedAt: draft.Updated.UTC()}
	})
	for i, draft := range page.Items {
		if err := s.addActivity(ctx, &list.Body.Items[i], draft); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func flowName(draft store.Document) string { return gjson.GetBytes(draft.Value, "name").Str }

// findDrafts pages through the drafts that match. The cursor of a search is the last id that it gave.
func (s *server) findDrafts(ctx context.Context, text string, paging store.Paging) (store.Page[store.Document], error) {
	if text == "" {
		return s.Drafts.Files(ctx, paging)
	}
	page, err := s.Drafts.Files(ctx, store.Paging{})
	text = strings.ToLower(text)
	page.Items = slices.DeleteFunc(page.Items, func(draft store.Document) bool {
		return !strings.Contains(draft.ID, text) && !strings.Contains(strings.ToLower(flowName(draft)), text)
	})
	page.Total = int64(len(page.Items))
	page.Items = slices.DeleteFunc(page.Items, func(draft store.Document) bool { return draft.ID <= paging.Cursor })
	if len(page.Items) > paging.Limit {
		page.Items, page.Next = page.Items[:paging.Limit], page.Items[paging.Limit-1].ID
	}
	return page, err
}

func (s *server) addActivity(ctx context.Context, summary *FlowSummary, draft store.Document) error {
	report, err := s.activity.Report(ctx, draft.ID)
	if err != nil {
		return err
	}
	dead, err := s.Store.Exchanges(ctx, store.Query{Flow: draft.ID, DeadLetters: true}, store.Paging{Limit: 1})
	if err != nil {
		return err
	}
	summary.State, summary.Revision, summary.Activity = report.State, report.Revision, report.Activity
	summary.DeadLetters, summary.Changed = dead.Total, true
	if report.State != deploy.Draft {
		summary.Changed, err = s.differs(ctx, draft, report.Revision)
	}
	return err
}

// comparisons remembers which drafts differ from what runs, since the list is polled and reading a flow compiles it.
type comparisons struct {
	sync.Mutex
	known map[comparison]bool
}

// A version is never used again, so what is known of a comparison stays true.
type comparison struct {
	flow     string
	draft    store.Version
	revision int
}

const maxComparisons = 10_000

func (s *server) differs(ctx context.Context, draft store.Document, revision int) (bool, error) {
	s.compared.Lock()
	defer s.compared.Unlock()
	key := comparison{draft.ID, draft.Version, revision}
	if differs, ok := s.compared.known[key]; ok {
		return differs, nil
	}
	deployed, err := s.Flows.Revision(ctx, draft.ID, revision)
	if err != nil {
		return false, err
	}
	if s.compared.known == nil || len(s.compared.known) >= maxComparisons {
		s.compared.known = map[comparison]bool{}
	}
	differs := !bytes.Equal(deployed.Document, draft.Value) && !bytes.Equal(s.withoutLayout(deployed.Document), s.withoutLayout(draft.Value))
	s.compared.known[key] = differs
	return differs, nil
}

func (s *server) withoutLayout(file []byte) []byte {
	flow, _ := s.Catalogue.Read("", file)
	if flow == nil {
		return file
	}
	flow.Layout = nil
	return flows.Format(flow)
}
