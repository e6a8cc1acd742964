package api

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"pinflow/flows"
	"pinflow/runtime/audit"
	"pinflow/runtime/drafts"
	"pinflow/runtime/store"
)

// uploadTimeout is the time that a large body may take to arrive.
const uploadTimeout = time.Minute

func (s *server) flowRoutes() {
	route(s, operation("listNodeTypes", "GET /api/nodetypes", "List the node types with their pins, fields and help"), s.listNodeTypes)
	route(s, operation("listFlows", "GET /api/flows", "List the flows"), s.listFlows)
	s.givesFlow(route(s, operation("getFlow", "GET /api/flows/{id}", "Get a draft as its canonical file"), s.getFlow))
	route(s, operation("getFlowProblems", "GET /api/flows/{id}/problems", "Check a draft"), s.getProblems)
	route(s, operation("deleteFlow", "DELETE /api/flows/{id}", "Stop and delete a flow"), s.deleteFlow)

	save := upload(operation("saveFlow", "PUT /api/flows/{id}", "Save a draft, even one with problems"), flows.MaxFileBytes)
	mayCreate(s.takesFlow(route(s, save, s.saveFlow)))
	importing := upload(operation("importFlow", "POST /api/flows/import", "Make a new draft of a flow file"), flows.MaxFileBytes)
	importing.DefaultStatus = http.StatusCreated
	s.takesFlow(route(s, importing, s.importFlow))
}

func upload(op huma.Operation, maxBytes int64) huma.Operation {
	op.MaxBodyBytes, op.BodyReadTimeout = maxBytes, uploadTimeout
	return op
}

// FlowPath names a flow.
type FlowPath struct {
	ID string `path:"id"`
}

// Disposing is the parameter of calls that can remove a holder.
type Disposing struct {
	Waiting store.Disposal `query:"waiting" enum:"deadLetter,purge" doc:"What becomes of the records in holders that go. Without it, such a call is refused."`
}

func (d Disposing) described() string {
	return map[store.Disposal]string{
		store.ToDeadLetter: ", making dead letters of what waited in removed nodes",
		store.Purge:        ", purging what waited in removed nodes",
	}[d.Waiting]
}

func (s *server) listNodeTypes(context.Context, *nothing) (*answer[List[flows.NodeType]], error) {
	return typeList(s.Catalogue.Types()), nil
}

func typeList(types []flows.NodeType) *answer[List[flows.NodeType]] {
	return wholeList(types, func(t flows.NodeType) flows.NodeType {
		t.Fields = append([]flows.Field{}, t.Fields...)
		return t
	})
}

// flowFile is a flow as the very bytes of its canonical file.
type flowFile struct {
	ContentType string `header:"Content-Type" hidden:"true"`
	ETag        string `header:"ETag"`
	Body        []byte
}

func (s *server) getFlow(ctx context.Context, in *FlowPath) (*flowFile, error) {
	doc, err := s.Drafts.Stored(ctx, in.ID)
	return &flowFile{ContentType: jsonType, ETag: etag(doc.Version), Body: doc.Value}, err
}

// Checked is what is wrong with a draft.
type Checked struct {
	ID       string          `json:"id"`
	Problems []flows.Problem `json:"problems" doc:"Errors and warnings."`
	Errors   []flows.Problem `json:"errors" doc:"The problems that stop a deploy."`
	Warnings []flows.Problem `json:"warnings"`
}

func checked(d drafts.Draft) Checked {
	errs, warnings := splitWarnings(d.Problems)
	return Checked{ID: d.Flow.ID, Problems: append([]flows.Problem{}, d.Problems...), Errors: errs, Warnings: warnings}
}

func (s *server) getProblems(ctx context.Context, in *FlowPath) (*tagged[Checked], error) {
	draft, err := s.Drafts.Get(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	return &tagged[Checked]{ETag: etag(draft.Version), Body: checked(draft)}, nil
}

// SavedDraft answers a save.
type SavedDraft struct {
	Checked
	Cleaned string `json:"cleaned,omitempty" doc:"If credentials were moved into secrets: the file as it was sent, with references in their place."`
}

func (s *server) saveFlow(ctx context.Context, in *struct {
	FlowPath
	Precondition
	RawBody []byte
},
) (*written[SavedDraft], error) {
	current, err := s.Drafts.Stored(ctx, in.ID)
	expect, err := in.require(current.Version, err)
	if err != nil {
		return nil, err
	}
	draft, err := s.Drafts.Save(ctx, drafts.FileName(in.ID), in.ID, bytes.Clone(in.RawBody), expect)
	if err != nil {
		return nil, err
	}
	return wrote(expect == store.Absent, draft.Version, SavedDraft{checked(draft), string(draft.Cleaned)}), nil
}

func (s *server) importFlow(ctx context.Context, in *struct{ RawBody []byte }) (*tagged[Checked], error) {
	draft, err := s.Drafts.Import(ctx, bytes.Clone(in.RawBody))
	if err != nil {
		return nil, err
	}
	return &tagged[Checked]{ETag: etag(draft.Version), Body: checked(draft)}, nil
}

func (s *server) deleteFlow(ctx context.Context, in *struct {
	FlowPath
	Precondition
	Disposing
	Because
},
) (*nothing, error) {
	current, err := s.Drafts.Stored(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	expect, err := in.require(current.Version, nil)
	if err != nil {
		return nil, err
	}
	err = s.DeleteFlow(ctx, in.ID, expect, in.Waiting)
	return nil, s.audited(ctx, err, audit.Entry{Action: audit.Delete, Flow: in.ID, What: "the flow" + in.described(), Reason: in.Reason})
}
