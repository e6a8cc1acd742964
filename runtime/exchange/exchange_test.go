package exchange_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/nodes/logic"
	"pinflow/nodes/nodetest"
	"pinflow/runtime/deploy"
	"pinflow/runtime/exchange"
	"pinflow/runtime/store"
)

func TestAManualRetryIsOneAttemptOfTheBranchThatFailed(t *testing.T) {
	simulate(t, givesUp, func(r rig) {
		deliveries := map[record.ID]bool{}
		r.Script("send", func(h *engine.Hop, rec record.Record) error { deliveries[h.Delivery()] = true; return down(rec) })
		dead, counts := r.send(1)[0], r.Counts("retry")

		first := r.retry(dead, exchange.Terms{Reset: true, Reason: "fixed"})
		time.Sleep(time.Hour)
		r.equal("the retry", []any{first.RetryFor, first.Status(), first.Reason, first.Note}, []any{dead, engine.StatusError, deploy.ByHand, "fixed"})
		r.equal("the inbox", ids(r.DeadLetters()), []record.ID{first.ID})
		r.refuses(dead, current, store.ErrAlreadyRetried)
		second := r.retry(first.ID, current)
		r.equal("idempotency keys", len(deliveries), 3)

		r.Fail("send", nil)
		success := r.retry(second.ID, current)
		r.equal("the inbox", len(r.DeadLetters()), 0)
		r.equal("a replay of a success", r.retry(success.ID, current).Status(), engine.StatusSuccess)
		r.equal("calls", []int{len(r.Got("before")), len(r.Got("send")), len(r.Got("told"))}, []int{1, 5, 1})
		r.equal("the record", r.Got("send")[4], r.Got("send")[0])
		r.equal("the Retry's counters", r.Counts("retry"), counts)
	})
}

func TestResetChoosesTheRevision(t *testing.T) {
	simulate(t, givesUp, func(r rig) {
		dead := r.send(3)
		r.Fail("send", nil)
		r.equal("deploy", r.Deploy(strings.ReplaceAll(givesUp, "send", "other")), nil)
		r.equal("now", r.retry(dead[0], current).Revision, 2)
		r.equal("then", r.retry(dead[1], exchange.Terms{}).Revision, 1)
		r.equal("calls", []int{len(r.Got("send")), len(r.Got("other"))}, []int{4, 1})

		r.equal("delete", r.Runtime.DeleteFlow(t.Context(), r.ID, store.AnyVersion, store.Refuse), nil)
		r.Restart()
		r.refuses(dead[2], current, deploy.ErrNotDeployed)
		r.equal("after the deletion", r.retry(dead[2], exchange.Terms{}).Status(), engine.StatusSuccess)
		r.equal("calls", len(r.Got("send")), 5)
	})
}

func TestAManualRetryOutlastsARestart(t *testing.T) {
	simulate(t, givesUp, func(r rig) {
		dead := r.send(1)[0]
		r.Script("send", func(h *engine.Hop, _ record.Record) error { <-h.Context().Done(); return h.Context().Err() })
		pending := r.retry(dead, current)
		r.equal("status", pending.Status(), engine.StatusPending)
		r.refuses(pending.ID, current, store.ErrRetryWaiting)
		r.Close()
		r.Fail("send", nil)
		r.Open()
		r.idle()
		r.equal("status", new(must(r.Runtime.Store.Exchange(t.Context(), pending.ID))).Status(), engine.StatusSuccess)
	})
}

func TestACorrectionIsSentAndTheOriginalStays(t *testing.T) {
	simulate(t, givesUp, func(r rig) {
		dead := r.send(1)[0]
		r.Fail("send", nil)
		r.equal("broken JSON is refused", isInvalid(r.Runtime.Exchanges.Retry(t.Context(), dead, current, []byte(`{"n":`))), true)
		must(r.Runtime.Exchanges.Retry(t.Context(), dead, current, []byte(`{"n": 1.10}`)))
		r.idle()
		r.equal("sent", string(r.Got("send")[1].Payload), `{"n": 1.10}`)
		r.equal("original", string(must(r.Runtime.Store.Record(t.Context(), dead)).Payload), `{"n":0}`)
	})
}

func TestARecordThatWasSentToADeadLetterNodeRunsFromItsQueue(t *testing.T) {
	flow := nodetest.Doc(`in:source before:sink queue:queue check:filter{"When":"payload.n>0"} send:sink dead:dead-letter`,
		"in>before before>queue queue>check check>send check.Else>dead")
	simulate(t, flow, func(r rig) {
		r.Fail("send", nil)
		again := r.retry(r.send(1)[0], current)
		r.equal("the inbox", ids(r.DeadLetters()), []record.ID{again.ID})
		must(r.Runtime.Exchanges.Retry(t.Context(), again.ID, current, []byte(`{"n":1}`)))
		r.idle()
		r.equal("calls and inbox", []int{len(r.Got("before")), len(r.Got("send")), len(r.DeadLetters())}, []int{1, 1, 0})
	}, logic.Filter(), logic.DeadLetter())
}

func TestAWaitingRetryIsRunNowAndNotByHand(t *testing.T) {
	simulate(t, nodetest.Doc(`in:source retry:retry{"DeltaMilliseconds":3600000} send:sink`, "in>retry retry>send"), func(r rig) {
		r.send(3)
		failed := r.Exchanges(store.Query{})
		r.refuses(failed[0].ID, current, store.ErrRetryWaiting)
		r.Fail("send", nil)
		r.equal("run now", must(r.Runtime.Exchanges.RunNow(t.Context(), failed[1])), deploy.Hastened{Retries: 1})
		r.idle()
		waiting := must(r.Runtime.Flows.ScheduledRetries(t.Context(), "", "", store.Paging{})).Items
		r.equal("left", []any{len(waiting), waiting[0].Last, waiting[1].Last}, []any{2, failed[0].ID, failed[2].ID})
		_, err := r.Runtime.Exchanges.RunNow(t.Context(), must(r.Runtime.Store.Exchange(t.Context(), failed[1].ID)))
		r.equal("once more", errors.Is(err, exchange.ErrNoRetryWaiting), true)
		r.equal("all", must(r.Runtime.Flows.RunNow(t.Context(), r.ID, "retry", record.ID{})).Retries, int64(2))
		r.idle()
		r.equal("counters", r.Counts("retry"), engine.Counts{Entered: 3, Failed: 3, Succeeded: 3})
	})
}

func TestRetentionTakesThePayloadAndThenTheChainButNoDeadLetter(t *testing.T) {
	simulate(t, givesUp, func(r rig) {
		r.Options.Retention = deploy.Retention{Chains: 3 * time.Hour, Payloads: time.Hour}
		r.Restart()
		dead := r.send(2)
		r.equal("discarded", must(r.Runtime.Exchanges.Discard(t.Context(), exchange.Selection{IDs: dead[:1]})), 1)
		time.Sleep(2 * time.Hour)
		r.refuses(dead[0], current, store.ErrPayloadGone)
		time.Sleep(2 * time.Hour)
		r.refuses(dead[0], current, store.ErrNotFound)
		r.equal("the dead letter's retry", r.retry(dead[1], current).Status(), engine.StatusError)
	})
}

func TestTheStoreStopsGrowingOnceRetentionIsReached(t *testing.T) {
	simulate(t, nodetest.Doc(`in:source retry:retry{"DeltaMilliseconds":500} send:sink`, "in>retry retry>send"), func(r rig) {
		r.Options.Retention = deploy.Retention{Chains: 4 * time.Minute, Payloads: 2 * time.Minute}
		r.Restart()
		r.Script("send", func(h *engine.Hop, rec record.Record) error {
			if h.Repeat() {
				return nil
			}
			return down(rec)
		})
		after := func(minutes int) int64 {
			for range minutes {
				for range 20 {
					must(r.Call("in", strings.Repeat("x", 2000)))
				}
				time.Sleep(time.Minute)
			}
			return must(r.Runtime.Store.BytesInUse(t.Context()))
		}
		if reached, later := after(6), after(18); later > reached*5/4 {
			t.Errorf("%d bytes grew to %d", reached, later)
		}
	})
}
