package expression_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
)

const order = `{"id": 9007199254740993, "price": 1.10, "name": "A \"b\"", "none": null, "ok": true, "key": "eu",
	"huge": 123456789012345678901234567890, "vast": 1e999, "a.b": 1, "twice": 1, "twice": 2,
	"items": [{"z": 1.50, "a": 2}, {"z": 2.50, "a": 3}]}`

type values map[string]string

func (v values) Global(set, key string) (json.RawMessage, bool) {
	value, ok := v[set+"."+key]
	return json.RawMessage(value), ok
}
func (v values) Partner(id, key string) (json.RawMessage, bool) { return v.Global("partner "+id, key) }
func (v values) Secret(name string) (string, bool) {
	value, ok := v[name]
	return value, ok
}

func scopeOf(payload string) *expression.Scope {
	s := expression.NewPool(values{"rates.eu": `{"vat": 0.190}`, "partner acme.url": `"https://acme.test"`, "TOKEN": `s3 "c/r&t`}).Get()
	s.Bind(record.Record{
		Payload: []byte(payload), JSON: json.Valid([]byte(payload)), Meta: []byte(`{"partner": "acme"}`),
		Error: &record.Error{Kind: record.KindBadResult, Type: "T", Message: "m", Status: 404},
	})
	return s
}

func parse[T any](source any) (compiled T, err error) {
	data, _ := json.Marshal(source)
	err = json.Unmarshal(data, &compiled)
	return compiled, err
}

func mustParse[T any](t rapid.TB, source any) T {
	t.Helper()
	compiled, err := parse[T](source)
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func TestExpressionsGiveTheirJSON(t *testing.T) {
	s := scopeOf(order)
	for source, want := range map[string]string{
		`payload.id`:                               `9007199254740993`,
		`payload.id + 2`:                           `9007199254740995`,
		`payload.id == 9007199254740993`:           `true`,
		`payload.id == 9007199254740992`:           `false`,
		`payload.id in [9007199254740992]`:         `false`,
		`{z: payload.price, a: [payload.huge]}`:    `{"z":1.10,"a":[123456789012345678901234567890]}`,
		`payload.ok ? payload.price : 0`:           `1.10`,
		`payload.none ?? payload.price`:            `1.10`,
		`let p = payload.huge; p`:                  `123456789012345678901234567890`,
		`payload.huge > 1`:                         `true`,
		`filter(payload.items, .a > 2)`:            `[{"z": 2.50, "a": 3}]`,
		`map(payload.items, ({z: .z, b: .a * 2}))`: `[{"z":1.50,"b":4},{"z":2.50,"b":6}]`,
		`map(payload.items, .no.such)`:             `[null,null]`,
		`payload.items[0:1]`:                       `[{"z": 1.50, "a": 2}]`,
		`sum(payload.items, .z * .a)`:              `10.5`,
		`groupBy(payload.items, .a)["x"] ?? 0`:     `0`,
		`groupBy([1, 2], # % 2)`:                   `{"0":[2],"1":[1]}`,
		`keys(payload)[:4]`:                        `["id","price","name","none"]`,
		`toPairs(payload.items[0])`:                `[["z",1.5],["a",2]]`,
		`fromPairs(toPairs(payload.items[0]))`:     `{"a":2,"z":1.5}`,
		`values(groupBy([3, 2, 1], #))`:            `[[1],[2],[3]]`,
		`int("42") + int(payload.price)`:           `43`,
		`payload.items[-1].z`:                      `2.50`,
		`payload.items[len(payload.items)]`:        `null`,
		`payload["a.b"] + payload.twice`:           `3`,
		`payload[payload.key]`:                     `null`,
		`payload.no.such?.field ?? "default"`:      `"default"`,
		`(payload.price ?? 0) == 1`:                `false`,
		`"price" in payload`:                       `true`,
		`12000000.0 * 1`:                           `12000000`,
		`1 / 10000000`:                             `0.0000001`,
		`string(1e21) + string(payload.price)`:     `"10000000000000000000001.10"`,
		`toJSON({b: 1, a: payload.price})`:         `"{\"b\":1,\"a\":1.10}"`,
		`fromJSON("[9007199254740993]")[0]`:        `9007199254740993`,
		`upper(payload.name)`:                      `"A \"B\""`,
		`date("2026-03-01") + duration("36h")`:     `"2026-03-02T12:00:00Z"`,
		`date("2026-03-01").Month()`:               `3`,
		`date("2026-03-01").Format("02.01.")`:      `"01.03."`,
		`globals.rates.eu.vat`:                     `0.190`,
		`globals.rates[payload.key].vat * 100`:     `19`,
		`globals.rates?.us ?? 0`:                   `0`,
		`partner.url + "/" + meta.partner`:         `"https://acme.test/acme"`,
		`[error.status, error.kind, error.body]`:   `[404,"BadResult",null]`,
		`id`:                                       `"00000000-0000-0000-0000-000000000000"`,
		`{{ {a: {b: "}}"}} }}`:                     `{"a":{"b":"}}"}}`,
		`n-{{ payload.price }}`:                    `"n-1.10"`,
	} {
		got, err := mustParse[expression.Expression](t, source).AppendJSON(nil, s)
		if err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", source, got, err, want)
		}
	}
}

func TestFailuresNameTheExpressionAndTheCause(t *testing.T) {
	s := scopeOf(order)
	for source, want := range map[string]string{
		`payload.total * 2`:                    "payload.total is missing",
		`payload.total > 2`:                    "payload.total is missing",
		`upper(payload.a.b)`:                   "payload.a.b is missing",
		`map(payload.no, #)`:                   "payload.no is missing",
		`1 / 0 > 1`:                            "division by zero",
		`payload.price % 0`:                    "division by zero",
		`10.0 ** 400 > 1`:                      "infinite",
		`float("NaN") == 1`:                    "not a number",
		`payload.vast > 1`:                     "infinite",
		`payload.id * 10000`:                   "too large",
		`sum(1..2000, payload.id)`:             "too large",
		`int(1e30)`:                            "too large",
		`payload.name * 2`:                     "invalid operation",
		`secrets.OTHER`:                        "no secret OTHER",
		`globals.rates.us ?? 1`:                "no global rates.us",
		`partner.token`:                        `no partner "acme" with a value token`,
		`int(secrets.TOKEN)`:                   "***",
		`len(1..100000000)`:                    "memory budget",
		`reduce(1..99, #acc + #acc, "x")`:      "MiB of text",
		`reduce(1..2000, [#acc], [])`:          "nests deeper",
		`let l = 1..4000; any(l, any(l, #<0))`: "rounds",
	} {
		_, err := mustParse[expression.Expression](t, source).AppendJSON(nil, s)
		failure, ok := errors.AsType[*record.Error](err)
		if !ok || failure.Type != record.TypeExpression || !strings.Contains(failure.Message, want) || !strings.Contains(failure.Message, source) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}

func TestCompileErrorsAreOneHelpfulLine(t *testing.T) {
	for source, want := range map[string]string{
		"{{ paylod.a }}":              "unknown name paylod; did you mean payload?",
		"{{ total > 1 }}":             "did you mean payload.total?",
		"{{ amount > 1 }}":            "did you mean payload.amount?",
		"{{ data.a }}":                "did you mean payload.data?",
		"{{ uper(id) }}":              "did you mean upper?",
		"{{ id == null }}":            "did you mean nil?",
		"{{ 1 +\n}}":                  "unexpected token",
		`{{ "a" * 2 }}`:               "invalid operation",
		"{{ payload.a":                "no matching }}",
		"{{ }}":                       "empty",
		"{{ secrets[payload.name] }}": "cannot be calculated",
		"{{ toJSON(secrets) }}":       "secrets.NAME",
		"{{ let s = secrets; s.A }}":  "secrets.NAME",
		"{{ globals.rates }}":         "globals.SET.KEY",
		"{{ map([1], {a: #}) }}":      "parentheses",
		"{{ payload.a = 1 }}":         "==",
		"{{ $env }}":                  "unknown name",

		"{{ 1" + strings.Repeat("+1", 2000) + " }}": "nodes",
	} {
		if _, err := expression.Inspect(source, false); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.40s: got %v, want %s", source, err, want)
		}
	}
}

func TestInspectSaysWhatIsRead(t *testing.T) {
	for source, want := range map[string]flows.Reads{
		`plain`:                            {},
		`{{ globals.a.b }}{{ now() }}`:     {Expressions: 2},
		`{{ globals.a[meta.b] }}`:          {Record: true, Expressions: 1},
		`{{ error.message }}`:              {Record: true, Error: true, Expressions: 1},
		`{{ secrets.A + secrets["B"] }} x`: {Secrets: []string{"A", "B"}, Expressions: 1},
	} {
		if got, err := expression.Inspect(source, false); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", source, got, err)
		}
	}
	parts := mustParse[expression.Text](t, "{{ partner.url }}{{ globals.a[id] }}").Parts()
	if !parts[0].Reads().Record || parts[0].FromRecord() || !parts[1].FromRecord() {
		t.Error("a partner's value must depend on the record without coming from it")
	}
}

func TestConditionsMustGiveABoolean(t *testing.T) {
	for source, want := range map[any]bool{"payload.ok": true, " {{ payload.price > 1.1 }} ": false, `payload.name != "{{"`: true, "payload.no ?? payload.ok": true, true: true, "": false} {
		if got, err := mustParse[expression.Condition](t, source).Eval(scopeOf(order)); err != nil || got != want {
			t.Errorf("%v: got %v, %v", source, got, err)
		}
	}
	for _, source := range []string{"payload.no", "payload.price", "payload.name"} {
		if _, err := mustParse[expression.Condition](t, source).Eval(scopeOf(order)); err == nil || !strings.Contains(err.Error(), "true or false") {
			t.Errorf("%s: got %v", source, err)
		}
	}
	for _, source := range []string{"1 + 1", "{{ payload.a }} > 1"} {
		if _, err := parse[expression.Condition](source); err == nil {
			t.Errorf("%s compiled", source)
		}
	}
}

// A let in front of an expression makes the VM evaluate it.
func TestShortcutsAgreeWithTheVM(t *testing.T) {
	operand := rapid.SampledFrom([]string{"0", "-1", "3", "2.5", "1e308", "9007199254740993", "9223372036854775807", "-9223372036854775808", "99999999999999999999", "null", `"a"`, `" é\u00c9 "`})
	operator := rapid.SampledFrom([]string{"+", "-", "*", "/", "%", "**"})
	comparison := rapid.SampledFrom([]string{"<", "<=", "==", "!=", ">=", ">"})
	rapid.Check(t, func(t *rapid.T) {
		s := scopeOf(fmt.Sprintf(`{"a":%s,"b":%s}`, operand.Draw(t, "a"), operand.Draw(t, "b")))
		sum := "payload.a " + operator.Draw(t, "operator") + " payload.b"
		for _, source := range []string{sum, "upper(payload.a)", "trim(lower(payload.b))"} {
			direct, directErr := mustParse[expression.Expression](t, source).AppendJSON(nil, s)
			slow, slowErr := mustParse[expression.Expression](t, "let x = 0; "+source).AppendJSON(nil, s)
			if string(direct) != string(slow) || (directErr == nil) != (slowErr == nil) {
				t.Fatalf("%s: %s, %v differs from %s, %v", source, direct, directErr, slow, slowErr)
			}
		}
		test := sum + comparison.Draw(t, "comparison") + "payload.b"
		holds, directErr := mustParse[expression.Condition](t, test).Eval(s)
		slowHolds, slowErr := mustParse[expression.Condition](t, "let x = 0; "+test).Eval(s)
		if holds != slowHolds || (directErr == nil) != (slowErr == nil) {
			t.Fatalf("%v, %v differs from %v, %v", holds, directErr, slowHolds, slowErr)
		}
	})
}

func TestFractionsAreReadAsStrconvReadsThem(t *testing.T) {
	times := mustParse[expression.Number](t, "{{ payload.n * 1 }}")
	rapid.Check(t, func(t *rapid.T) {
		written := rapid.StringMatching(`-?(0|[1-9][0-9]{0,9})\.[0-9]{1,10}`).Draw(t, "number")
		want, _ := strconv.ParseFloat(written, 64)
		if got, err := times.Eval(scopeOf(`{"n":` + written + `}`)); err != nil || got != want {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

func TestPositionsInTextCountCharacters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		letters := rapid.SliceOfN(rapid.SampledFrom([]rune("aé語😀")), 1, 6).Draw(t, "letters")
		at := rapid.IntRange(0, len(letters)-1).Draw(t, "at")
		head, letter, tail := string(letters[:at]), string(letters[at]), string(letters[at:])
		s := scopeOf(fmt.Sprintf(`{"s":"%s","at":%d,"back":%d,"mail":"%s@x@"}`, head+tail, at, at-len(letters), head))
		for source, want := range map[string]string{
			`payload.s[:payload.at]`: head, `payload.s[payload.at:]`: tail, `payload.s[payload.back:99]`: tail,
			`payload.s[-99:payload.back]`: head, `payload.s[2:1]`: "",
			`payload.s[payload.at]`: letter, `payload.s[payload.back]`: letter, `payload.s[99] ?? payload.s[-99]`: "",
			`payload.mail[:indexOf(payload.mail, "@")]`: head, `lastIndexOf(payload.mail, "@") - 2`: strconv.Itoa(at),
			`indexOf(payload.s, "@")`: "-1",
		} {
			if got, err := mustParse[expression.Expression](t, source).EvalText(s); err != nil || got != want {
				t.Fatalf("%s gave %q, %v; want %q", source, got, err, want)
			}
		}
	})
}
