package notify_test

import (
	"strings"
	"testing"
	"time"

	"pinflow/engine/record"
	"pinflow/runtime/deploy"
	"pinflow/runtime/notify"
	"pinflow/runtime/store"
)

func TestADeadLetterIsToldOnceWhenTheRetriesEnd(t *testing.T) {
	for name, wires := range map[string]string{"at once": "", "after its failure pin": " retry.MaxRetries>after"} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				r.channel("a", "writer", "a")
				r.deploy(`"notifications":[{"channelId":"a","onDeadLetter":true}]`,
					`in:source retry:retry{"MaxRetries":2,"DeltaMilliseconds":1000} send:sink after:sink`, "in>retry retry>send"+wires)
				r.post("error")
				r.heard("a", "title")
				time.Sleep(time.Hour)
				message := r.heard("a", "title", "Test: a record became a dead letter")[0]
				equal(t, "link", message.get("link"), "https://flows.example/exchanges?exchange="+r.DeadLetters()[0].ID.String())
				equal(t, "attempt", message.get(`facts.#(label=="Attempt").value`), "3")
			})
		})
	}
}

func TestAFailureThatIsADeadLetterMakesOneMessage(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.deploy(`"notifications":[{"channelId":"a","onFailure":true,"onDeadLetter":true},{"channelId":"b","onFailure":true}]`,
			"in:source queue:queue send:sink", "in>queue queue>send")
		r.post("error")
		r.heard("a", "DeadLetter", "true")
		r.heard("b", "DeadLetter", "")
	})
}

func TestANotifierReportsTheErrorBehindAFailurePin(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.channel("a", "writer", "a")
		r.deploy("", `in:source retry:retry{"MaxRetries":0} send:sink tell:notifier{"Channel":"a"} after:sink`, "in>retry retry>send retry.MaxRetries>tell tell>after")
		r.post("error")
		message := r.heard("a", "error", "HttpRequestException: 503: down")[0]
		equal(t, "link", message.get("link"), "https://flows.example/exchanges?exchange="+r.Exchanges(store.Query{})[0].ID.String())
		r.post("error", "error")
		time.Sleep(quiet)
		r.heard("a", "suppressed", "", "2")
		equal(t, "records passed on", len(r.Got("after")), 3)
	})
}

func TestANotifierSaysWhatItIsToldUnlessItsBranchIsRolledBack(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.deploy("", `in:source tell:notifier{"Channel":"a","Title":"Got {{ payload }}","Text":"Look","QuietMinutes":0} send:sink`, "in>tell tell>send")
		r.post("one", "error", "two")
		equal(t, "text", r.heard("a", "Title", "Got one", "Got two")[0].get("Text"), "Look")
	})
}

func TestWithoutAPublicAddressOnlyATestHasALink(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.Options.Notify.PublicURL = ""
		r.Restart()
		r.channel("a", "writer", "a")
		r.deployDirect(failuresToA)
		r.post("error")
		r.inbox("a")
		r.troubled("b", down)
		for _, id := range []string{"a", "b"} {
			channel, err := r.Runtime.Notify.Channels.Get(id)
			r.must(err)
			equal(t, "went", r.Runtime.Notify.Test(t.Context(), channel, "http://localhost:1") == nil, id == "a")
		}
		time.Sleep(time.Minute)
		equal(t, "marked", r.heard("a", "link", "", "http://localhost:1/settings/channels/a")[1].get("test"), "true")
		r.heard("b", "SubscriptionName", "Test notification")
		r.sends("b")
	})
}

func TestAFlowGoesQuietOnceAndComesBack(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.deployDirect(`"quietAfterMinutes":10,"notifications":[{"channelId":"a","onQuiet":true},{"channelId":"b","onFailure":true}]`)
		for range 3 {
			time.Sleep(9 * time.Minute)
			r.post("ok")
		}
		time.Sleep(9 * time.Minute)
		r.Restart()
		r.heard("a", "Event")
		time.Sleep(time.Minute + 3*time.Second)
		r.heard("a", "Event", "gone-quiet")
		r.Restart()
		time.Sleep(time.Hour)
		r.post("ok", "ok")
		r.heard("a", "Event", "gone-quiet", "back")

		r.must(r.Runtime.Flows.Pause(t.Context(), "test"))
		time.Sleep(time.Hour)
		r.must(r.Runtime.Flows.Resume(t.Context(), "test"))
		time.Sleep(9 * time.Minute)
		r.heard("a", "Event", "gone-quiet", "back")
		time.Sleep(2 * time.Minute)
		r.heard("a", "Event", "gone-quiet", "back", "gone-quiet")
		r.heard("b", "Event")
		equal(t, "logged", strings.Count(r.Logs(), `"event":"gone-quiet"`), 2)
	})
}

func (r *rig) status() deploy.Status {
	r.inbox("a")
	status, err := r.Runtime.Flows.Status(r.t.Context(), "test")
	r.must(err)
	return status
}

func TestAFlowPausesItselfOnExactlyTheNthFailureInARow(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.deploy(`"autoPauseAfter":3`, `in:source split:split queue:queue{"Workers":1} send:sink`, "in>split split>queue queue>send")
		r.post(`["error","bad","ok","error","error"]`)
		equal(t, "state", r.status().State, deploy.Running)
		r.Restart()
		r.post(`["bad","error","error","ok"]`)
		equal(t, "failures", r.status().AutoPause.Failures, 3)
		r.Restart()
		equal(t, "state", r.status().State, deploy.Paused)
		equal(t, "calls", len(r.Got("send")), 6)
		equal(t, "logged", strings.Count(r.Logs(), "paused itself after 3 failures"), 1)

		r.must(r.Runtime.Flows.Resume(t.Context(), "test"))
		equal(t, "state", r.status().State, deploy.Running)
		equal(t, "calls", len(r.Got("send")), 9)
	})
}

func TestRowsThatCannotBeReadPauseNothing(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.deployDirect(`"autoPauseAfter":1`)
		r.must(r.Inlet("in").Reject(t.Context(), record.Record{ID: record.NewID(time.Now())}, record.Failed(record.TypeFormat, "no JSON")))
		equal(t, "state", r.status().State, deploy.Running)
	})
}

func TestEachChannelHearsOnceOfAPause(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.policy("a", `"alertMode":"Silent"`, 1000)
		r.deploy(`"autoPauseAfter":5,"notifications":[{"channelId":"a","onFailure":true},{"channelId":"b","onFailure":true},{"channelId":"c","onBadResult":true}]`,
			`in:source split:split queue:queue{"Workers":16} policy:policy{"Policy":"shared"} send:sink`, "in>split split>queue queue>policy policy>send")
		r.post("[" + strings.Repeat(`"error",`, 99) + `"error"]`)
		alert := r.heard("a", "Kind", "", "SubscriptionAutoPaused")[1]
		equal(t, "document", alert.get("[SubscriptionId,SubscriptionName,Failures]"), `["test","Test",5]`)
		equal(t, "exchange", alert.get("XchangeId"), r.status().AutoPause.Exchange.String())
		r.heard("b", "Kind", "", "SubscriptionAutoPaused")
		r.heard("c", "Kind")
	})
}

func TestSettlingTellsWhatIsHeldBack(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.deployDirect(failuresToA)
		r.post("error", "error", "error")
		started := time.Now()
		r.must(r.Runtime.Notify.Settle(t.Context()))
		page, err := r.Runtime.Notify.Recent(t.Context(), notify.Sends{}, store.Paging{Limit: 10})
		r.must(err)
		for _, send := range page.Items {
			equal(t, "still waiting", send.State == notify.Waiting, false)
		}
		equal(t, "waited for the window", time.Since(started) >= quiet, false)
		r.heard("a", suppressed, "0", "2")
	})
}
