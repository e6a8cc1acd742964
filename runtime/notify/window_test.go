package notify_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

const (
	failuresToA = `"notifications":[{"channelId":"a","onFailure":true}]`
	suppressed  = "SuppressedSinceLast"
)

func TestFiveThousandFailuresReadAsOneMessageAndTheNextCountsTheRest(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.deploy(failuresToA, "in:source split:split queue:queue send:sink", "in>split split>queue queue>send")
		for range 10 {
			r.post("[" + strings.Repeat(`"error",`, 499) + `"error"]`)
			time.Sleep(6 * time.Second)
		}
		r.Settle()
		r.heard("a", suppressed, "0")
		r.sends("a", "HeldBack 0 4999", "Sent 1 0")

		r.Restart()
		time.Sleep(quiet)
		r.heard("a", suppressed, "0", "4999")
		time.Sleep(time.Hour)
		r.heard("a", suppressed, "0", "4999")
		open, err := r.Runtime.Store.Documents(t.Context(), "quiet-window", "", store.Paging{})
		r.must(err)
		equal(t, "windows left", len(open.Items), 0)
	})
}

func TestEveryFailureIsToldOnceAndMessagesKeepTheirDistance(t *testing.T) {
	for seed := range uint64(4) {
		simulate(t, func(t *testing.T, r *rig) {
			const failures = 60
			random := rand.New(rand.NewPCG(seed, 1))
			r.deployDirect(failuresToA)
			posted := map[int64]bool{}
			for range failures {
				posted[time.Now().UnixMilli()] = true
				r.post("error")
				time.Sleep(time.Duration(1+random.IntN(1<<random.IntN(11))) * 1001 * time.Millisecond)
				if random.IntN(15) == 0 {
					r.Restart()
				}
			}
			time.Sleep(2 * quiet)
			told, letters := int64(0), r.inbox("a")
			for i, l := range letters {
				// A message that a failure itself set off tells of that one too.
				if told += gjson.GetBytes(l.Payload, suppressed).Int(); posted[l.at.UnixMilli()] {
					told++
				}
				if i > 0 && l.at.Sub(letters[i-1].at) < quiet-time.Second {
					t.Errorf("seed %d: message %d came after only %s", seed, i, l.at.Sub(letters[i-1].at))
				}
			}
			equal(t, fmt.Sprint("failures told with seed ", seed), told, failures)
		})
	}
}

func TestEachOutcomeAndChannelHasItsOwnWindow(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.deployDirect(`"notifications":[{"channelId":"a","onFailure":true,"onBadResult":true},{"channelId":"b","onSuccess":true},{"channelId":"c","onFailure":true}]`)
		r.post("error", "bad", "ok", "error", "bad", "ok")
		failure := r.heard("a", "ResponseBad", "false", "true")[0]
		r.heard("b", "Success", "true")
		r.heard("c", "Exception", "HttpRequestException: 503: down\nIOException: deep")

		exchanges := r.Exchanges(store.Query{})
		i := slices.IndexFunc(exchanges, func(x store.Exchange) bool { return x.ID.String() == failure.get("Id") })
		equal(t, "meta", string(failure.Meta), fmt.Sprintf(`{"xchangeid":"%s"}`, exchanges[i].ID))
		equal(t, "CorrelationId", failure.get("CorrelationId"), exchanges[i].Correlation.String())
		equal(t, "document", failure.get("[Success,OutputBad,SubscriptionId,SubscriptionName,DocumentId,DocumentName,Event]"), `[false,false,"test","Test","in","in",null]`)
	})
}

func TestWithNoWindowEveryFailureIsSentAtTheChannelsPace(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.Options.Notify.Quiet = 0
		r.Restart()
		r.channel("a", "writer", "a")
		r.deployDirect(failuresToA)
		r.post("error", "error", "error", "error")
		time.Sleep(time.Minute)
		letters := r.heard("a", "error", slices.Repeat([]string{"HttpRequestException: 503: down"}, 4)...)
		equal(t, "pace", letters[3].at.Sub(letters[2].at), time.Second)
	})
}

func TestASendIsTriedThreeTimesAndWhatFailedIsToldLater(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.deployDirect(failuresToA)
		r.troubled("a", down)
		r.post("error")
		time.Sleep(time.Minute)
		tries := r.heard("a", suppressed, "0", "0", "0")
		equal(t, "waits", [2]time.Duration{tries[1].at.Sub(tries[0].at), tries[2].at.Sub(tries[1].at)}, [2]time.Duration{2 * time.Second, 4 * time.Second})
		equal(t, "idempotency key", tries[2].key, tries[0].key)
		equal(t, "why", r.sends("a", "Failed 3 0")[0].Error, "HttpRequestException: 503: down")

		r.troubled("a", nil)
		time.Sleep(time.Hour)
		r.sends("a", "Sent 1 1", "Failed 3 0")
	})
}

func TestAChannelThatNeverWorksIsLeftAloneAfterADay(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.Options.Notify.Quiet = 6 * time.Hour
		r.Restart()
		r.deployDirect(failuresToA)
		r.troubled("a", down)
		r.post("error")
		time.Sleep(72 * time.Hour)
		equal(t, "tries", len(r.inbox("a")), 5*3)
	})
}

func TestAChannelThatHangsDelaysNothingElseAndLosesNothingAtAStop(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.deployDirect(`"notifications":[{"channelId":"a","onFailure":true},{"channelId":"b","onFailure":true}]`)
		r.troubled("a", hanging)
		started := time.Now()
		r.post("error", "ok")
		equal(t, "the records' time", time.Since(started), 0)
		r.sends("b", "Sent 1 0")
		r.sends("a", "Waiting 0 0")

		r.troubled("a", nil)
		r.Restart()
		r.sends("a", "Sent 1 0")
	})
}

func TestEachPartnersContactHearsOfItsOwnFailures(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.channel("a", "plain", "{{ partner.contact }}")
		r.deployDirect(`"notifications":[{"channelId":"a","onFailure":true},{"channelId":"b","onFailure":true}]`)
		for _, partner := range []string{"north", "south", "north"} {
			_, err := r.Runtime.Values.Partners.Put(t.Context(), partner, []byte(`{"contact":"`+partner+`-desk"}`), store.AnyVersion)
			r.must(err)
			_, _ = r.CallRecord("in", record.Record{Payload: []byte("error"), Meta: []byte(`{"partner":"` + partner + `"}`)})
		}
		time.Sleep(quiet)
		r.heard("north-desk", suppressed, "0", "1")
		r.heard("south-desk", suppressed, "0")
		r.heard("b", suppressed, "0", "2")
	})
}

func TestAResultWhoseCommitIsRefusedNotifiesNobody(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.deploy(failuresToA, "in:source queue:queue send:sink", "in>queue queue>send")
		r.Script("send", func(h *engine.Hop, _ record.Record) error {
			time.Sleep(time.Second)
			return down(h)
		})
		r.post("purged while it runs")
		time.Sleep(time.Second / 2)
		_, err := r.Runtime.Flows.Purge(t.Context(), "test", "queue")
		r.must(err)
		time.Sleep(time.Minute)
		equal(t, "calls", len(r.Got("send")), 1)
		r.sends("a")
	})
}
