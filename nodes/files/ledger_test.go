package files

import (
	"testing"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
)

func (r *rig) sendInRun(run record.ID, payload string) {
	r.t.Helper()
	_, err := r.CallRecord("source", record.Record{Payload: []byte(payload), JSON: true, Meta: []byte(`{"to":"a"}`), Trace: record.Trace{Run: run}})
	r.must(err)
}

func TestADeployCannotStrandTheRowsOfAnUnfinishedRun(t *testing.T) {
	for _, path := range []string{`"Path":"a.jsonl"`, `"Path":"{{ meta.to }}.jsonl"`} {
		r, run := newRig(t, Options{}), record.NewID(time.Now())
		same, moved := fileOut(path+`,"Mode":"Replace"`), fileOut(`"Path":"b.jsonl","Mode":"Replace"`)
		r.deploy(source, same)
		r.sendInRun(run, "1")
		r.restart()
		for _, changed := range []string{moved, fileOut(path), fileOut(path + `,"Mode":"Replace","Format":"json"`), fileOut(`"Path":"-"`)} {
			wantError(t, r.Deploy(chain(source, changed)), "an unfinished run has rows in .pinflow-")
		}
		r.deploy(source, same, sink)
		r.sendInRun(run, "2")
		r.must(r.Inlet("source").EndRun(t.Context(), run))
		r.wantFile("a.jsonl", "1\n2\n")

		r.deploy(source, moved)
		r.sendInRun(run, "3") // a dead letter that is retried
		r.wantFile("b.jsonl", "3\n")
	}
}

func TestALedgerStaysSmallAndKnowsEveryRun(t *testing.T) {
	var l ledger
	runAt := func(second int) record.ID { return record.NewID(time.Unix(int64(1e9+second), 0)) }
	slow := runAt(0)
	l.open(openRun{Run: slow})
	var runs []record.ID
	for i := range 3 * ledgerRuns {
		run := runAt(1 + i)
		if l.hasEnded(run) {
			t.Fatalf("run %d has ended before it began", i)
		}
		l.open(openRun{Run: run})
		l.end(engine.RunEnd{Run: run, Oldest: run})
		runs = append(runs, run)
	}
	for i, run := range runs {
		if !l.hasEnded(run) {
			t.Errorf("the end of run %d is forgotten", i)
		}
	}
	if l.hasEnded(slow) || len(l.Open) != 1 || len(l.Ended) != ledgerRuns {
		t.Errorf("slow has ended: %v; %d open, %d ended", l.hasEnded(slow), len(l.Open), len(l.Ended))
	}
}

func TestARunWhoseRowsAllWaitHasNotEnded(t *testing.T) {
	var l ledger
	slow := record.NewID(time.Unix(1e9, 0))
	for i := range 2 * ledgerRuns {
		l.end(engine.RunEnd{Run: record.NewID(time.Unix(int64(1e9+1+i), 0)), Oldest: slow})
	}
	if l.hasEnded(slow) {
		t.Error("its rows would be added to a newer run's file")
	}
}
