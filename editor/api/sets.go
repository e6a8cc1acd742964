package api

import (
	"context"
	"encoding/json"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"pinflow/runtime/store"
	"pinflow/runtime/values"
)

// setRoutes serves the globals or the partners. one and many end the operations' ids.
func (s *server) setRoutes(collection, one, many string, sets *values.Sets) {
	h, path := setHandlers{sets}, " /api/"+collection
	route(s, operation("list"+many, "GET"+path, "List the "+collection), h.list)
	route(s, operation("get"+one, "GET"+path+"/{id}", "Get one set of values"), h.get)
	mayCreate(route(s, operation("put"+one, "PUT"+path+"/{id}", "Replace one set of values"), h.put))
	route(s, operation("delete"+one, "DELETE"+path+"/{id}", "Delete one set of values"), h.delete)
}

// object is a JSON object that keeps its order and digits.
type object struct{ json.RawMessage }

// Schema describes it to huma.
func (object) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}
}

// ValueSet is a set of globals, or a partner.
type ValueSet struct {
	ID        string    `json:"id"`
	Values    object    `json:"values"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// NewValues replaces a set's values. It admits a ValueSet, so what was read can be sent back.
type NewValues struct {
	ID        string `json:"id,omitempty" doc:"Ignored."`
	Values    object `json:"values"`
	UpdatedAt string `json:"updatedAt,omitempty" doc:"Ignored."`
}

func valueSet(doc store.Document) ValueSet {
	return ValueSet{ID: doc.ID, Values: object{doc.Value}, UpdatedAt: doc.Updated.UTC()}
}

// SetPath names a set.
type SetPath struct {
	ID string `path:"id"`
}

type setHandlers struct{ sets *values.Sets }

func (h setHandlers) list(ctx context.Context, in *Paging) (*answer[List[ValueSet]], error) {
	page, err := h.sets.List(ctx, in.paging())
	return listOf(page, valueSet), err
}

func (h setHandlers) get(ctx context.Context, in *SetPath) (*tagged[ValueSet], error) {
	doc, err := h.sets.Get(ctx, in.ID)
	return &tagged[ValueSet]{ETag: etag(doc.Version), Body: valueSet(doc)}, err
}

func (h setHandlers) put(ctx context.Context, in *struct {
	SetPath
	Creating
	Body NewValues
},
) (*written[ValueSet], error) {
	current, missing := h.sets.Get(ctx, in.ID)
	expect, err := in.expect(current.Version, missing)
	if err != nil {
		return nil, err
	}
	version, err := h.sets.Put(ctx, in.ID, in.Body.Values.RawMessage, expect)
	return wrote(missing != nil, version, ValueSet{ID: in.ID, Values: in.Body.Values, UpdatedAt: time.Now().UTC()}), err
}

func (h setHandlers) delete(ctx context.Context, in *struct {
	SetPath
	Precondition
},
) (*nothing, error) {
	current, err := h.sets.Get(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	expect, err := in.expect(current.Version, nil)
	if err != nil {
		return nil, err
	}
	return nil, h.sets.Delete(ctx, in.ID, expect)
}
