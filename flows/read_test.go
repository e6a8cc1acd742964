package flows_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"pinflow/flows"
)

// faults each replace a text of the sample, and give one problem.
var faults = []struct{ name, old, next, want string }{
	{"unknown top-level key", `"layout"`, `"layuot"`, `24: layuot: unknown key "layuot"; did you mean "layout"?`},
	{"missing id", `"id": "orders",`, ``, `1: id: is required`},
	{"empty id", `"id": "orders"`, `"id": ""`, `3: id: is required`},
	{"id that is no slug", `"id": "orders"`, `"id": "../My Orders"`, `3: id: "../My Orders" is no slug`},
	{"newer format", `"format": 1`, `"format": 2`, `2: format: format 2 is newer`},
	{"format zero", `"format": 1`, `"format": 0`, `2: format: must be 1`},
	{"format as text", `"format": 1`, `"format": "1"`, `2: format: must be a number, not text`},
	{"repeated top-level key", `"nodes"`, `"description": "", "Description": "x", "nodes"`, `5: description: repeated key "Description"`},
	{"unknown node key", `"notes"`, `"note"`, `6: in.note: unknown key "note"; did you mean "notes"?`},
	{"unknown type", `"type": "retry"`, `"type": "rerty"`, `9: retry.type: unknown node type "rerty"; did you mean "retry"?`},
	{"repeated id", `"type": "queue"}`, `"type": "queue"}, {"id": "in", "type": "queue"}`, `7: in.id: repeated id "in"; it is first used on line 6`},
	{"node id with a dot", `"type": "queue"}`, `"type": "queue"}, {"id": "a.b", "type": "queue"}`, `7: a.b.id: "a.b" cannot be a node's id`},
	{"node without id", `"type": "queue"}`, `"type": "queue"}, {"type": "queue"}`, `7: nodes[2].id: is required`},
	{"node that is no object", `"type": "queue"}`, `"type": "queue"}, 7`, `7: nodes[2]: must be an object, not a number`},
	{"config that is no object", `"type": "queue"`, `"type": "queue", "config": []`, `7: queue.config: must be an object, not a list`},
	{"unknown config key", `"MaxRetries": 5`, `"Retries": 5`, `9: retry.Retries: unknown key "Retries"; did you mean "MaxRetries"?`},
	{"repeated config key", `"MaxRetries": 5`, `"MaxRetries": 5, "maxretries": 6`, `9: retry.MaxRetries: repeated key`},
	{"repeated key in a value", `"a": 9007`, `"z": 9007`, `13: send.Body.z: repeated key`},
	{"expression in a key", `"a": 9007`, `"{{ id }}": 9007`, `13: send.Body.{{ id }}: a key cannot hold {{ }}`},
	{"out of range", `"MaxRetries": 5`, `"MaxRetries": -1`, `9: retry.MaxRetries: -1 is out of range: it must be from 0 to 1024`},
	{"beyond any integer", `"MaxRetries": 5`, `"DeltaMilliseconds": 1e30`, `9: retry.DeltaMilliseconds: 1e30 is out of range`},
	{"list item out of range", `"Method": "GET"`, `"AcceptStatus": [404, 99]`, `13: send.AcceptStatus[1]: 99 is out of range`},
	{"fraction", `"MaxRetries": 5`, `"MaxRetries": 1.5`, `9: retry.MaxRetries: must be a whole number, not 1.5`},
	{"number as text", `"MaxRetries": 5`, `"MaxRetries": "5"`, `9: retry.MaxRetries: must be a whole number, not text`},
	{"null", `"MaxRetries": 5`, `"DeadLetter": null`, `9: retry.DeadLetter: must be true or false, not null`},
	{"unknown choice", `"Strategy": 2`, `"Strategy": "Progrssive"`, `9: retry.Strategy: unknown choice "Progrssive"; did you mean "Progressive"?`},
	{"unknown alias", `"Strategy": 2`, `"Strategy": 3`, `9: retry.Strategy: unknown choice "3"; use one of Fixed, Progressive`},
	{"missing required key", `"Url": "http://127.0.0.1:9000/orders", `, ``, `13: send.Url: is required`},
	{"empty required key", `http://127.0.0.1:9000/orders`, ``, `13: send.Url: is required and cannot be empty`},
	{"required for a type", `{"Type": "Bearer", "Token": "{{ secrets.T }}"}`, `"basic"`, `13: send.Auth.User: is required`},
	{"key of another type", `"Type": "Bearer", `, ``, `13: send.Auth.Token: applies only when Type is Bearer`},
	{"broken condition", `payload.total > 50`, `payload.total >`, `8: route.Cases[0].When: `},
	{"broken expression in a value", `1.10`, `["{{ 1 + }}"]`, `13: send.Body.z[0]: `},
	{"record in a plain field", `"Path": "orders"`, `"Path": "{{ payload.a }}"`, `6: in.Path: is worked out once, at deploy`},
	{"secret out of scope", `payload.id`, `secrets.T`, `15: log.Message: secrets.T is out of scope`},
	{"case named like a pin", `50"}`, `50"}, {"Name": "else", "When": "true"}`, `8: route.Cases[1].Name: the node already has a pin "else"`},
	{"repeated case", `50"}`, `50"}, {"Name": "LARGE", "When": "true"}`, `8: route.Cases[1].Name: the node already has a pin`},
	{"expression as a pin", `50"}`, `50"}, {"Name": "{{ 1 }}", "When": "true"}`, `8: route.Cases[1].Name: "{{ 1 }}" cannot name a pin`},
	{"wire to nothing", `"send.Input"`, `"sned.Input"`, `21: sned.Input: there is no node "sned"; did you mean "send"?`},
	{"unknown pin", `retry.MaxRetries`, `retry.MaxRetrys`, `22: retry.MaxRetrys: unknown output pin "MaxRetrys"; did you mean "MaxRetries"?`},
	{"wire into an output", `"send.Input"`, `"send.Output"`, `21: send.Output: "Output" is no input pin`},
	{"wire into a source", `"send.Input"`, `"in.Input"`, `21: in.Input: unknown pin "Input"; http-in has no input pin`},
	{"wire without a pin", `"send.Input"`, `"send"`, `21: wires[3].to: "send" names no pin`},
	{"unknown wire key", `"send.Input"`, `"send.Input", "label": 1`, `21: wires[3].label: unknown key`},
	{"repeated wire", `"log.Input"}`, `"log.Input"}, {"from": "in.output", "to": "queue.INPUT"}`, `22: in.Output: repeated wire to "queue.Input"; it is first given on line 18`},
	{"cycle", `"log.Input"}`, `"log.Input"}, {"from": "log.Output", "to": "retry.Input"}`, `22: log.Output: this wire closes a cycle with no Queue in it: retry → log → retry`},
	{"malformed position", `[0, 12.5]`, `[0]`, `25: layout.in: must be two numbers`},
	{"position of no node", `"queue": [`, `"qeue": [`, `26: layout.qeue: warning: there is no node "qeue"`},
	{"the type's own rule", `"MaxRetries": 5`, "\n\"DeltaMilliseconds\": 1", `10: retry.DeltaMilliseconds: warning: is raised to 500`},
}

func TestEachFaultIsNamedAndSurvivesFormatting(t *testing.T) {
	for _, fault := range faults {
		t.Run(fault.name, func(t *testing.T) {
			flow, problems := read(edited(t, fault.old, fault.next))
			wantProblems(t, problems, "f.json:"+fault.want)
			if isWarning := strings.Contains(fault.want, "warning:"); isWarning != (problems.Err() == nil) {
				t.Errorf("Err() = %v", problems.Err())
			}
			if _, again := read(string(flows.Format(flow))); len(again) != 1 || again[0].Field != problems[0].Field {
				t.Errorf("after formatting: %v", again)
			}
		})
	}
}

func TestAllProblemsComeAtOnceByLine(t *testing.T) {
	_, problems := read(edited(t, `"send.Input"`, `"x.Input"`, `"Strategy"`, `"Stratgy"`, `"type": "queue"`, `"type": "q"`, `"name"`, `"title"`))
	wantProblems(t, problems, "f.json:1: name:", "f.json:4: title:", "f.json:7: queue.type:", "f.json:9: retry.Stratgy:", "f.json:21: x.Input:")
}

func TestAnyFieldMayHoldAnExpression(t *testing.T) {
	mustRead(t, edited(t,
		`"Strategy": 2, "MaxRetries": 5`,
		`"Strategy": "{{ globals.a.s }}", "MaxRetries": "{{ payload.n }}", "DeltaMilliseconds": "{{ globals.a.d }}", "DeadLetter": "{{ true }}"`,
		`"GET"`, `"{{ meta.method }}", "AcceptStatus": "{{ globals.a.codes }}"`,
		`"Bearer"`, `"{{ globals.a.auth }}"`))
}

func TestFilesAsEditorsSaveThemGiveTheSameFlow(t *testing.T) {
	windows := strings.ReplaceAll(sample, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"CRLF": windows, "UTF-8 mark": "\ufeff" + windows, "UTF-16LE": little, "UTF-16BE": big,
		"blank lines first": "\n\n " + sample, "escapes": edited(t, "<to>", `\u003cto\u003e`),
	} {
		if got := string(flows.Format(mustRead(t, text))); got != sample {
			t.Errorf("%s gives:\n%s", name, got)
		}
	}
}

func TestUnreadableFilesGiveLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "1: the file is empty",
		"\n[]":                           "2: a flow must be an object, not a list",
		"{\n\"a\": 1,\n}":                "2: broken JSON at column 7: a trailing comma",
		"{\"a\": [1,\r\n]}":              "1: broken JSON at column 9: a trailing comma",
		"{\n  // why\n}":                 "2: broken JSON at column 3: JSON has no comments",
		"{\n\"a\": 1\n\"b\": 2}":         "3: broken JSON at column 1: a comma is missing",
		"{\n“a”: 1}":                     "2: broken JSON at column 1: keys and text need straight double quotes",
		"{\"a\": \"b\n}":                 "1: broken JSON at column 9: a text runs past the end of its line",
		`{"a": "C:\data"}`:               "1: broken JSON at column 11: a backslash",
		"{\n\"a\": [":                    "2: broken JSON at column 6: it ends too early",
		"{\n\"name\": \"caf\xe9\"}":      "2: the file is not UTF-8",
		"\ufeff{\n\"name\": \"\xe9\"\n}": "2: the file is not UTF-8",
	} {
		flow, problems := read(text)
		if flow != nil {
			t.Errorf("%q gives a flow", text)
		}
		wantProblems(t, problems, "f.json:"+want)
	}
}

func TestFilesPastALimitAreRefused(t *testing.T) {
	nested := func(depth int, inside string) string {
		return `{"a": ` + strings.Repeat("[", depth) + inside + strings.Repeat("]", depth) + "}"
	}
	for want, text := range map[string]string{
		"the file is larger than the limit of 4 MiB":    sample + strings.Repeat(" ", flows.MaxFileBytes),
		"once formatted, the file is larger":            nested(6, strings.Repeat("1,", 300_000)+"1"),
		"the file is nested more than 64 levels":        nested(flows.MaxDepth, ""),
		"broken JSON at column 10006: it is nested":     nested(100_000, ""),
		"nodes: 5001 nodes are more than the limit of":  `{"nodes": [` + strings.Repeat("{},", flows.MaxNodes) + "{}]}",
		"wires: 20001 wires are more than the limit of": `{"wires": [` + strings.Repeat("{},", flows.MaxWires) + "{}]}",
	} {
		flow, problems := read(text)
		if flow != nil {
			t.Errorf("a flow although %s", want)
		}
		wantProblems(t, problems, "f.json:1: "+want)
	}
}

func chain(length int, wireTo string) string {
	var nodes, wires strings.Builder
	for i := range length {
		fmt.Fprintf(&nodes, "n%d:http-client ", i)
		if i > 0 {
			fmt.Fprintf(&wires, "n%d>%s%d ", i-1, wireTo, i)
		}
	}
	return sketch(nodes.String(), wires.String())
}

func TestTheLargestFlowIsRead(t *testing.T) {
	if flow := mustRead(t, chain(flows.MaxNodes, "n")); len(flow.Wires) != flows.MaxNodes-1 {
		t.Errorf("%d wires", len(flow.Wires))
	}
	if _, problems := read(chain(flows.MaxNodes, "x")); len(problems) != flows.MaxNodes-1 {
		t.Errorf("%d problems", len(problems))
	}
}

func TestAFloodOfProblemsIsCutAndCounted(t *testing.T) {
	_, problems := read(edited(t, `"Method": "GET"`, `"AcceptStatus": [`+strings.Repeat("1,", 10_004)+"1]"))
	if len(problems) != 10_001 || problems[10_000].Message != "and 5 more problems" {
		t.Errorf("%d problems, the last being %v", len(problems), problems[len(problems)-1])
	}
}

func TestLocateFindsTheLineOfAFieldOrOfWhatHoldsIt(t *testing.T) {
	got := mustRead(t, sample).Locate(flows.Problems{{Node: "send", Field: "Auth.User", Message: "a"}, {Node: "send", Field: "Headers", Message: "b"}})
	wantProblems(t, got, "f.json:13: send.Auth.User: a", "f.json:10: send.Headers: b")
}

func BenchmarkRead2000Nodes(b *testing.B) {
	text := chain(2000, "n")
	for b.Loop() {
		_, _ = read(text)
	}
}
