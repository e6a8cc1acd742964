package flows

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// usualStart is what the clock shows at the start of a test that does not say.
var usualStart = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// ReadTests parses a test file, and checks all that does not depend on its flow. It gives either the tests or every problem.
func ReadTests(file string, data []byte) (*Tests, Problems) {
	root, refusal := parseFile("a test file", data)
	if refusal != nil {
		refusal.File = file
		return nil, Problems{*refusal}
	}
	r, tests := &reader{}, &Tests{File: file, root: root}
	if r.conform(&testFileShape, root, place{}); r.errors == 0 {
		tests.Tests = r.readTests(root)
	}
	if r.errors == 0 && len(FormatTests(tests)) > MaxFileBytes {
		r.fail(1, place{}, tooLarge("once formatted, the file"))
	}
	if r.errors == 0 {
		return tests, nil
	}
	for i := range r.problems {
		r.problems[i].File = file
	}
	slices.SortStableFunc(r.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return nil, r.problems
}

// AddTest gives a test file, which may be nil, with one more test.
func AddTest(file string, data, test []byte) (*Tests, Problems) {
	root := parseOrQuote([]byte(`{"tests": []}`))
	if data != nil {
		tests, problems := ReadTests(file, data)
		if tests == nil {
			return nil, problems
		}
		root = tests.root
	}
	root.get("tests").add("", parseOrQuote(test))
	return ReadTests(file, FormatTests(&Tests{root: root}))
}

// part gives the value of a key, or an empty one.
func (v *value) part(key string) *value { return cmp.Or(v.get(key), &value{}) }

// items takes an object for a list of one.
func (v *value) items() []member {
	if v.kind == jsonObject {
		return []member{{value: v}}
	}
	return v.members
}

// raw gives the JSON of a value, or nil for one that is left out.
func (v *value) raw() []byte {
	if v.kind == "" {
		return nil
	}
	return v.compact()
}

// body takes a string for the bytes themselves.
func (v *value) body() []byte {
	if v.kind == jsonText {
		return []byte(v.text)
	}
	return v.raw()
}

// decoded reads a value that conforms to its shape.
func decoded[T any](v *value) (result T) {
	_ = json.Unmarshal(v.raw(), &result)
	return result
}

func (v *value) duration() time.Duration {
	length, _ := time.ParseDuration(v.text)
	return length
}

func (r *reader) readTests(root *value) (tests []Test) {
	type sets = map[string]map[string]json.RawMessage
	globals, partners := decoded[sets](root.part("globals")), decoded[sets](root.part("partners"))
	lineOfName := map[string]int{}
	for i, item := range root.get("tests").members {
		v, at := item.value, place{field: "tests"}.item(i)
		test := Test{
			Name: v.part("name").text, Line: v.line, Start: cmp.Or(decoded[time.Time](v.part("start")), usualStart), For: v.part("for").duration(),
			Globals:  ValueSets{decoded[sets](v.part("globals")), globals},
			Partners: ValueSets{decoded[sets](v.part("partners")), partners},
			State:    v.part("state").raw(), Send: testRecords(v.part("send")),
		}
		if line, taken := lineOfName[test.Name]; taken {
			r.fail(v.part("name").line, at.key("name"), fmt.Sprintf("repeated name %s; it is first used on line %d", quoted(test.Name), line))
		}
		lineOfName[test.Name] = v.part("name").line
		r.checkTimes(test, at)
		for _, m := range v.part("mocks").members {
			test.Mocks = append(test.Mocks, r.readScript(m, at.key("mocks").key(m.key)))
		}
		test.readExpectations(v.part("expect"))
		tests = append(tests, test)
	}
	return tests
}

func (r *reader) checkTimes(test Test, at place) {
	if len(test.Send) == 0 && test.For == 0 {
		r.fail(test.Line, at, `nothing happens in this test; give it "send", or "for" to let schedules run`)
	}
	for _, sent := range test.Send {
		if test.For > 0 && sent.At > test.For {
			r.fail(sent.Line, at.key("send"), `is never sent, since "for" ends the test before that`)
		}
	}
}

func testRecords(list *value) (records []TestRecord) {
	for _, item := range list.items() {
		v := item.value
		records = append(records, TestRecord{
			Line: v.line, To: pinOf(v.part("to").text), At: v.part("at").duration(),
			Payload: v.part("payload").body(), Meta: v.part("meta").raw(), Unreadable: v.part("error").text,
		})
	}
	return records
}

func pinOf(text string) PinRef {
	node, pin, _ := strings.Cut(text, ".")
	return PinRef{node, pin}
}

func (r *reader) readScript(m member, at place) Script {
	script := Script{Line: m.value.line, Node: m.key}
	for _, item := range m.value.items() {
		v := item.value
		script.Answers = append(script.Answers, Answer{
			Line: v.line, Status: decoded[int](v.part("status")), Headers: decoded[map[string]string](v.part("headers")),
			Body: string(v.part("body").body()), Error: v.part("error").text, Records: testRecords(v.part("records")), Times: decoded[int](v.part("times")),
		})
	}
	if len(script.Answers) == 0 {
		r.fail(script.Line, at, "has no answer")
	} else if last := script.Answers[len(script.Answers)-1]; last.Times > 0 {
		r.fail(last.Line, at, `the last answer repeats, so it takes no "times"; add the answer that follows it, such as {} for success`)
	}
	return script
}

func (t *Test) readExpectations(expect *value) {
	for _, m := range expect.members {
		switch subject := Subject(m.key); subject {
		case AtPin, Sent:
			for _, named := range m.value.members {
				t.Expect = append(t.Expect, expectation(subject, pinOf(named.key), named.value))
			}
		case Replies, DeadLetters, Logged:
			t.Expect = append(t.Expect, expectation(subject, PinRef{}, m.value))
		default:
			t.FinalState = Check{m.value.line, m.key, m.value.raw()}
		}
	}
}

func expectation(subject Subject, where PinRef, v *value) Expectation {
	e := Expectation{Line: v.line, Subject: subject, Where: where, Count: len(v.items())}
	if v.kind == jsonNumber {
		e.Count, _ = strconv.Atoi(v.text)
	}
	for _, item := range v.items() {
		var checks []Check
		for _, m := range item.value.members {
			checks = append(checks, Check{m.value.line, m.key, m.value.raw()})
		}
		e.Items = append(e.Items, checks)
	}
	return e
}
