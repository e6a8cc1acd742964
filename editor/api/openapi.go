package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"reflect"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime"
	"pinflow/runtime/policy"
	"pinflow/runtime/values"
)

const (
	jsonType  = "application/json"
	bytesType = "application/octet-stream"
)

// FlowDocument describes the flow file. The file itself is only ever read and written by package flows.
type FlowDocument struct {
	Schema      string            `json:"$schema,omitempty" doc:"Where text editors find the JSON Schema."`
	Format      int               `json:"format" minimum:"1"`
	ID          string            `json:"id"`
	Name        string            `json:"name"`
	Description string            `json:"description,omitempty"`
	Properties  map[string]string `json:"properties,omitempty" doc:"Expressions whose values are kept with each exchange, by name."`

	Notifications     []flows.Notification `json:"notifications,omitempty"`
	AutoPauseAfter    int                  `json:"autoPauseAfter,omitempty" doc:"The flow pauses itself after this many failures in a row; 0 is never."`
	QuietAfterMinutes float64              `json:"quietAfterMinutes,omitempty" doc:"The flow has gone quiet after this long without a result; 0 is never."`

	Nodes  []FlowNode            `json:"nodes"`
	Wires  []FlowWire            `json:"wires,omitempty"`
	Layout map[string][2]float64 `json:"layout,omitempty" doc:"The [x, y] of each node."`
}

// FlowNode describes a node in the flow file.
type FlowNode struct {
	ID     string `json:"id"`
	Type   string `json:"type"`
	Name   string `json:"name,omitempty"`
	Notes  string `json:"notes,omitempty"`
	Config object `json:"config,omitzero" doc:"Its keys are the fields of the node type."`
}

// FlowWire describes a wire in the flow file.
type FlowWire struct {
	From string `json:"from" example:"retry.MaxRetries"`
	To   string `json:"to" example:"log.Input"`
}

func newDocument(version string) *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	schemas.RegisterTypeAlias(reflect.TypeFor[huma.ErrorModel](), reflect.TypeFor[Failure]())
	schemas.RegisterTypeAlias(reflect.TypeFor[record.ID](), reflect.TypeFor[string]())
	schemas.RegisterTypeAlias(reflect.TypeFor[policy.Total](), reflect.TypeFor[*int64]())
	return &huma.OpenAPI{
		OpenAPI:  "3.1.0",
		Info:     &huma.Info{Title: "Pinflow", Version: cmp.Or(version, "unknown")},
		Security: []map[string][]string{{"token": {}}},
		Components: &huma.Components{
			Schemas:         schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
		},
	}
}

// Document gives the OpenAPI document without a running server.
func Document(version string) ([]byte, error) {
	return newServer(Options{Runtime: &runtime.Runtime{Values: &values.Values{}}, Version: version}).document()
}

func (s *server) document() ([]byte, error) { return json.MarshalIndent(s.api.OpenAPI(), "", "  ") }

// documentRoute serves the OpenAPI document. It comes after all other routes.
func (s *server) documentRoute() {
	op := operation("getOpenAPI", "GET /api/openapi.json", "Get this document")
	op.Responses["200"] = &huma.Response{Description: "OK", Content: content(jsonType, schemaOf[object](s))}
	encoded := sync.OnceValues(s.document)
	s.plainRoute(op, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		document, err := encoded()
		if err != nil {
			s.problemOf(err).write(w)
			return
		}
		w.Header().Set("Content-Type", jsonType)
		_, _ = w.Write(document) // the caller has gone
	}))
	sharpen(s.api.OpenAPI().Components.Schemas.Map())
}

// sharpen adds what Go's types do not say: lists are never null, and some texts are choices.
func sharpen(schemas map[string]*huma.Schema) {
	for _, schema := range schemas {
		for _, property := range schema.Properties {
			property.Nullable = property.Nullable && property.Type != huma.TypeArray
			if values, ok := property.AdditionalProperties.(*huma.Schema); ok {
				values.Nullable = false
			}
		}
	}
	for _, name := range []string{"Channel", "SavedChannel", "ChannelSummary"} {
		config := schemas[name].Properties["config"]
		config.Type, config.AdditionalProperties = huma.TypeObject, true
	}
	field := schemas["Field"].Properties
	field["secret"].Enum = []any{flows.SecretValue, flows.SecretHeaders, flows.SecretURL}
	field["kind"].Enum = []any{
		flows.KindText, flows.KindInteger, flows.KindNumber, flows.KindBoolean, flows.KindChoice, flows.KindCondition,
		flows.KindExpression, flows.KindValue, flows.KindList, flows.KindMap, flows.KindObject,
	}
}

// plainRoute serves and documents a call that huma does not handle.
func (s *server) plainRoute(op huma.Operation, handler http.Handler) {
	op.Responses["default"] = s.problemResponse()
	s.api.OpenAPI().AddOperation(&op)
	s.mux.Handle(op.Method+" "+op.Path, handler)
}

func schemaOf[T any](s *server) *huma.Schema {
	return s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

func content(mediaType string, schema *huma.Schema) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{mediaType: {Schema: schema}}
}

func (s *server) problemResponse() *huma.Response {
	return &huma.Response{Description: "Error", Content: content(problemType, schemaOf[Failure](s))}
}

// takesFlow documents a raw body as a flow. It comes after registering, or huma would refuse a flow with problems.
func (s *server) takesFlow(op *huma.Operation) *huma.Operation {
	return takes[FlowDocument](s, op)
}

func (s *server) givesFlow(op *huma.Operation) {
	op.Responses["200"].Content = content(jsonType, schemaOf[FlowDocument](s))
}

// mayCreate documents that a PUT answers 201 for a new document.
func mayCreate(op *huma.Operation) {
	created := *op.Responses["200"]
	created.Description = http.StatusText(http.StatusCreated)
	op.Responses["201"] = &created
}
