package trial_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/nodes"
	"pinflow/nodes/files"
	"pinflow/runtime/trial"
)

type values struct{ t *testing.T }

func (values) Global(_, _ string) (json.RawMessage, bool)  { return []byte(`"shop.example"`), true }
func (values) Partner(_, _ string) (json.RawMessage, bool) { return nil, false }
func (v values) Secret(name string) (string, bool) {
	v.t.Errorf("the secret %s was read", name)
	return "", false
}

// try runs a flow whose nodes are "id type [config]" and whose wires are "from.Pin>to", and checks that no file appears.
func try(t *testing.T, given trial.Trial, wires string, nodeList ...string) (trial.Result, error) {
	t.Helper()
	var wireList []string
	for i, node := range nodeList {
		parts := append(strings.SplitN(node, " ", 3), "{}")
		nodeList[i] = fmt.Sprintf(`{"id":%q,"type":%q,"config":%s}`, parts[0], parts[1], parts[2])
	}
	for wire := range strings.FieldsSeq(wires) {
		from, to, _ := strings.Cut(wire, ">")
		if !strings.Contains(from, ".") {
			from += ".Output"
		}
		wireList = append(wireList, fmt.Sprintf(`{"from":%q,"to":"%s.Input"}`, from, to))
	}
	dir := t.TempDir()
	outside := engine.Define(flows.NodeType{Name: "lookup", Outputs: []flows.Pin{{Name: "Output"}}, Traits: flows.Traits{Connects: true}},
		func(struct{}, *engine.Setup) (engine.Node, error) { panic("a node that connects was built") })
	catalogue := engine.NewCatalogue(append(nodes.All(nodes.Options{Files: files.Options{Dir: dir}}), outside)...)
	file := fmt.Sprintf(`{"format":1,"id":"f","name":"F","nodes":[%s],"wires":[%s]}`, strings.Join(nodeList, ","), strings.Join(wireList, ","))
	given.Flow, given.Problems = catalogue.Read("f.json", []byte(file))
	given.Values = values{t}
	result, err := trial.Run(t.Context(), catalogue, given)
	if written, _ := os.ReadDir(dir); len(written) > 0 {
		t.Errorf("the trial wrote %v", written)
	}
	return result, err
}

func story(steps []trial.Step) string {
	var told []string
	for _, step := range steps {
		told = append(told, strings.TrimSuffix(fmt.Sprintf("%s:%s.%s", step.Kind, step.Node, step.Pin), "."))
	}
	return strings.Join(told, " ")
}

const (
	in   = `in http-in {"Path":"orders"}`
	send = `send http-client {"Url":"https://{{ globals.a.host }}/{{ payload.id }}?key={{ secrets.KEY }}","Into":"payload.answer","Auth":{"Type":"Bearer","Token":"{{ secrets.KEY }}"}}`
)

func TestTrialsTellWhatHappened(t *testing.T) {
	type mocks = map[string][]engine.MockAnswer
	mainJob := func(retry string) []string {
		return []string{in, "queue queue", "retry retry " + retry, send, `log log {"Message":"lost {{ error.status }}"}`}
	}
	const (
		mainWires = "in>queue queue>retry retry>send retry.MaxRetries>log"
		accepted  = "passed:in.Output accepted:in passed:queue.Output "
		attempt   = "passed:retry.Output called:send "
	)
	for name, c := range map[string]struct {
		nodes       []string
		start       string
		wires, want string
		mocks       mocks
		shows       []string
	}{
		"delivered at the second attempt": {
			nodes: mainJob(`{"DeltaMilliseconds":3600000}`), wires: mainWires, mocks: mocks{"send": {{Status: 503}, {Body: `{"n":1.10}`}}},
			want: accepted + attempt + "failed:send waits:retry " + attempt + "ended:send.Output",
			shows: []string{
				`POST https://shop.example/9007199254740993?key=***`, `"atMilliseconds":3600000`,
				`{\"id\":9007199254740993,\"answer\":{\"n\":1.10}}`, `{\"status\":200}`,
			},
		},
		"given up": {
			nodes: mainJob(`{"MaxRetries":1}`), wires: mainWires, mocks: mocks{"send": {{Status: 400, Body: "no"}}},
			want:  accepted + attempt + "failed:send waits:retry " + attempt + "failed:send deadLetter:retry passed:retry.MaxRetries logged:log ended:log.Output",
			shows: []string{"400: BadRequest: no", "lost 400"},
		},
		"given up with no dead letter": {
			nodes: mainJob(`{"MaxRetries":0,"DeadLetter":false}`), wires: mainWires, mocks: mocks{"send": {{Failure: "refused"}}},
			want: accepted + attempt + "failed:send passed:retry.MaxRetries logged:log ended:log.Output",
		},
		"any type that connects or delivers is mocked": {
			nodes: []string{`rows file-in {"Path":"a.jsonl"}`, "find lookup", `out file-out {"Path":"b.jsonl"}`}, start: "rows", wires: "rows>find find>out",
			mocks: mocks{"find": {{Body: "found"}}, "out": {{Failure: "disk full"}}},
			want:  "passed:rows.Output called:find passed:find.Output called:out failed:out deadLetter:rows", shows: []string{"found", "disk full"},
		},
		"a catch replies": {
			nodes: []string{in, "try try-catch", `no throw {"Message":"no"}`, `reply http-reply {"Status":409}`}, wires: "in>try try>no try.Catch>reply",
			want: "passed:in.Output passed:try.Output failed:no passed:try.Catch replied:in", shows: []string{`"status":409`},
		},
		"an unwired catch takes nothing": {
			nodes: []string{in, "try try-catch", `no throw {"Message":"no"}`}, wires: "in>try try>no",
			want: "passed:in.Output passed:try.Output failed:no refused:in",
		},
		"from a node in the middle, to an unwired queue": {
			nodes: []string{in, `way switch {"Cases":[{"Name":"Big","When":"payload.id > 5"}]}`, "queue queue"}, start: "way", wires: "in>way way.Big>queue",
			want: "passed:way.Input passed:way.Big stays:queue",
		},
		"an address that is a secret": {
			nodes: []string{in, `send http-client {"Url":"{{ secrets.HOOK }}"}`}, wires: "in>send",
			want: "passed:in.Output called:send ended:send.Output accepted:in", shows: []string{"POST https://***"},
		},
		"problems count only once they are reached": {
			nodes: []string{in, "log log", "log queue", "other http-client", "what unknown", "ok log", "bad filter"}, wires: "in>ok ok>bad what>gone",
			want: "passed:in.Output logged:ok passed:ok.Output failed:bad refused:in", shows: []string{"until its problem is fixed: When"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if c.start == "" {
				c.start = "in"
			}
			result, err := try(t, trial.Trial{Node: c.start, Payload: []byte(`{"id":9007199254740993}`), Mocks: c.mocks}, c.wires, c.nodes...)
			if got := story(result.Steps); err != nil || got != c.want || result.Stopped != "" {
				t.Fatalf("got  %s\nwant %s\n%v %s", got, c.want, err, result.Stopped)
			}
			all, _ := json.Marshal(result)
			for _, text := range c.shows {
				if !strings.Contains(string(all), text) {
					t.Errorf("%s is not in %s", text, all)
				}
			}
		})
	}
}

func TestTrialsStopAtTheirLimits(t *testing.T) {
	for _, c := range []struct{ payload, wires, want string }{
		{"1", "go>queue queue>log log>queue", "1000 steps"},
		{"[" + strings.Repeat("1,", 400_000) + "1]", "go>split", "1000 steps"},
		{strings.Repeat("a", 60_000), "go>queue queue>queue", "steps came to more than 8 MiB"},
	} {
		result, err := try(t, trial.Trial{Node: "go", Payload: []byte(c.payload)}, c.wires, "go inject", "queue queue", "log log", "split split")
		if err != nil || !strings.Contains(result.Stopped, c.want) || len(result.Steps) > trial.MaxSteps {
			t.Errorf("%s: stopped by %q after %d steps: %v", c.wires, result.Stopped, len(result.Steps), err)
		}
	}
}

func TestAButtonSendsItsOwnPayload(t *testing.T) {
	result, err := try(t, trial.Trial{Node: "go"}, "", `go inject {"Payload":"{{ 6 * 7 }}"}`)
	if err != nil || result.Steps[0].Record.Payload != "42" {
		t.Fatal(result, err)
	}
}

func TestBadSamplesAreRefused(t *testing.T) {
	for want, given := range map[string]trial.Trial{
		`no node "gone"`:        {Node: "gone"},
		"must be a JSON object": {Node: "in", Meta: []byte("[]")},
		"not valid JSON":        {Node: "in", Meta: []byte("{")},
		"at most 1 MiB":         {Node: "in", Payload: make([]byte, trial.MaxSampleBytes+1)},
	} {
		if _, err := try(t, given, "", in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestATrialWaitsKeepsStateAndHearsOfDeadLetters(t *testing.T) {
	result, err := try(t, trial.Trial{Node: "count", Payload: []byte("{}"), State: []byte(`{"n":6}`)}, "count>wait wait>fail heard>note",
		`count set-state {"Values":{"n":"{{ state.n + 1 }}"}}`, `wait delay {"Seconds":86400,"Key":"id"}`, `fail throw {"Message":"no"}`,
		"heard on-dead-letter", `note log {"Message":"{{ error.message }} {{ state.n }}"}`)
	if err != nil || !slices.ContainsFunc(result.Steps, func(step trial.Step) bool { return step.Text == "no 7" }) {
		t.Fatalf("got %+v, %v", result, err)
	}
}
