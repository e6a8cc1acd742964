package logic_test

import (
	"strings"
	"testing"

	"pinflow/engine"
	"pinflow/engine/record"
)

func TestLogWritesItsMessageAtItsLevel(t *testing.T) {
	f := start(t, "in>l l>out", `l log {"Level": "WARN", "Message": "Got {{ payload.id }}"}`)
	send(t, f, `{"id": 1.10}`)
	wantPayloads(t, f, "out", `{"id": 1.10}`)
	for _, want := range []string{`"level":"warn"`, `"node":"l"`, `"message":"Got 1.10"`, f.Got("out")[0].ID.String()} {
		if !strings.Contains(f.Logs(), want) {
			t.Errorf("no %s in %s", want, f.Logs())
		}
	}
}

func TestLogShortensThePayloadAndHidesSecretsEvenAtTheCut(t *testing.T) {
	f := start(t, "in>out out>l", "l log")
	f.Script("out", func(h *engine.Hop, r record.Record) error {
		h.Scope(r).Conceal("hunter2-hunter2")
		return nil
	})
	send(t, f, strings.Repeat("x", 992)+"hunter2-hunter2"+strings.Repeat("y", 5000))
	if logs := f.Logs(); strings.Contains(logs, "hunter") || !strings.Contains(logs, `x***yyyyy…"`) {
		t.Errorf("got %s", logs)
	}
}
