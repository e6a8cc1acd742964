package logic_test

import (
	"testing"
)

func TestCatchGetsTheOriginalRecordAndNothingIsRolledBack(t *testing.T) {
	f := start(t, "in>try try>change change>q q>other change>t try.Catch>note note>out",
		"try try-catch", `change set {"Payload": "changed"}`, "q queue", `t throw {"Message": "no"}`,
		`note set {"Fields": {"why": "{{ error.node }}: {{ error.message }}"}}`)
	send(t, f, `{"a":1}`)
	f.Settle()
	wantPayloads(t, f, "out", `{"a":1,"why":"t: no"}`)
	wantPayloads(t, f, "other", "changed")
}

func TestCatchIsNotCalledAfterSuccess(t *testing.T) {
	f := start(t, "in>try try>out try.Catch>other", "try try-catch")
	send(t, f, "1")
	wantPayloads(t, f, "out", "1")
	wantPayloads(t, f, "other")
}

func TestAnErrorGoesOnIfCatchIsUnwired(t *testing.T) {
	wantFailure(t, start(t, "in>try try>t", "try try-catch", `t throw {"Message": "lost"}`), "1", "lost")
}

func TestAnUnrecoverableErrorIsNotCaught(t *testing.T) {
	f := start(t, "in>try try>t try.Catch>out", "try try-catch", `t throw {"Message": "fatal", "Kind": "Unrecoverable"}`)
	wantFailure(t, f, "1", "fatal")
	wantPayloads(t, f, "out")
}
