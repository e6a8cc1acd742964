package flows_test

import (
	"fmt"
	"strings"
	"testing"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/flows"
)

type sendConfig struct {
	URL          expression.Text                 `name:"Url" required:"true"`
	Method       expression.Text                 `default:"POST" choices:"GET,POST"`
	Headers      expression.Map[expression.Text] `secret:"headers"`
	Body         expression.Value
	AcceptStatus []int `min:"100" max:"599"`
	Auth         struct {
		Type  string `default:"None" choices:"None,Bearer,Basic"`
		Token string `for:"Bearer" required:"true"`
		User  string `for:"Basic" required:"true"`
	}
}

type retryConfig struct {
	Strategy          string         `default:"1" choices:"Fixed=1,Progressive=2"`
	MaxRetries        expression.Int `default:"3" min:"0" max:"1024"`
	DeltaMilliseconds int            `default:"3000"`
	DeadLetter        bool           `default:"true"`
}

func (c retryConfig) Check() []flows.Problem {
	if c.DeltaMilliseconds < 500 {
		return []flows.Problem{{Field: "DeltaMilliseconds", Message: "is raised to 500", Warning: true}}
	}
	return nil
}

type switchConfig struct {
	Cases []struct {
		Name string               `required:"true"`
		When expression.Condition `required:"true"`
	} `pins:"true" required:"true"`
}

type queueConfig struct {
	Workers int `default:"16" min:"1"`
}

func define[C any](name string, traits flows.Traits, outputs ...flows.Pin) *engine.NodeType {
	return engine.Define[C](flows.NodeType{Name: name, Traits: traits, Outputs: outputs}, nil)
}

var output = flows.Pin{Name: "Output"}

var catalogue = engine.NewCatalogue(
	define[struct{ Path string }]("http-in", flows.Traits{Source: true, Answers: true}, output),
	define[struct{}]("http-reply", flows.Traits{Replies: true}),
	define[queueConfig]("queue", flows.Traits{Holder: true, Queues: true}, flows.Pin{Name: "Output", OwnHop: true}),
	define[retryConfig]("retry", flows.Traits{Holder: true, Catches: true}, output, flows.Pin{Name: "MaxRetries", Failure: true, OwnHop: true}),
	define[struct{}]("try-catch", flows.Traits{Catches: true}, output, flows.Pin{Name: "Catch", Failure: true}),
	define[switchConfig]("switch", flows.Traits{}, flows.Pin{Name: "Else"}),
	define[struct{}]("split", flows.Traits{Splits: true}, output, flows.Pin{Name: "Done", Joins: true}),
	define[struct{}]("return", flows.Traits{Returns: true}),
	define[struct{ Message expression.Text }]("log", flows.Traits{}, output),
	define[sendConfig]("http-client", flows.Traits{Delivers: true, Connects: true}, output),
)

// sample is valid and canonical.
const sample = `{
  "format": 1,
  "id": "orders",
  "name": "Orders <to> the warehouse & back ✓",
  "nodes": [
    {"id": "in", "type": "http-in", "notes": "one\ntwo", "config": {"Path": "orders"}},
    {"id": "queue", "type": "queue"},
    {"id": "route", "type": "switch", "config": {"Cases": [{"Name": "Large", "When": "payload.total > 50"}]}},
    {"id": "retry", "type": "retry", "config": {"Strategy": 2, "MaxRetries": 5}},
    {
      "id": "send",
      "type": "http-client",
      "config": {"Url": "http://127.0.0.1:9000/orders", "Method": "GET", "Body": {"z": 1.10, "a": 9007199254740993}, "Auth": {"Type": "Bearer", "Token": "{{ secrets.T }}"}}
    },
    {"id": "log", "type": "log", "config": {"Message": "Gave up on {{ payload.id }}: {{ error.message }}"}}
  ],
  "wires": [
    {"from": "in.Output", "to": "queue.Input"},
    {"from": "queue.Output", "to": "route.Input"},
    {"from": "route.Large", "to": "retry.Input"},
    {"from": "retry.Output", "to": "send.Input"},
    {"from": "retry.MaxRetries", "to": "log.Input"}
  ],
  "layout": {
    "in": [0, 12.5],
    "queue": [-200, 0]
  }
}
`

// edited is the sample with each pair's first text replaced by its second.
func edited(t *testing.T, pairs ...string) string {
	t.Helper()
	text := sample
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			t.Fatalf("the sample has no %s", pairs[i])
		}
		text = strings.Replace(text, pairs[i], pairs[i+1], 1)
	}
	return text
}

func read(text string) (*flows.Flow, flows.Problems) { return catalogue.Read("f.json", []byte(text)) }

func mustRead(t *testing.T, text string) *flows.Flow {
	t.Helper()
	flow, problems := read(text)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return flow
}

// sketch writes a flow from nodes such as "a:log" and wires such as "a.Output>b".
func sketch(nodes, wires string) string {
	configs := map[string]string{"http-client": `{"Url": "http://127.0.0.1"}`, "log": `{"Message": "{{ error.message }}"}`}
	var nodeLines, wireLines []string
	for node := range strings.FieldsSeq(nodes) {
		id, nodeType, _ := strings.Cut(node, ":")
		config, ok := configs[nodeType]
		if !ok {
			config = "{}"
		}
		nodeLines = append(nodeLines, fmt.Sprintf(`{"id": %q, "type": %q, "config": %s}`, id, nodeType, config))
	}
	for wire := range strings.FieldsSeq(wires) {
		from, to, _ := strings.Cut(wire, ">")
		if !strings.Contains(from, ".") {
			from += ".Output"
		}
		wireLines = append(wireLines, fmt.Sprintf(`{"from": %q, "to": "%s.Input"}`, from, to))
	}
	return fmt.Sprintf(`{"format": 1, "id": "f", "name": "F", "nodes": [%s], "wires": [%s]}`,
		strings.Join(nodeLines, ",\n"), strings.Join(wireLines, ",\n"))
}

// wantProblems checks that there is one problem for each text, which its line starts with.
func wantProblems(t *testing.T, got flows.Problems, want ...string) {
	t.Helper()
	ok := len(got) == len(want)
	for i := 0; ok && i < len(want); i++ {
		ok = strings.HasPrefix(got[i].Error(), want[i])
	}
	if !ok {
		t.Errorf("got:\n%v\nwant:\n%s", got, strings.Join(want, "\n"))
	}
}
