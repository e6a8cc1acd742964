package editor_test

import (
	"encoding/json"
	"strings"
	"testing"
)

func (s *site) evaluate(kind, source string, sample map[string]string) response {
	s.t.Helper()
	asked := map[string]any{"kind": kind, "source": source}
	if sample != nil {
		asked["sample"] = sample
	}
	body, _ := json.Marshal(asked)
	return s.call("POST /api/expressions/evaluate", string(body))
}

func TestAFieldIsEvaluatedForASample(t *testing.T) {
	s := start(t)
	s.call("PUT /api/globals/shop", `{"values":{"vat":1.20}}`).is(201)
	s.call("PUT /api/partners/acme", `{"values":{"host":"acme.example"}}`).is(201)
	sample := map[string]string{
		"payload": `{"id": 9007199254740993, "price": 1.10}`,
		"meta":    `{"partner":"acme"}`,
		"error":   `{"kind":"Error","status":503,"retryAfter":1.5}`,
	}
	for _, c := range []struct{ kind, source, result string }{
		{"condition", "payload.id == 9007199254740993", "true"},
		{"condition", "payload.id == 9007199254740992", "false"},
		{"text", "{{ partner.host }}/{{ payload.id }}", `"acme.example/9007199254740993"`},
		{"value", `{"price": "{{ payload.price }}", "vat": "{{ globals.shop.vat }}"}`, `{"price":1.10,"vat":1.20}`},
		{"expression", "[error.kind, error.retryAfter]", `["Error",1.5]`},
		{"integer", "{{ error.status }}", "503"},
		{"number", "{{ 1 / 4 }}", "0.25"},
	} {
		s.evaluate(c.kind, c.source, sample).is(200, "result", c.result)
	}
	for _, c := range []struct{ kind, source, problem string }{
		{"condition", "payload.price", "true or false"},
		{"expression", "price", "did you mean payload.price"},
		{"integer", "{{ payload.price }}", "whole number"},
		{"value", `{"a":`, "unexpected end"},
		{"text", strings.Repeat(`{{ repeat("x", 900000) }}`, 2000), "too large"},
	} {
		if got := s.evaluate(c.kind, c.source, sample).is(200, "result", "").get("problem"); !strings.Contains(got, c.problem) {
			t.Errorf("%.40s: the problem is %q, want %q in it", c.source, got, c.problem)
		}
	}
	s.evaluate("expression", "upper(payload)", map[string]string{"payload": "plain"}).is(200, "result", `"PLAIN"`)
	s.evaluate("expression", "payload.id", nil).is(200, "needsSample", "true")
	s.evaluate("expression", `repeat("x", 5000)`, nil).is(200, "clipped", "true", "result", `"`+strings.Repeat("x", 4095))
	s.evaluate("text", "", map[string]string{"payload": "", "meta": "[1]"}).fails(422, "INVALID", "errors.0.field", "sample.meta")
	s.evaluate("text", strings.Repeat("x", 65537), nil).fails(422, "INVALID", "errors.0.field", "source")
	s.call("GET /api/expressions/functions", "").is(200, `items.#(=="upper")`, "upper")
}

func TestASecretHasNoEffectOnAnEvaluation(t *testing.T) {
	s := start(t)
	const source = `[secrets.SHOP, len(secrets.SHOP), secrets.SHOP startsWith "s3"]`
	s.evaluate("expression", source, nil).is(200, "result", `["***",3,false]`)
	s.call("PUT /api/secrets/SHOP", `{"value":"s3cret"}`).is(201)
	s.evaluate("expression", source, nil).is(200, "result", `["***",3,false]`)
}
