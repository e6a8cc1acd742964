package logic_test

import (
	"testing"
)

func TestFilterRoutesByItsCondition(t *testing.T) {
	f := start(t, "in>f f>out f.Else>other", `f filter {"When": "payload.total > 50"}`)
	send(t, f, `{"total": 50.010}`, `{"total": 50}`)
	wantFailure(t, f, `{}`, "payload.total is missing")
	wantPayloads(t, f, "out", `{"total": 50.010}`)
	wantPayloads(t, f, "other", `{"total": 50}`)
}

func TestFilterNeedsACondition(t *testing.T) {
	for _, config := range []string{`{}`, `{"When": ""}`, `{"When": " "}`, `{"When": "1 + 1"}`} {
		wantRefusal(t, "f filter "+config, "f.When")
	}
}
