package database

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/nodes/logic"
	"pinflow/nodes/nodetest"
)

func TestARunThatIsCutCountsEachRowOnce(t *testing.T) {
	t.Parallel()
	for _, cursor := range []string{"", "id"} {
		for _, cut := range []string{"stop", "outage"} {
			t.Run(fmt.Sprint(cut, " ", cursor), func(t *testing.T) {
				t.Parallel()
				r := newRig(t, sqlite)
				r.Flow = nodetest.New(t, In(r.pools), logic.Schedule())
				r.sql("CREATE TABLE t (id integer); INSERT INTO t VALUES (1), (2), (3), (4), (5)")
				nodes, wires := `when:schedule{"Cron":"0 0 30 2 *"} got:sink done:sink`, "when>n"
				if cut == "outage" {
					nodes, wires = nodes+` retry:retry{"DeltaMilliseconds":500}`, "when>retry retry>n"
				}
				r.must(r.Deploy(nodetest.Doc(nodes+r.node("n", "sql-in", settings{"Query": "SELECT id FROM t", "Cursor": cursor}), wires+" n>got when.Done>done")))
				var calls atomic.Int32
				midway, done := make(chan struct{}), make(chan []byte, 1)
				r.Script("got", func(h *engine.Hop, _ record.Record) error {
					if calls.Add(1) != 3 {
						return nil
					}
					if close(midway); cut == "stop" {
						<-h.Context().Done()
					}
					return &record.Error{Kind: record.KindError, Type: record.TypeIO, Outage: true}
				})
				r.Fail("done", func(summary record.Record) error { done <- summary.Payload; return nil })
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				_, _, err := r.Runtime.RunSchedule(ctx, r.ID, "when")
				r.must(err)
				if <-midway; cut == "stop" {
					r.Restart()
				}
				select {
				case summary := <-done:
					r.equal([]string{gjson.GetBytes(summary, "[records,succeeded,gaveUp,error]").Raw}, "[5,5,0,null]")
				case <-ctx.Done():
					t.Fatal("Done was not called")
				}
			})
		}
	}
}
