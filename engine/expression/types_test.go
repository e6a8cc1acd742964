package expression_test

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pinflow/engine/expression"
	"pinflow/engine/record"
)

func TestTextPrintsEachKindOfValue(t *testing.T) {
	for source, want := range map[any]string{
		`{{ payload.name }}: {{ payload.price }} {{ payload.ok }}`: `A "b": 1.10 true`,
		`<{{ payload.no }}{{ payload.none }}{{ nil }}>`:            `<>`,
		`{{ payload.items[0] }} {{ [1, "a"] }}`:                    `{"z": 1.50, "a": 2} [1,"a"]`,
		`{{ "{{" }} a }} {{ '}}\'' }}`:                             `{{ a }} }}'`,
		`{"a":{{ 6000000.0 * 2 }}}`:                                `{"a":12000000}`,
		12.5:                                                       `12.5`,
	} {
		if got, err := mustParse[expression.Text](t, source).Eval(scopeOf(order)); err != nil || got != want {
			t.Errorf("%v: got %s, %v; want %s", source, got, err, want)
		}
	}
}

func TestRecordTextStaysTextInsideAValue(t *testing.T) {
	value := mustParse[expression.Value](t, []any{"{{ payload.s }}", map[string]string{"k": "<{{ payload.s }}>"}})
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + `"}, {{ id }} \`
		payload, _ := json.Marshal(map[string]string{"s": text})
		got, err := value.AppendJSON(nil, scopeOf(string(payload)))
		var back []any
		if err != nil || json.Unmarshal(got, &back) != nil || back[0] != text || back[1].(map[string]any)["k"] != "<"+text+">" {
			t.Fatalf("got %s, %v", got, err)
		}
	})
}

func TestAValueBecomesAPayload(t *testing.T) {
	for _, c := range []struct {
		value, payload, want string
		isJSON               bool
	}{
		{`{"z": 1.10, "a": "{{ payload.price }}", "m": "{{ payload.no }}"}`, order, `{"z":1.10,"a":1.10,"m":null}`, true},
		{`"{{ payload }}"`, order, order, true},
		{`"{{ payload }}"`, "\xff\x00 bytes", "\xff\x00 bytes", false},
		{`"{{ payload.name }}"`, order, `A "b"`, false},
		{`"a\nb"`, order, "a\nb", false},
		{`["{{ upper(payload) }}", "{{ payload.a }}"]`, "plain", `["PLAIN",null]`, true},
	} {
		got, isJSON, err := mustParse[expression.Value](t, json.RawMessage(c.value)).EvalPayload(scopeOf(c.payload))
		if err != nil || string(got) != c.want || isJSON != c.isJSON {
			t.Errorf("%s: got %s, %v, %v", c.value, got, isJSON, err)
		}
	}
}

func TestNumbersComeFromLiteralsExpressionsAndText(t *testing.T) {
	for source, want := range map[any]int64{7: 7, "8": 8, "{{ payload.id }}": 9007199254740993, "{{ 6 / 2 }}": 3, `{{ "42" }}`: 42} {
		if got, err := mustParse[expression.Int](t, source).Eval(scopeOf(order)); err != nil || got != want {
			t.Errorf("%v: got %d, %v", source, got, err)
		}
	}
	for _, source := range []string{"{{ payload.price }}", "{{ payload.no }}", "{{ payload.huge }}", `{{ "NaN" }}`} {
		if got, err := mustParse[expression.Int](t, source).Eval(scopeOf(order)); err == nil || !strings.Contains(err.Error(), source) {
			t.Errorf("%s: got %d, %v", source, got, err)
		}
	}
	if got, err := mustParse[expression.Number](t, "{{ payload.price }}").Eval(scopeOf(order)); err != nil || got != 1.1 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAMapKeepsItsOrder(t *testing.T) {
	m := mustParse[expression.Map[expression.Text]](t, json.RawMessage(`{"z": "{{ secrets.A }}", "a": 1}`))
	if len(m) != 2 || m[0].Key != "z" || m[1].Key != "a" || len(m.Reads().Secrets) != 1 {
		t.Errorf("got %+v", m)
	}
}

func TestRedactHidesEachFormOfASecretOnceItIsRead(t *testing.T) {
	s := scopeOf(order)
	secret, err := mustParse[expression.Text](t, "{{ secrets.TOKEN }}").Eval(s)
	if err != nil {
		t.Fatal(err)
	}
	s.Conceal("r&t and more")
	quoted, _ := json.Marshal(secret)
	got := s.Redact(strings.Join([]string{secret, url.QueryEscape(secret), url.PathEscape(secret), string(quoted), secret + " and more"}, "|"))
	if want := `***|***|***|"***"|***`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAScopeFollowsTheBoundRecord(t *testing.T) {
	s, text := scopeOf(`{}`), mustParse[expression.Text](t, "{{ payload.a }}{{ map([1], payload.a) }}")
	for payload, want := range map[string]string{`{"a":1,"b":2}`: "1[1]", `{"b":1,"a":2}`: "2[2]"} {
		s.Bind(record.Record{Payload: []byte(payload), JSON: true})
		if got, err := text.Eval(s); err != nil || got != want {
			t.Errorf("%s: got %s, %v", payload, got, err)
		}
	}
}
