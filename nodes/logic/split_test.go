package logic_test

import (
	"testing"

	"pinflow/engine/record"
)

func TestSplitGivesChildrenTheirBytesAndRepeatableIDs(t *testing.T) {
	f := start(t, "in>s s>out", `s split {"Items": "payload.items"}`)
	parent := record.Record{ID: record.ID{1}, Payload: []byte(`{"items": [ {"p": 1.10} , "a", null]}`), JSON: true, Meta: []byte(`{"m":1}`)}
	for range 2 {
		if _, err := f.CallRecord("in", parent); err != nil {
			t.Fatal(err)
		}
	}
	send(t, f, `{"items": []}`)
	wantFailure(t, f, `{}`, "payload.items gave nothing")
	wantPayloads(t, f, "out", `{"p": 1.10}`, `"a"`, `null`, `{"p": 1.10}`, `"a"`, `null`)
	if got := f.Got("out"); got[0].ID == got[1].ID || got[1].ID != got[4].ID || string(got[2].Meta) != `{"m":1}` {
		t.Errorf("got %+v", got)
	}
}

func TestSplitRunsEveryChildAndThenReportsTheFirstError(t *testing.T) {
	f := start(t, "in>s s>out out>t", "s split", `t throw {"Message": "item {{ payload }}"}`)
	wantFailure(t, f, `[1,2,3]`, "item 1")
	wantPayloads(t, f, "out", "1", "2", "3")
}

func TestSplitStopsAtAnUnrecoverableError(t *testing.T) {
	f := start(t, "in>s s>out", "s split")
	f.Fail("out", func(r record.Record) error {
		if string(r.Payload) == "2" {
			return record.Unrecoverable("the worse one")
		}
		return record.Failed(record.TypeFlow, "the first one")
	})
	wantFailure(t, f, `[1,2,3]`, "the worse one")
	wantPayloads(t, f, "out", "1", "2")
}

func TestSplitRefusesEmptyItems(t *testing.T) {
	wantRefusal(t, `s split {"Items": ""}`, "s.Items")
}
