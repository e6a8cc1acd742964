package examples_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/flows/examples"
	"pinflow/nodes"
	"pinflow/runtime/flowtest"
)

var catalogue = engine.NewCatalogue(nodes.All(nodes.Options{})...)

// eachExample fails for an example that has no tests.
func eachExample(t *testing.T, check func(t *testing.T, name string, flow, tests []byte)) {
	if len(examples.Flows()) == 0 {
		t.Fatal("there are no examples")
	}
	for _, name := range examples.Flows() {
		t.Run(name, func(t *testing.T) {
			flow, _ := examples.Files.ReadFile(name)
			tests, err := examples.Files.ReadFile(strings.TrimSuffix(name, ".json") + flows.TestSuffix)
			if err != nil {
				t.Fatalf("every example needs tests (see docs/testing.md): %v", err)
			}
			check(t, name, flow, tests)
		})
	}
}

func TestEveryExamplePassesItsTests(t *testing.T) {
	eachExample(t, func(t *testing.T, name string, flowFile, testFile []byte) {
		flow, problems := catalogue.Read(name, flowFile)
		tests, faults := flows.ReadTests("its tests", testFile)
		if problems != nil || faults != nil {
			t.Fatal(problems, faults)
		}
		setting, err := flowtest.Setting{Catalogue: catalogue, Limits: engine.Limits{MaxRetryAfter: 1 << 50}}.Around(name, flow)
		if err != nil {
			t.Fatal(err)
		}
		outcomes, err := setting.Run(t.Context(), flow, tests)
		if err != nil {
			t.Fatal(err)
		}
		for _, outcome := range outcomes {
			if len(outcome.Differences) > 0 {
				t.Errorf("%+v", outcome)
			}
		}
	})
}

func validator(t *testing.T, schema []byte) func(file []byte) error {
	read := func(data []byte) any {
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		return document
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", read(schema)); err != nil {
		t.Fatal(err)
	}
	compiled := compiler.MustCompile("schema.json")
	return func(file []byte) error { return compiled.Validate(read(file)) }
}

func TestEveryExampleFitsTheSchemas(t *testing.T) {
	asFlow, asTests := validator(t, flows.Schema(catalogue.Types())), validator(t, flows.TestSchema())
	eachExample(t, func(t *testing.T, _ string, flow, tests []byte) {
		if err := asFlow(flow); err != nil {
			t.Error(err)
		}
		if err := asTests(tests); err != nil {
			t.Error(err)
		}
	})
	for _, wrong := range []string{`"expect":{"snet":{}}`, `"expect":{}`, `"expect":{"replies":{"at":"soon"}}`, `"expect":{"replies":"1"}`} {
		if asTests([]byte(`{"tests":[{"name":"a","send":{},`+wrong+`}]}`)) == nil {
			t.Errorf("the schema takes %s", wrong)
		}
	}
}

func TestTheSchemaAndTheReaderAgreeOnAConfig(t *testing.T) {
	validate := validator(t, flows.Schema(catalogue.Types()))
	for node, valid := range map[string]bool{
		`"retry","config":{"MaxRetries":"{{ payload.n }}","Strategy":2}`: true,
		`"http-in","config":{"Path":"a","Auth":"Public"}`:                true,
		`"switch","config":{"Cases":[{"Name":"A","When":"true"}]}`:       true,
		`"retry","config":{"MaxRetrys":1}`:                               false,
		`"retry","config":{"MaxRetries":-1}`:                             false,
		`"retry","config":{"MaxRetries":"many"}`:                         false,
		`"retry","config":{"Strategy":"Random"}`:                         false,
		`"http-in","config":{"Path":"a","Auth":"Nobody"}`:                false,
		`"switch","config":{"Cases":[{"Name":"A"}]}`:                     false,
		`"http-client"`: false,
		`"queeu"`:       false,
	} {
		file := []byte(`{"$schema":"flow.schema.json","format":1,"id":"f","name":"F","nodes":[{"id":"n","type":` + node + `}]}`)
		flow, problems := catalogue.Read("f.json", file)
		if err := validate(file); (err == nil) != valid || (problems.Err() == nil) != valid {
			t.Errorf("%s: the schema says %v, and the reader %v", node, err, problems)
		}
		if !bytes.HasPrefix(flows.Format(flow), []byte("{\n  \"$schema\": \"flow.schema.json\",")) {
			t.Errorf("$schema is not kept: %s", flows.Format(flow))
		}
	}
}
