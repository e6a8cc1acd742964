package policy

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"pinflow/engine"
	"pinflow/engine/record"
)

const anyFailure = `"appliesTo":["Error","BadResult"],"matchers":[{"type":"regex","pattern":".*"}]`

func budgetOf(delay string) string {
	return `"budget":{"maxAttemptsPerError":4,"maxAttemptsTotal":null,"delayStrategy":` + delay + `}`
}

func draft(t testing.TB, groups string) *Evaluator {
	t.Helper()
	var decoded []Group
	if err := Decode([]byte("["+groups+"]"), "groups", &decoded); err != nil {
		t.Fatal(err)
	}
	e, err := CompileDraft("groups", decoded)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// story gives the delays in seconds, and then the reason of the refusal.
func story(e *Evaluator, failure *record.Error) (told string) {
	for _, attempt := range e.Simulate(failure, 20, engine.Limits{MaxRetryAfter: time.Hour}) {
		if attempt.ShouldRetry {
			told += fmt.Sprint(*attempt.DelaySeconds, " ")
		} else {
			told += attempt.Reason
		}
	}
	return told
}

func TestTheStepsOfAnEvaluation(t *testing.T) {
	const capped = "Per-message cap reached (4) in group 'g'"
	group := func(more string) string { return `{"name":"g",` + anyFailure + `,` + more + `}` }
	block := func(name, more string) string {
		return `{"name":"` + name + `","action":"block",` + anyFailure + more + `}`
	}
	for _, c := range [][3]string{
		{"", "X: y", "No matching group (default block)"},
		{`{"name":"g","appliesTo":["BadResult"]}`, "X: y", "No matching group (default block)"},
		{`{"name":"g","appliesTo":["Error"]}`, "X: y", "Group 'g' allows retries but has no budget, so none can be scheduled"},
		{block("late", "") + "," + block("off", `,"priority":1,"enabled":false`) + "," + block("a", `,"priority":2`) + "," + block("b", `,"priority":2`), "X: y", "Group 'a' explicitly blocks this error"},
		{group(budgetOf(`{"type":"fixed"}`)), "X: y", "5 5 5 5 " + capped},
		{group(budgetOf(`{"type":"Linear"}`)), "X: y", "1 1.5 2 2.5 " + capped},
		{group(budgetOf(`{"type":"exponential","multiplier":4}`)), "X: y", "1 4 16 30 " + capped},
		{group(`"budget":{"maxAttemptsPerError":4,"maxAttemptsTotal":2}`), "X: y", "5 5 Group total cap reached (2) for group 'g'"},
		{group(`"budget":{"maxAttemptsPerError":4,"maxAttemptsTotal":4}`), "X: y", "5 5 5 5 " + capped},
		{group(budgetOf(`{"type":"exponential","multiplier":4}`)), "X: {{retryAfter:10}} busy", "10 10 16 30 " + capped},
		{group(budgetOf(`{"type":"fixed"}`)), "X: {{retryAfter:99999999999999999999}}", "3600 3600 3600 3600 " + capped},
		{group(budgetOf(`{"type":"fixed"}`)), "X: 503: they said {{retryAfter:10}}", "5 5 5 5 " + capped},
		{block("g", ""), "X: {{retryAfter:10}}", "Group 'g' explicitly blocks this error"},
	} {
		if got := story(draft(t, c[0]), Sample(record.KindError, c[1], "")); got != c[2] {
			t.Errorf("%s on %q:\n got %s\nwant %s", c[0], c[1], got, c[2])
		}
	}
}

func TestMatchers(t *testing.T) {
	const body = `{"code":"BUSY","n":1.50,"id":9007199254740993,"none":null,"list":[{"k":"a"},{"k":"b"}]}`
	failure := Sample(record.KindError, "System.Net.Http.HttpRequestException: 503: ServiceUnavailable: Größe\nSocketException: reset", "")
	refusal := Sample(record.KindBadResult, "BadResultException: 409: Conflict: "+body, body)
	path := func(path, op, value string) string {
		return `"type":"jsonPath","path":"` + path + `","op":"` + op + `","value":` + value
	}
	check := func(on *record.Error, matchers map[string]bool) {
		for matcher, want := range matchers {
			e := draft(t, `{"name":"g","appliesTo":["Error","BadResult"],"matchers":[{`+matcher+`}]}`)
			if got := e.Evaluate(on, 0).Group != nil; got != want {
				t.Errorf("%s on %s: got %v", matcher, on.Kind, got)
			}
		}
	}
	check(failure, map[string]bool{
		`"type":"contains","value":"GRÖßE"`: true, `"type":"contains","value":503`: true, `"type":"contains","value":"RESET","caseSensitive":true`: false,
		`"type":"regex","pattern":"^5\\d\\d:"`: true, `"type":"regex","pattern":"timeout|RESET"`: true, `"type":"regex","pattern":"RESET","flags":""`: false,
		`"type":"exceptionType","value":"HttpRequestException"`: true, `"type":"exceptionType","value":"RequestException"`: false,
		`"type":"exceptionType","value":"System.Net.Sockets.SocketException"`:   true,
		`"type":"exceptionType","value":"SocketException","includeInner":false`: false, path("$", "NotExists", "0"): false,
	})
	check(refusal, map[string]bool{
		`"type":"regex","pattern":"^409:"`: true, `"type":"regex","pattern":"^\\{\"code"`: true, `"type":"exceptionType","value":"BadResultException"`: false,
		path("$.code", "Eq", `"busy"`): true, path("$.n", "Eq", `"1.5"`): true, path("$.n", "Neq", `1.5`): false, path("$.gone", "Neq", `1`): false,
		path("$.id", "Eq", `9007199254740993`): true, path("$.id", "Eq", `9007199254740992`): false,
		path("$.none", "Exists", "0"): true, path("$.none", "Eq", "null"): true, path("$.gone", "NotExists", "0"): true,
		path("$.list[*].k", "Eq", `"b"`): true, path("$.list[*].k", "Neq", `"b"`): false, path("$.list[?@.k=='c']", "Exists", "0"): false,
		path("$.code", "Contains", `"us"`): true, path("$.code", "Regex", `"^bu"`): true,
	})
}

func TestTheShortcutsOfARegexChangeNoResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SampledFrom([]string{"a", "B", "ſ", "K", "ab", "(a|bk)", "(s|)", "b+", "a*", "k?", ".", "^", "$", `\b`, "|", "[ab]", " ", "(?-i:A)"})
		pattern := strings.Join(rapid.SliceOfN(pieces, 1, 5).Draw(t, "pattern"), "")
		flags, text := rapid.SampledFrom([]string{"i", "s"}).Draw(t, "flags"), rapid.StringMatching(`[aAbBsSkKK ]{0,6}`)
		failure := &record.Error{Kind: record.KindError, Type: "T", Message: text.Draw(t, "message"), Causes: rapid.SliceOfN(text, 0, 1).Draw(t, "causes")}
		plain := regexp.MustCompile("(?" + flags + ")" + pattern)
		want := plain.MatchString(failure.Error()) || plain.MatchString(failure.Message)
		if got := new(checker).regex("", pattern, flags)(new(newSubject(failure))); got != want {
			t.Fatalf("got %v", got)
		}
	})
}

func TestTheRulesForSaving(t *testing.T) {
	budget, blocks := budgetOf(`{"type":"fixed"}`), `"name":"g","action":"Block",`
	on := func(kind, matcher string) string {
		return blocks + `"appliesTo":["` + kind + `"],"matchers":[{` + matcher + `}]`
	}
	for group, says := range map[string]string{
		blocks + `"matchers":[{"type":"contains","value":"a"}]`:                "groups[0].appliesTo",
		blocks + `"appliesTo":["Error"]`:                                       "groups[0].matchers: needs at least one",
		on("BadResult", `"type":"exceptionType","value":"X"`):                  "applies only to Error",
		on("Error", `"type":"jsonPath","path":"$.a","op":"Exists"`):            "applies only to BadResult",
		on("BadResult", `"type":"jsonPath","path":"a b","op":"Exists"`):        "matchers[0].path",
		on("Error", `"type":"regex","pattern":"a(?=b)"`):                       "look-around",
		on("Error", `"type":"regex","value":"a"`):                              "does not apply to the type regex",
		on("Error", `"type":"contains","value":""`):                            "needs a text",
		on("Error", `"type":"status"`):                                         "must be one of contains",
		`"name":"g",` + anyFailure:                                             "groups[0].budget: is required",
		`"name":"g",` + anyFailure + `,"budget":{"maxAttemptsPerError":1}`:     "or null for no limit",
		`"name":"g",` + anyFailure + `,` + budgetOf(`{"type":"fixed","ms":1}`): `unknown key "ms"`,
		`"name":"g",` + anyFailure + `,` + budget + `,"priority":"1"`:          "priority: must be a whole number",
		blocks + anyFailure + `,"alertMode":"Send"`:                            "alertChannelId: is required",
		blocks + anyFailure + `,"alertHandlerId":"mail"`:                       "alerts go through channels",
		blocks + anyFailure + `},{"name":"G","action":"Block",` + anyFailure:   `another group has the id "g"`,
	} {
		if _, err := Read([]byte(`{"name":"p","groups":[{` + group + `}]}`)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s:\n got %v\nwant %s", group, err, says)
		}
	}
}

// BenchmarkEvaluate passes 19 groups of all kinds before one matches, and no two errors are the same.
func BenchmarkEvaluate(b *testing.B) {
	var groups []string
	for i := range 19 {
		matcher := [...]string{
			`"type":"contains","value":"quota %d"`, `"type":"regex","pattern":"order \\d+ is (locked|held) %d"`,
			`"type":"exceptionType","value":"Partner%dException"`, `"type":"regex","pattern":"^4\\d\\d: .*step %d"`,
		}[i%4]
		groups = append(groups, fmt.Sprintf(`{"name":"g%d","appliesTo":["Error"],"matchers":[{`+matcher+`}]}`, i, i))
	}
	e := draft(b, strings.Join(groups, ",")+`,{"name":"5xx","appliesTo":["Error"],"matchers":[{"type":"regex","pattern":"^5\\d\\d:"}],`+budgetOf(`{"type":"exponential"}`)+`}`)
	failures := make([]*record.Error, 1024)
	for i := range failures {
		failures[i] = record.Failed(record.TypeHTTPRequest, `503: ServiceUnavailable: {"error":"The order service is being restarted","request":"%d"}`, i)
	}
	for i := 0; b.Loop(); i++ {
		if !e.Evaluate(failures[i%len(failures)], 1).Retry {
			b.Fatal("no retry")
		}
	}
}
