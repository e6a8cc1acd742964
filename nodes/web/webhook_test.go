package web

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/exchange"
	"pinflow/runtime/store"
)

const shipped = `"EventType":"order.shipped"`

func (c hookCall) id() string { return c.header.Get("webhook-id") }

func (c hookCall) signedWith(secret string) bool {
	library, err := standardwebhooks.NewWebhook(secret)
	return err == nil && library.Verify([]byte(c.body), c.header) == nil
}

func TestEachSubscriberGetsTheExactPayloadSigned(t *testing.T) {
	withHooks(t, `"EventType":"{{ meta.kind }}"`, func(t *testing.T, r *hookRig) {
		all, some := r.endpoint("all", 200), r.endpoint("some", 204, `"eventTypes":["paid","say \"x\""]`)
		r.endpoint("other", 200, `"eventTypes":["Paid"]`)
		const payload, meta = `{ "id": 9007199254740993, "price": 1.10, "é": "<" }`, `{"kind":"say \"x\"","webhook":{"endpoint":"other"}}`
		_, err := r.CallRecord("in", record.Record{Payload: []byte(payload), JSON: true, Meta: []byte(meta)})
		r.must(err)
		r.pass(time.Second)
		first, second := r.got("all", 1)[0], r.got("some", 1)[0]
		r.got("other", 0)
		if want := `{"type":"say \"x\"","occurredAt":"2000-01-01T00:00:00.000000Z","data":` + payload + `}`; first.body != want || second.body != want {
			t.Fatalf("got %s and %s", first.body, second.body)
		}
		if !first.signedWith(all) || !second.signedWith(some) || first.signedWith(some) {
			t.Fatal("the library does not tell each endpoint's signature from the other's")
		}
		if first.id() == second.id() || first.header.Get("Idempotency-Key") != first.id() || first.header.Get("Content-Type") != record.JSONType {
			t.Fatalf("got %v and %v", first.header, second.header)
		}
		if got := r.Got("after"); len(got) != 1 || string(got[0].Meta) != meta {
			t.Fatalf("Output got %v", got)
		}
		r.counted(engine.Counts{Entered: 2, Succeeded: 2})
		if _, err := r.CallRecord("in", record.Record{Meta: []byte(`{"kind":" "}`)}); err == nil || !strings.Contains(err.Error(), "EventType") {
			t.Fatalf("an empty type gave %v", err)
		}
	})
}

func TestTextIsQuotedInTheEnvelopeAndBareWithoutIt(t *testing.T) {
	withHooks(t, shipped, func(t *testing.T, r *hookRig) {
		secret := r.endpoint("a", 200)
		r.send("one \"line\"\n")
		r.must(r.Deploy(hookFlow(shipped + `,"Envelope":false`)))
		r.send("bare")
		calls := r.got("a", 2)
		if !strings.HasSuffix(calls[0].body, `"data":"one \"line\"\n"}`) || calls[1].body != "bare" || calls[1].header.Get("Content-Type") != "text/plain" || !calls[1].signedWith(secret) {
			t.Fatalf("got %v", calls)
		}
	})
}

func TestAFailureBehindOutputTakesTheDeliveriesBack(t *testing.T) {
	withHooks(t, shipped, func(t *testing.T, r *hookRig) {
		r.endpoint("a", 200)
		r.Script("after", func(*engine.Hop, record.Record) error { return errors.New("no") })
		if _, err := r.Call("in", "1"); err == nil {
			t.Fatal("the caller was not told")
		}
		r.pass(time.Second)
		r.got("a", 0)
		r.counted(engine.Counts{})
	})
}

func TestTheLadderMakesNineAttemptsInAboutTwentyTwoHours(t *testing.T) {
	withHooks(t, shipped, func(t *testing.T, r *hookRig) {
		ladder := []time.Duration{5 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour}
		statuses := []int{301, 307, 400, 404, 410, 429, 500, 503}
		for _, status := range statuses {
			r.endpoint(fmt.Sprint("e", status), status)
		}
		r.send("1")
		r.pass(time.Hour / 2)
		r.Restart()
		r.pass(48 * time.Hour)
		var shares []float64
		for _, status := range statuses {
			calls := r.got(fmt.Sprint("e", status), 9)
			for i, wait := range ladder {
				shares = append(shares, float64(calls[i+1].at.Sub(calls[i].at))/float64(wait))
				if next := calls[i+1]; next.id() != calls[0].id() || next.body != calls[0].body || next.header.Get("webhook-timestamp") != fmt.Sprint(next.at.Unix()) {
					t.Fatalf("attempt %d is %v, and the first %v", i+2, next, calls[0])
				}
			}
		}
		if low, high := slices.Min(shares), slices.Max(shares); low < 0.8 || low > 0.92 || high < 1.08 || high > 1.201 {
			t.Fatalf("the waits are from %.3f to %.3f of the ladder's", low, high)
		}
		r.got("elsewhere", 0)
		r.counted(engine.Counts{Entered: 8, Failed: 72, GaveUp: 8})
		if dead := r.DeadLetters(); len(dead) != 8 || dead[0].Number != 9 || dead[0].Destination() == "" {
			t.Fatalf("the dead letters are %+v", dead)
		}
	})
}

func TestAnEndpointThatHangsTimesOutAndDelaysNoOther(t *testing.T) {
	withHooks(t, shipped+`,"Workers":2`, func(t *testing.T, r *hookRig) {
		r.endpoint("slow", hang)
		r.endpoint("quick", 200)
		r.send(slices.Repeat([]string{"1"}, 30)...)
		r.got("quick", 30)
		r.got("slow", 2)
		r.pass(10 * time.Second)
		failed := r.Exchanges(store.Query{Where: []store.Condition{{Field: store.FieldEndpoint, Rule: store.Equals, Values: []string{"slow"}}}})
		if len(failed) != 2 || failed[0].Error.Type != record.TypeTimeout || failed[0].FinishedOn.Sub(failed[0].StartedOn) != 10*time.Second {
			t.Fatalf("got %+v", failed)
		}
	})
}

func TestTheTenthFailureInARowStopsAnEndpointUntilItIsEnabled(t *testing.T) {
	withHooks(t, shipped+`,"Workers":1`, func(t *testing.T, r *hookRig) {
		r.endpoint("a", 500, `"scheduleSeconds":[3600]`)
		r.send(slices.Repeat([]string{"1"}, 9)...)
		r.answer("a", 200)
		r.send("1")
		if got := r.status("a"); got.State != "Active" || got.ConsecutiveFailures != 0 {
			t.Fatalf("after a success: %+v", got)
		}
		r.answer("a", 500)
		r.must(r.Runtime.Flows.Pause(t.Context(), r.ID))
		r.send(slices.Repeat([]string{"1"}, 15)...)
		r.must(r.Runtime.Flows.Resume(t.Context(), r.ID))
		r.pass(time.Second)
		r.alerted("Webhook delivery stopped: a")
		r.Restart()
		r.send("1", "2")
		r.pass(48 * time.Hour)
		r.Settle()
		r.got("a", 20)
		if got := r.status("a"); got.State != "Degraded" || got.ConsecutiveFailures != 10 || got.Waiting != 26 || got.Held != 2 || !strings.Contains(got.LastError, "500") {
			t.Fatalf("got %+v", got)
		}
		r.answer("a", 200)
		r.enable("a")
		r.got("a", 46)
		r.counted(engine.Counts{Entered: 27, Succeeded: 27, Failed: 19})
	})
}

func TestAStoppedEndpointSkipsAndCountsWhatItMayNotHold(t *testing.T) {
	withHooks(t, shipped, func(t *testing.T, r *hookRig) {
		r.endpoint("skips", 500, `"stopAfterFailures":1,"whenStopped":"skip"`)
		r.endpoint("holds", 500, `"stopAfterFailures":1,"maxHeld":2`)
		r.send("1")
		r.alerts = nil
		r.send("2", "3", "4", "5", "6")
		r.alerted("Webhook events skipped: holds")
		if skips, holds := r.status("skips"), r.status("holds"); skips.Skipped != 5 || skips.Waiting != 1 || holds.Skipped != 3 || holds.Waiting != 3 {
			t.Fatalf("got %+v and %+v", skips, holds)
		}
		r.counted(engine.Counts{Entered: 4, Failed: 2, Waiting: 4})
	})
}

func TestOneAlertADayButAlwaysTheOneThatSaysStopped(t *testing.T) {
	withHooks(t, shipped, func(_ *testing.T, r *hookRig) {
		const dropped, stopped = "Webhook event dropped: a", "Webhook delivery stopped: a"
		r.endpoint("a", 500, `"scheduleSeconds":[],"stopAfterFailures":5`)
		r.send("1", "2")
		r.pass(24*time.Hour - time.Minute)
		r.send("3")
		r.alerted(dropped)
		r.pass(time.Minute)
		r.send("4")
		r.alerted(dropped, dropped)
		// Those that are under way when it stops are dropped too, without a word.
		r.answer("a", hang)
		r.send("5", "6", "7")
		r.pass(time.Minute)
		r.alerted(dropped, dropped, stopped)
		r.counted(engine.Counts{Entered: 7, Failed: 7, GaveUp: 7})
		r.answer("a", 500)
		r.enable("a")
		r.send("8")
		r.alerted(dropped, dropped, stopped, dropped)
	})
}

func TestAReplayHasANewIDAndLastsAsLongAsThePayload(t *testing.T) {
	withHooks(t, shipped, func(t *testing.T, r *hookRig) {
		const day = 24 * time.Hour
		r.endpoint("a", 200)
		r.endpoint("b", 500, `"scheduleSeconds":[]`)
		r.send("1")
		replay := func(endpoint string) error {
			of := slices.DeleteFunc(r.Exchanges(store.Query{}), func(x store.Exchange) bool { return x.Destination() != endpoint })
			_, err := r.Runtime.Exchanges.Retry(t.Context(), of[len(of)-1].ID, exchange.Terms{Reset: true}, nil)
			r.pass(time.Second)
			return err
		}
		r.pass(6 * day)
		r.must(replay("a"))
		r.must(replay("a"))
		if calls := r.got("a", 3); calls[1].id() == calls[0].id() || calls[2].id() == calls[1].id() || calls[2].body != calls[0].body {
			t.Fatalf("got %v", calls)
		}
		r.pass(8 * day)
		if err := replay("a"); !errors.Is(err, store.ErrPayloadGone) {
			t.Fatalf("after eight days: %v", err)
		}
		r.pass(23 * day)
		if left := r.Exchanges(store.Query{}); len(left) != 1 || !left[0].DeadLetter() {
			t.Fatalf("after 31 days: %+v", left)
		}
		r.answer("b", 200)
		r.must(replay("b"))
		r.got("b", 2)
		if got := r.status("b"); got.ConsecutiveFailures != 0 || len(r.DeadLetters()) != 0 {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestBothSecretsSignForADayAfterARotation(t *testing.T) {
	withHooks(t, shipped, func(t *testing.T, r *hookRig) {
		old := r.endpoint("a", 200)
		_, fresh, err := r.Runtime.Webhooks.Rotate(t.Context(), "a", "", store.AnyVersion)
		r.must(err)
		r.endpoint("a", 200, `"timeoutSeconds":5`)
		r.Restart()
		r.pass(24*time.Hour - time.Minute)
		r.send("1")
		if call := r.got("a", 1)[0]; !call.signedWith(old) || !call.signedWith(fresh) {
			t.Fatalf("got %v", call.header)
		}
		r.pass(time.Minute)
		r.send("2")
		if call := r.got("a", 2)[1]; call.signedWith(old) || !call.signedWith(fresh) {
			t.Fatalf("got %v", call.header)
		}
	})
}

func TestNoDeliveryIsLostWithItsEndpointOrNode(t *testing.T) {
	withHooks(t, shipped, func(t *testing.T, r *hookRig) {
		for _, id := range []string{"kept", "purged", "stranded"} {
			r.endpoint(id, 500, `"scheduleSeconds":[3600],"stopAfterFailures":1`)
		}
		r.send("1")
		r.send("2")
		remove := func(id string, disposal store.Disposal) error {
			_, err := r.Runtime.Webhooks.Remove(t.Context(), id, store.AnyVersion, disposal)
			r.pass(time.Second)
			return err
		}
		if refusal, ok := errors.AsType[*store.RecordsWaitingError](remove("kept", store.Refuse)); !ok || refusal.Counts["kept"] != 2 {
			t.Fatalf("got %v", refusal)
		}
		r.must(remove("kept", store.ToDeadLetter))
		r.must(remove("purged", store.Purge))
		r.counted(engine.Counts{Entered: 6, Failed: 5, GaveUp: 2, Purged: 2, Waiting: 2})
		r.must(r.DeployWith(`{"format":1,"id":"events","name":"Events","nodes":[{"id":"in","type":"source"}],"wires":[]}`, store.ToDeadLetter))

		r.endpoint("kept", 200)
		r.answer("stranded", 200)
		for _, dead := range r.DeadLetters() {
			_, err := r.Runtime.Exchanges.Retry(t.Context(), dead.ID, exchange.Terms{}, nil)
			r.must(err)
		}
		r.pass(time.Minute)
		r.got("kept", 3)
		r.got("purged", 1)
		r.got("stranded", 3)
		if got := r.status("kept"); got.State != "Active" || len(r.DeadLetters()) != 0 {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestUnderAnotherKeyDeliveriesWaitUntilTheEndpointIsSavedAgain(t *testing.T) {
	withHooks(t, shipped, func(t *testing.T, r *hookRig) {
		r.endpoint("a", 200)
		r.Options.SecretKey = bytes.Repeat([]byte{1}, 32)
		r.Restart()
		r.send("1")
		if got := r.status("a"); !got.Locked || got.Waiting != 1 {
			t.Fatalf("got %+v", got)
		}
		item, _ := r.Runtime.Webhooks.Get("a")
		if _, _, err := r.Runtime.Webhooks.Save(t.Context(), "a", fmt.Appendf(nil, `{"url":%q}`, item.Value.URL), store.AnyVersion); err == nil || item.Value.URL != "http://a/***" {
			t.Fatalf("saving %s gave %v", item.Value.URL, err)
		}
		secret := r.endpoint("a", 200)
		r.pass(time.Second)
		if !r.got("a", 1)[0].signedWith(secret) {
			t.Fatal("the new secret did not sign")
		}
	})
}
