package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"pinflow/flows"
	"pinflow/runtime/drafts"
	"pinflow/runtime/flowtest"
	"pinflow/runtime/store"
)

// maxTestTime is how long all of a flow's tests may take in one call.
const maxTestTime = time.Minute

func (s *server) testRoutes() {
	givesObject := func(op *huma.Operation) { op.Responses["200"].Content = content(jsonType, schemaOf[object](s)) }
	givesObject(route(s, operation("getTests", "GET /api/flows/{id}/tests", "Get a flow's tests as their canonical file"), s.getTests))
	save := upload(operation("saveTests", "PUT /api/flows/{id}/tests", "Save a flow's test file"), flows.MaxFileBytes)
	mayCreate(takes[object](s, route(s, save, s.saveTests)))
	route(s, operation("deleteTests", "DELETE /api/flows/{id}/tests", "Delete a flow's tests"), s.deleteTests)
	route(s, operation("runTests", "POST /api/flows/{id}/tests/run", "Run a flow's tests against its draft, in simulated time"), s.runTests)
	route(s, operation("saveAsTest", "POST /api/deadletters/{id}/test", "Add a dead letter to its flow's tests"), s.saveAsTest)
	givesObject(route(s, operation("getFlowSchema", "GET /api/schemas/flow.json", "Get the JSON Schema of a flow file"),
		func(context.Context, *nothing) (*jsonFile, error) {
			return &jsonFile{jsonType, flows.Schema(s.Catalogue.Types())}, nil
		}))
	givesObject(route(s, operation("getTestSchema", "GET /api/schemas/tests.json", "Get the JSON Schema of a test file"),
		func(context.Context, *nothing) (*jsonFile, error) {
			return &jsonFile{jsonType, flows.TestSchema()}, nil
		}))
}

type jsonFile struct {
	ContentType string `header:"Content-Type" hidden:"true"`
	Body        []byte
}

func (s *server) getTests(ctx context.Context, in *FlowPath) (*flowFile, error) {
	doc, err := s.Drafts.Tests(ctx, in.ID)
	return &flowFile{ContentType: jsonType, ETag: etag(doc.Version), Body: doc.Value}, err
}

// draftToTest reads a draft by the catalogue alone, since a missing secret is no hindrance to a test.
func (s *server) draftToTest(ctx context.Context, id string) (*flows.Flow, flows.Problems, error) {
	stored, err := s.Drafts.Stored(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	flow, problems := s.Catalogue.Read(drafts.FileName(id), stored.Value)
	if flow == nil {
		return nil, nil, problems
	}
	return flow, problems, nil
}

// SavedTests answers a save.
type SavedTests struct {
	File     string          `json:"file" doc:"The canonical file."`
	Problems []flows.Problem `json:"problems" doc:"What it names that the draft lacks, with the canonical file's lines."`
}

func (s *server) saveTests(ctx context.Context, in *struct {
	FlowPath
	Precondition
	RawBody []byte
},
) (*written[SavedTests], error) {
	flow, _, err := s.draftToTest(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	current, err := s.Drafts.Tests(ctx, in.ID)
	expect, err := in.require(current.Version, err)
	if err != nil {
		return nil, err
	}
	tests, problems := flows.ReadTests(drafts.TestsFileName(in.ID), in.RawBody)
	if tests == nil {
		return nil, problems
	}
	version, err := s.Drafts.PutTests(ctx, in.ID, tests, expect)
	if err != nil {
		return nil, err
	}
	canonical := flows.FormatTests(tests)
	tests, _ = flows.ReadTests(tests.File, canonical)
	problems = append(flows.Problems{}, flowtest.Bind(tests, flow, s.Catalogue.Types())...)
	return wrote(expect == store.Absent, version, SavedTests{string(canonical), problems}), nil
}

func (s *server) deleteTests(ctx context.Context, in *struct {
	FlowPath
	Precondition
},
) (*nothing, error) {
	current, err := s.Drafts.Tests(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	expect, err := in.require(current.Version, nil)
	if err == nil {
		_, err = s.Drafts.PutTests(ctx, in.ID, nil, expect)
	}
	return nil, err
}

func (s *server) runTests(ctx context.Context, in *FlowPath) (*answer[List[flowtest.TestOutcome]], error) {
	flow, problems, err := s.draftToTest(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	stored, err := s.Drafts.Tests(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	tests, faults := flows.ReadTests(drafts.TestsFileName(in.ID), stored.Value)
	if err := slices.Concat(problems, faults).Err(); err != nil {
		return nil, err
	}
	tooLong := flows.Problems{{File: tests.File, Message: "the tests take more than a minute; run them with pinflow test"}}
	ctx, cancel := context.WithTimeoutCause(ctx, maxTestTime, tooLong)
	defer cancel()
	outcomes, err := flowtest.Setting{Catalogue: s.Catalogue, Values: s.Values, Policies: s.Policies, Limits: s.Limits}.Run(ctx, flow, tests)
	return wholeList(outcomes, same), err
}

// AddedTest names the test that was made of a dead letter.
type AddedTest struct {
	Flow string `json:"flow"`
	Name string `json:"name"`
}

func (s *server) saveAsTest(ctx context.Context, in *ExchangePath) (*answer[AddedTest], error) {
	x, err := s.findDeadLetter(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	r, err := s.Store.Record(ctx, x.ID)
	if err != nil {
		return nil, err
	}
	if _, err := s.Drafts.Stored(ctx, x.Flow); err != nil {
		return nil, err
	}
	name, test, err := flowtest.OfDeadLetter(x.Exchange, r, func(node string) flows.Traits { return s.Flows.Traits(x.Flow, node) })
	if err != nil {
		return nil, failure(http.StatusUnprocessableEntity, "the dead letter cannot become a test: "+err.Error())
	}
	// Someone else may save the tests meanwhile.
	for err = store.ErrConflict; errors.Is(err, store.ErrConflict); {
		err = s.Drafts.AddTest(ctx, x.Flow, name, test)
	}
	return &answer[AddedTest]{AddedTest{x.Flow, name}}, err
}
