package logic_test

import (
	"testing"

	"pinflow/engine/record"
)

func TestSetKeepsDigitsThroughAQueueAndLeavesOtherBranchesAlone(t *testing.T) {
	const order = `{"id": 9007199254740993, "price": 1.10, "old": 2.50}`
	f := start(t, "in>s s>q q>out in>other", "q queue",
		`s set {"Fields": {"new.value": "{{ payload.old }}", "same": "{{ payload.id == 9007199254740993 }}"}, "Remove": ["old", "absent"]}`)
	send(t, f, order)
	f.Settle()
	wantPayloads(t, f, "out", `{"id": 9007199254740993, "price": 1.10, "new": {"value":2.50}, "same": true}`)
	wantPayloads(t, f, "other", order)
}

func TestSetShowsEveryExpressionTheIncomingRecord(t *testing.T) {
	f := start(t, "in>s s>out",
		`s set {"Payload": "{{ payload.inner }}", "Fields": {"a": "{{ payload.b }}", "b": "{{ payload.a }}"}, "Meta": {"was.a": "{{ payload.a }}"}}`)
	send(t, f, `{"a":1,"b":2,"inner":{"a":0}}`)
	wantPayloads(t, f, "out", `{"a":2,"b":1}`)
	if meta := string(f.Got("out")[0].Meta); meta != `{"was":{"a":1}}` {
		t.Errorf("meta is %s", meta)
	}
}

func TestSetGivesThePayloadAFittingType(t *testing.T) {
	for _, c := range []struct{ config, payload, want, contentType string }{
		{`{"Payload": "Hello {{ payload.name }}"}`, `{"name":"A"}`, "Hello A", "text/plain; charset=utf-8"},
		{`{"Payload": {"text": "{{ payload }}"}}`, `a "b"`, `{"text":"a \"b\""}`, record.JSONType},
		{`{"Payload": "{{ payload }}"}`, "\xff", "\xff", "text/plain"},
		{`{"Fields": {"a": null}}`, ``, `{"a":null}`, record.JSONType},
		{`{"Meta": {"a": 1}}`, `plain`, `plain`, "text/plain"},
	} {
		f := start(t, "in>s s>out", "s set "+c.config)
		send(t, f, c.payload)
		wantPayloads(t, f, "out", c.want)
		if got := f.Got("out")[0]; got.ContentType != c.contentType || got.JSON != (c.contentType == record.JSONType) {
			t.Errorf("%s: got %s, JSON = %v", c.config, got.ContentType, got.JSON)
		}
	}
}

func TestSetSaysWhyItCannotSetAField(t *testing.T) {
	f := start(t, "in>s s>out", `s set {"Fields": {"a.b": 1}}`)
	wantFailure(t, f, `plain`, "the payload is text, not JSON")
	wantFailure(t, f, `[1]`, "the top level is a list, not an object")
	wantFailure(t, f, `{"a": 5}`, "cannot set a.b: a is a number, not an object")
	wantPayloads(t, f, "out")
}

func TestSetRefusesBadPathsBeforeItRuns(t *testing.T) {
	wantRefusal(t, `s set {"Fields": {"a..b": 1}}`, "empty key")
	wantRefusal(t, `s set {"Meta": {"{{ id }}": 1}}`, "cannot hold {{ }}")
	wantRefusal(t, `s set {"Fields": {"a": 1}, "Remove": ["a"]}`, "both set and removed")
}
