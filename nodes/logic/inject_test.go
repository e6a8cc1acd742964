package logic_test

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestInjectSendsItsOwnPayloadOrTheOneGiven(t *testing.T) {
	f := start(t, "i>out", `i inject {"Payload": {"p": 1.10, "id": "{{ id }}"}}`)
	id, err := f.Runtime.Flows.Inject(t.Context(), f.ID, "i", nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := f.Runtime.Flows.Inject(t.Context(), f.ID, "i", []byte("plain")); err != nil {
		t.Fatal(err)
	}
	f.Settle()
	wantPayloads(t, f, "out", `{"p":1.10,"id":"`+id.String()+`"}`, "plain")
	if got := f.Got("out"); !got[0].JSON || got[1].JSON {
		t.Errorf("got %+v", got)
	}
}

func TestInjectSendsAtItsIntervalAndOutlivesAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, "i>out", `i inject {"EverySeconds": 10, "Payload": "{{ 100 / (now().Second() - 20) }}"}`)
		time.Sleep(35 * time.Second) // on the bubble's clock
		synctest.Wait()
		wantPayloads(t, f, "out", "-10", "10")
		if dead := f.DeadLetters(); len(dead) != 1 {
			t.Errorf("got %+v", dead)
		}
	})
}
