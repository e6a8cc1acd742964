package exchange_test

import (
	"strings"
	"testing"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/deploy"
	"pinflow/runtime/exchange"
	"pinflow/runtime/store"
)

// plant stores dead letters of the flow's node "retry" in one commit.
func (r rig) plant(count int) {
	unit := &engine.Unit{}
	for range count {
		time.Sleep(time.Microsecond)
		a := engine.Attempt{Fate: engine.Dead, Record: record.Record{Payload: []byte("{}"), JSON: true}, Exchange: engine.Exchange{
			Number: 1, Flow: r.ID, Revision: 1, Node: "retry", Pin: engine.OutputPin, Error: record.Failed(record.TypeFlow, "planted"), FinishedOn: time.Now(),
		}}
		a.Start(time.Now())
		a.Chain, a.Record.ID = a.ID, a.ID
		unit.Attempts = append(unit.Attempts, a)
	}
	must(r.Runtime.Store.Commit(r.t.Context(), []*engine.Unit{unit}))
}

func TestAPlanGoesToEachChainsEndAndSaysWhatItSkips(t *testing.T) {
	simulate(t, givesUp, func(r rig) {
		r.Options.Retention = deploy.Retention{Payloads: time.Hour}
		r.Restart()
		dead := r.send(5)
		must(r.Runtime.Exchanges.Discard(t.Context(), exchange.Selection{IDs: dead[:1]}))
		time.Sleep(2 * time.Hour)
		again := r.retry(dead[1], current)
		r.Fail("send", nil)
		r.retry(dead[2], current)
		r.Script("send", func(h *engine.Hop, _ record.Record) error { <-h.Context().Done(); return h.Context().Err() })
		r.retry(dead[3], current)

		selection := exchange.Selection{IDs: append(dead, again.ID, record.ID{1})}
		skipped := []exchange.Skip{
			{ID: record.ID{1}, Reason: exchange.NotFound},
			{ID: dead[0], Reason: exchange.PayloadGone},
			{ID: dead[2], Reason: exchange.Succeeded},
			{ID: dead[3], Reason: exchange.Pending},
		}
		r.equal("plan", must(r.Runtime.Exchanges.Plan(t.Context(), selection, true)), exchange.Plan{Targets: []record.ID{dead[4], again.ID}, Skipped: skipped})

		r.Fail("send", down)
		r.equal("deploy", r.Deploy(strings.Replace(givesUp, `"MaxRetries":0`, `"MaxRetries":1`, 1)), nil)
		r.send(1)
		waiting := r.Exchanges(store.Query{From: time.Now().Add(-101 * time.Millisecond)})
		plan := must(r.Runtime.Exchanges.Plan(t.Context(), exchange.Selection{IDs: ids(waiting)}, true))
		r.equal("a retry waits", plan.Skipped, []exchange.Skip{{ID: waiting[0].ID, Reason: exchange.RetryWaiting}})

		r.equal("delete", r.Runtime.DeleteFlow(t.Context(), r.ID, store.AnyVersion, store.Purge), nil)
		selection.IDs = dead[4:5]
		r.equal("with reset", must(r.Runtime.Exchanges.Plan(t.Context(), selection, true)).Skipped, []exchange.Skip{{ID: dead[4], Reason: exchange.FlowGone}})
		r.equal("without", must(r.Runtime.Exchanges.Plan(t.Context(), selection, false)).Targets, dead[4:5])
	})
}

func TestListPreviewAndRunSelectTheSame(t *testing.T) {
	simulate(t, givesUp, func(r rig) {
		r.Fail("send", func(rec record.Record) error { return record.Failed(record.TypeFlow, "no: %s", rec.Payload) })
		r.send(15)
		since := time.Now().UTC().Format(time.RFC3339Nano)
		r.send(15)
		selection := r.filter("Flow:1:"+r.ID, "StartedOn:6:"+since, `Error:4:NO: {"n":1`)
		listed := ids(r.Exchanges(*selection.Query))
		r.equal("listed", len(listed), 6)
		r.Fail("send", nil)
		selection.Excluded = listed[:1]
		r.equal("preview", must(r.Runtime.Exchanges.Plan(t.Context(), selection, true)), exchange.Plan{Targets: listed[1:]})
		r.equal("run", must(r.Runtime.Exchanges.BulkRetry(t.Context(), selection, current)), exchange.Plan{Targets: listed[1:]})
		r.idle()
		r.equal("again", len(must(r.Runtime.Exchanges.BulkRetry(t.Context(), selection, current)).Targets), 0)
		r.equal("calls and inbox", []int{len(r.Got("send")), len(r.DeadLetters())}, []int{35, 25})
		r.equal("ends of chains", len(r.Exchanges(*r.filter("LatestOnly:1:true").Query)), 30)
	})
}

func TestBulkRetryKeepsToItsLimits(t *testing.T) {
	simulate(t, givesUp, func(r rig) {
		r.Fail("send", nil)
		r.plant(exchange.MaxPlanned)
		all := r.filter("DeadLetter:1:true")
		targets := must(r.Runtime.Exchanges.Plan(t.Context(), all, true)).Targets
		r.equal("planned", len(targets), exchange.MaxPlanned)
		r.equal("too many to run", isInvalid(r.Runtime.Exchanges.BulkRetry(t.Context(), exchange.Selection{IDs: targets[:exchange.MaxRetried+1]}, current)), true)
		r.plant(1)
		r.equal("too many to plan", isInvalid(r.Runtime.Exchanges.Plan(t.Context(), all, true)), true)
		must(r.Runtime.Exchanges.BulkRetry(t.Context(), exchange.Selection{IDs: targets[:exchange.MaxRetried]}, current))
		time.Sleep(time.Second)
		r.equal("calls", len(r.Got("send")), exchange.MaxRetried)
	})
}

func TestAFilterThatCannotMeanAnythingIsRefused(t *testing.T) {
	simulate(t, givesUp, func(r rig) {
		for filter, says := range map[string]string{
			"Flow": "Field:rule:value", "Flwo:1:a": "no field", "Flow:10:a": "no rule", "Status:1:Failed": "no status", "Error:21:a": "two values",
			"StartedOn:5:yesterday": "no time", "StartedOn:4:2027-01-01": "takes the rules", "DeadLetter:1:maybe": "true or false",
		} {
			if _, err := r.Runtime.Exchanges.Query([]string{filter}); err == nil || !strings.Contains(err.Error(), says) {
				t.Errorf("%s: got %v, want %q", filter, err, says)
			}
		}
	})
}
