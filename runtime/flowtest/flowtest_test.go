package flowtest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/nodes"
	"pinflow/runtime/flowtest"
)

var catalogue = engine.NewCatalogue(nodes.All(nodes.Options{})...)

const (
	in   = `in http-in {"Path":"a"}`
	send = `send http-client {"Url":"https://erp.example/a"}`
)

// chain makes a flow of nodes that are written as "id type [config]", each wired to the next.
func chain(t *testing.T, list ...string) *flows.Flow {
	t.Helper()
	var nodeList, wires []string
	for i, node := range list {
		parts := append(strings.SplitN(node, " ", 3), "{}")
		nodeList = append(nodeList, fmt.Sprintf(`{"id":%q,"type":%q,"config":%s}`, parts[0], parts[1], parts[2]))
		if i > 0 {
			wires = append(wires, fmt.Sprintf(`{"from":"%s.Output","to":"%s.Input"}`, strings.Fields(list[i-1])[0], parts[0]))
		}
	}
	flow, problems := catalogue.Read("f.json", fmt.Appendf(nil, `{"format":1,"id":"f","name":"F","nodes":[%s],"wires":[%s]}`,
		strings.Join(nodeList, ","), strings.Join(wires, ",")))
	if problems.Err() != nil {
		t.Fatal(problems)
	}
	return flow
}

// verdict gives a test's problems or differences, and nothing if it passes. The test's keys are on line 2.
func verdict(t *testing.T, flow *flows.Flow, keys string) string {
	t.Helper()
	tests, problems := flows.ReadTests("f.test.json", []byte(`{"globals":{"shop":{"vat":1.20,"city":"Ulm"}},"tests":[`+"\n"+`{"name":"T",`+keys+`}]}`))
	if problems != nil {
		return problems.Error()
	}
	setting, _ := flowtest.Setting{Catalogue: catalogue}.Around(t.TempDir()+"/flows/f.json", flow)
	outcomes, err := setting.Run(t.Context(), flow, tests)
	if err != nil {
		return err.Error()
	}
	var lines []string
	for _, d := range outcomes[0].Differences {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s", d.What, d.Want, d.Got)))
	}
	return strings.Join(lines, "\n")
}

func TestATypoIsAnErrorWithItsLine(t *testing.T) {
	flow := chain(t, in, "retry retry", send)
	for keys, want := range map[string]string{
		`"send":{},"expcet":{"deadLetters":0}`:                                      `did you mean "expect"`,
		`"send":{},"expect":{}`:                                                     "cannot be empty",
		`"send":{},"expect":{"sent":{}}`:                                            "cannot be empty",
		`"send":{},"expect":{"sent":{"send":{"paylaod":1}}}`:                        `did you mean "payload"`,
		`"send":{},"expect":{"sent":{"send":{"has":{}}}}`:                           "cannot be empty",
		`"send":{},"expect":{"sent":{"send":{"at":"4"}}}`:                           "no length of time",
		`"send":{},"expect":{"sent":{"send":0,"send":1}}`:                           "repeated key",
		`"send":{},"expect":{"sent":{"sned":0}}`:                                    `did you mean "send"`,
		`"send":{},"expect":{"sent":{"send.Output":0}}`:                             "has no node",
		`"send":{},"expect":{"sent":{"retry":0}}`:                                   "sends nothing outside",
		`"send":{},"expect":{"pins":{"retry":0}}`:                                   "names no pin",
		`"send":{},"expect":{"pins":{"retry.MaxRetrys":0}}`:                         `did you mean "MaxRetries"`,
		`"send":{},"expect":{"pins":{"retry.MaxRetries":0}}`:                        "has no wire",
		`"send":{},"expect":{"deadLetters":{"node":"rety"}}`:                        `did you mean "retry"`,
		`"expect":{"deadLetters":0}`:                                                "nothing happens",
		`"for":"1s","send":{"at":"2s"},"expect":{"deadLetters":0}`:                  "never sent",
		`"send":{"to":"inn"},"expect":{"deadLetters":0}`:                            "has no node",
		`"send":{},"mocks":{"in":{}},"expect":{"deadLetters":0}`:                    "nothing calls this node",
		`"send":{},"mocks":{"send":{"records":{}}},"expect":{"deadLetters":0}`:      `use "body"`,
		`"send":{},"mocks":{"send":{"status":503,"times":2}},"expect":{"logged":0}`: "the last answer repeats",
	} {
		if got := verdict(t, flow, keys); !strings.HasPrefix(got, "f.test.json:2: ") || !strings.Contains(got, want) {
			t.Errorf("%s\ngot %q, want %q", keys, got, want)
		}
	}
}

func TestEachCheckPassesAndCanFail(t *testing.T) {
	const order = `"send":{"payload":{"id":9007199254740993,"total":1.10,"tags":["a"]},"meta":{"k":1}},`
	const failing = order + `"mocks":{"send":{"status":400,"body":"no"}},`
	delivers := chain(t, in, "queue queue", `log log {"Message":"Order {{ payload.id }}"}`, send)
	replies := chain(t, in, `keep set-state {"Values":{"n":"{{ state.n + 1 }}"}}`, `reply http-reply {"Status":201,"Headers":{"X-A":"b"}}`)
	for _, c := range []struct {
		flow                            *flows.Flow
		before, expect, right, wrong, d string
	}{
		{delivers, order, `"sent":{"send":%s}`, `1`, `2`, "sent.send: how many 2 1"},
		{delivers, order, `"sent":{"send":{"at":"%s"}}`, `0s`, `1h`, "sent.send[0].at 1h 0s"},
		{delivers, order, `"sent":{"send":{"call":"%s https://erp.example/a"}}`, `POST`, `PUT`, "sent.send[0].call PUT"},
		{delivers, order, `"sent":{"send":{"has":{"id":%s}}}`, `9007199254740993`, `9007199254740992`, "sent.send[0].has.id 9007199254740992 9007199254740993"},
		{delivers, order, `"sent":{"send":{"has":{"total":%s}}}`, `1.10`, `1.1`, "sent.send[0].has.total 1.1 1.10"},
		{delivers, order, `"sent":{"send":{"has":{%s}}}`, `"tags":["a"]`, `"gone":null`, "sent.send[0].has.gone null (nothing)"},
		{delivers, order, `"sent":{"send":{"has":{"tags":%s}}}`, `["a"]`, `[]`, "sent.send[0].has.tags has 1 items, not 0"},
		{delivers, order, `"sent":{"send":{"payload":{"total":1.10,%s"id":9007199254740993}}}`, `"tags":["a"],`, ``, `sent.send[0].payload.tags (nothing) ["a"]`},
		{delivers, `"send":{"payload":"a;b"},`, `"sent":{"send":{"payload":%s}}`, `"a;b"`, `{}`, "sent.send[0].payload is no JSON"},
		{delivers, order, `"sent":{"send":{"contains":"%s"}}`, `1.10`, `1.11`, "sent.send[0].contains"},
		{delivers, order, `"pins":{"log.input":{"meta":{"k":%s}}}`, `1`, `"1"`, `pins.log.Input[0].meta.k "1" 1`},
		{delivers, order, `"logged":{"message":"Order %s"}`, `9007199254740993`, `9`, "logged[0].message"},
		{delivers, failing, `"deadLetters":{"node":"%s"}`, `queue`, `send`, "deadLetters[0].node send queue"},
		{delivers, failing, `"deadLetters":{"error":"%s"}`, `400: BadRequest: no`, `503`, "deadLetters[0].error"},
		{delivers, failing, `"deadLetters":{"reason":"%s"}`, `No Retry`, `budget`, "deadLetters[0].reason"},
		{delivers, failing, `"logged":1%s`, `,"deadLetters":1`, ``, "deadLetters: how many 0 1"},
		{delivers, order + `"mocks":{"queue":{"error":"full"}},`, `"sent":{"send":0}%s`, `,"replies":{"status":500}`, ``, "replies that report a failure: how many 0 1"},
		{delivers, `"send":{"to":"send"},"mocks":{"%s":{}},`, `"logged":0`, `send`, `log`, "mocks.log is never used"},
		{replies, `"state":{"n":1},` + order, `"replies":{"status":%s}`, `201`, `202`, "replies[0].status 202 201"},
		{replies, `"state":{"n":1},` + order, `"replies":{"headers":{"x-a":"%s"}}`, `b`, `c`, "replies[0].headers.x-a c b"},
		{replies, `"state":{"n":1},"send":[{},{}],`, `"state":{"n":%s}`, `3`, `2`, "state.n 2 3"},
	} {
		keys := c.before + `"expect":{` + c.expect + `}`
		if got := verdict(t, c.flow, fmt.Sprintf(keys, c.right)); got != "" {
			t.Errorf("%s fails with %s: %s", keys, c.right, got)
		}
		if got := verdict(t, c.flow, fmt.Sprintf(keys, c.wrong)); !strings.HasPrefix(got, c.d) {
			t.Errorf("%s with %s\ngot %q, want %q", keys, c.wrong, got, c.d)
		}
	}
}

func TestAllThatWaitsFollowsTheSimulatedClock(t *testing.T) {
	const three = `"send":[{"payload":1},{"payload":2,"at":"30s"},{"payload":3,"at":"61s"}],`
	for _, c := range []struct {
		nodes []string
		keys  string
	}{
		{[]string{in, `p policy {"Groups":[{"name":"G","appliesTo":["Error"],"matchers":[{"type":"regex","pattern":".*"}],"budget":{"maxAttemptsPerError":2,"maxAttemptsTotal":9,"delayStrategy":{"type":"exponential"}}}]}`, send},
			`"send":{},"mocks":{"send":{"status":503}},"expect":{"sent":{"send":[{"at":"0s"},{"at":"1s"},{"at":"3s"}]},"deadLetters":1}`},
		{[]string{in, `a aggregate {"Seconds":60}`, send}, three + `"expect":{"sent":{"send":[{"at":"1m","payload":[1,2]},{"at":"121s","payload":[3]}]}}`},
		{[]string{in, `a aggregate {"Count":4}`, send}, three + `"expect":{"sent":{"send":0}}`},
		{[]string{in, `a aggregate`, send}, `"send":[{"payload":1},{"to":"a.flush","at":"5s"}],"expect":{"sent":{"send":{"at":"5s","payload":[1]}}}`},
		{[]string{in, `q queue {"RatePerSecond":2}`, send}, `"send":[{},{},{}],"expect":{"sent":{"send":[{"at":"0s"},{"at":"500ms"},{"at":"1s"}]}}`},
		{[]string{in, `d delay {"Until":"2020-03-01T12:00:00Z"}`, `s set {"Payload":"{{ now().Format('Jan 2 15:04') }} {{ globals.shop.vat }} {{ globals.shop.city }}"}`},
			`"start":"2020-02-29T00:00:00Z","globals":{"shop":{"city":"Bonn"}},"send":{},"expect":{"pins":{"s.Output":{"at":"36h","payload":"Mar 1 12:00 1.20 Bonn"}}}`},
		{[]string{`tick inject {"EverySeconds":20,"Payload":"{{ now().Second() }}"}`, send}, `"for":"45s","expect":{"sent":{"send":[{"payload":20},{"payload":40}]}}`},
		{[]string{`s schedule {"Cron":"0 9 * * *","TimeZone":"Europe/Berlin"}`, send}, `"start":"2030-03-30T00:00:00Z","for":"48h","expect":{"sent":{"send":[{"at":"8h"},{"at":"31h"}]}}`},
		{[]string{in, `w webhook {"EventType":"a"}`}, `"send":{},"mocks":{"w":[{"status":500,"times":2},{}]},"expect":{"sent":{"w":[{"at":"0s"},{"at":"5s"},{"at":"35s","has":{"type":"a"}}]}}`},
		{[]string{in, "r retry", `s set {"Payload":1}`, send},
			`"send":{},"mocks":{"s":[{"status":503},{"body":2}]},"expect":{"sent":{"send":{"at":"3s","payload":2}}}`},
	} {
		if got := verdict(t, chain(t, c.nodes...), c.keys); got != "" {
			t.Errorf("%v: %s", c.nodes, got)
		}
	}
}

func TestATestThatCannotRunToItsEndFails(t *testing.T) {
	if got := verdict(t, chain(t, in, "q queue", `p policy {"Policy":"gone"}`, send), `"send":{},"expect":{"deadLetters":1}`); !strings.Contains(got, `no policy "gone"`) {
		t.Error(got)
	}
	if got := verdict(t, chain(t, `tick inject {"EverySeconds":1}`, send), `"for":"9000h","expect":{"deadLetters":0}`); !strings.Contains(got, "was stopped") {
		t.Error(got)
	}
}

func TestADeadLetterBecomesATestThatPassesAndHoldsNoCredential(t *testing.T) {
	flow := chain(t, in, "queue queue", send)
	x := engine.Exchange{Node: "queue", Pin: "Output", StartedOn: time.Now(), Error: &record.Error{Node: "send", Status: 401, Body: `{"token":"hunter2"}`}}
	for _, payload := range []string{`{"n":1.10,"auth":{"pin":"hunter2"},"links":["https://a.example/?sig=hunter2"]}`, `n=1.10&password=hunter2`, `"1.10"`} {
		r := record.Record{Payload: []byte(payload), Meta: []byte(`{"query":{"api_key":"hunter2"}}`)}
		_, test, err := flowtest.OfDeadLetter(x, r, func(node string) flows.Traits { return flows.Traits{Delivers: node == "send"} })
		if err != nil || strings.Contains(string(test), "hunter2") || !strings.Contains(string(test), "1.10") {
			t.Fatalf("%s: %v", test, err)
		}
		tests, problems := flows.AddTest("f.test.json", nil, test)
		if problems != nil {
			t.Fatal(problems)
		}
		if outcomes, err := (flowtest.Setting{Catalogue: catalogue}).Run(t.Context(), flow, tests); err != nil || len(outcomes[0].Differences) > 0 {
			t.Errorf("%s: %v %v", test, outcomes, err)
		}
	}
}
