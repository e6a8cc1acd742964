package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// serveNotifying serves a flow whose failures go to the channel ops, which is an Http client with a config.
func serveNotifying(t *testing.T, flow, channel string, flags ...string) *server {
	t.Helper()
	s := serve(t, flow, flags...)
	s.call(http.MethodPut, "/api/notificationchannels/ops", `{"name":"Ops","type":"http-client","config":`+channel+`}`).is(http.StatusCreated)
	s.deploy(notifying(flow, ""))
	return s
}

func notifying(flow, settings string) string {
	return strings.Replace(flow, "{", `{"notifications":[{"channelId":"ops","onFailure":true}],`+settings, 1)
}

func TestAKillBetweenAFailureAndItsNotificationLosesNone(t *testing.T) {
	t.Parallel()
	const failures = 20
	partner, ops := newTarget(t, always(http.StatusServiceUnavailable)), newTarget(t, nil)
	release := ops.hang(t)
	s := serveNotifying(t, flowOf([]node{httpIn(), sendTo("send", partner)}, "in send"), fmt.Sprintf(`{"Url":%q}`, ops.url), "--notifier-quiet-minutes", "0")
	for id := range failures {
		s.post(order(id)).is(http.StatusInternalServerError)
	}
	eventually(t, "the first notification is under way", func() bool { return ops.callCount() == 1 })
	s.kill()
	release()

	s.start()
	eventually(t, "all are sent", func() bool { return strings.Count(s.get("/api/notifications").body, `"Sent"`) == failures })
	exchanges, keys := map[string]bool{}, map[string]bool{}
	for _, d := range ops.deliveries() {
		exchanges[gjson.Get(d.body, "Id").Str], keys[d.header.Get("Idempotency-Key")] = true, true
	}
	equal(t, "calls", ops.callCount(), failures+1)
	equal(t, "exchanges told of", len(exchanges), failures)
	equal(t, "idempotency keys", len(keys), failures)
}

func TestATokenIsInNoNotification(t *testing.T) {
	t.Parallel()
	echo := func(d delivery) (int, string) {
		return http.StatusServiceUnavailable, "refused " + d.query + " " + d.header.Get("Authorization")
	}
	partner, ops := newTarget(t, echo), newTarget(t, echo)
	send := node{"send", "http-client", config{"Url": partner.url + "?token=planted-1", "Headers": config{"Authorization": "Bearer planted-2"}}}
	s := serveNotifying(t, flowOf([]node{httpIn(), send}, "in send"),
		fmt.Sprintf(`{"Url":"%s?token=planted-3","Headers":{"Authorization":"Bearer planted-4"}}`, ops.url))
	s.post(order(1)).is(http.StatusInternalServerError)
	eventually(t, "the send has failed", func() bool {
		return s.logged("cannot send") && strings.Contains(s.get("/api/notifications").body, `"Failed"`)
	})

	told, sends := ops.deliveries()[0].body, s.get("/api/notifications").body
	contains(t, told, "refused token=*** ***")
	contains(t, sends, "refused token=*** ***")
	if all := told + sends + s.get("/api/notificationchannels").body + s.stderr.String(); strings.Contains(all, "planted") {
		t.Errorf("a token got out: %s", all)
	}
}

func TestARunEndsWhenItsFlowPausesItselfAndHasToldAll(t *testing.T) {
	t.Parallel()
	partner, ops := newTarget(t, always(http.StatusServiceUnavailable)), newTarget(t, always(http.StatusOK))
	s := serve(t, flowOf([]node{httpIn()}))
	s.call(http.MethodPut, "/api/notificationchannels/ops", fmt.Sprintf(`{"name":"Ops","type":"http-client","config":{"Url":%q}}`, ops.url)).is(http.StatusCreated)
	s.stop()
	writeFile(t, s.dir, "in.jsonl", orderLines(50))
	writeFile(t, s.dir, "run.json", notifying(flowOf([]node{fileIn(), sendTo("send", partner)}, "read send"), `"autoPauseAfter":5,`))

	launch(t, s.dir, "run", "--data", "data", "run.json").exits(1, "paused itself after 5 failures")
	equal(t, "calls", partner.callCount(), 5)
	var told []string
	for _, d := range ops.deliveries() {
		told = append(told, gjson.Get(d.body, "[Failures,SuppressedSinceLast]").Raw)
	}
	equal(t, "told", strings.Join(told, " "), "[0] [5] [4]")

	partner.become(always(http.StatusOK))
	launch(t, s.dir, "run", "--data", "data", "run.json").exits(1)
	_, accepted := partner.seen(49)
	equal(t, "a late row, once the run is repeated", accepted, 1)
}
