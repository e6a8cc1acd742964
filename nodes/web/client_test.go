package web

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"pinflow/engine/record"
)

func TestThePayloadGoesOutAndTheAnswerTakesItsPlace(t *testing.T) {
	for status, body := range map[int]string{200: `{"error": "none"}`, 204: ""} {
		s := newTarget(t, answering(status, body))
		r := newRig(t).client(`{"Url":%q}`, s.URL)
		r.sendOK(`{"n": 1.10}`)
		equal(t, len(s.calls()), 1)
		equal(t, s.last().Method+" "+s.last().Header.Get("Content-Type")+" "+s.last().body, `POST application/json {"n": 1.10}`)
		equal(t, string(r.last("n2").Payload), body)
		equal(t, string(r.last("n2").Meta), fmt.Sprintf(`{"status":%d}`, status))
	}
}

func TestIntoAddsTheAnswerToTheRecord(t *testing.T) {
	for body, want := range map[string]string{"{\"a\":1}\n": `{"a":1}`, "none": `"none"`, "": "null"} {
		s := newTarget(t, answering(404, body))
		r := newRig(t).client(`{"Url":%q,"Method":"get","Into":"payload.c","AcceptStatus":[404]}`, s.URL)
		r.sendOK(`{"n":1.10}`)
		equal(t, string(r.last("n2").Payload), `{"n":1.10,"c":`+want+`}`)
		equal(t, s.last().body, "")
		r.sendFails("text", "payload.c", "not JSON")
		equal(t, len(s.calls()), 1)
		r.client(`{"Url":%q,"Into":"meta.c","AcceptStatus":[404]}`, s.URL).sendOK("text")
		equal(t, string(r.last("n2").Meta), `{"c":`+want+`,"status":404}`)
	}
}

func TestAStatusGivesItsKindOfError(t *testing.T) {
	s := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		answering(status, "why", "Retry-After", "2", "Location", "/200")(w, r)
	})
	r := newRig(t).client(`{"Url":"%s/{{ payload }}","BadResultWhen":"payload == 'why'"}`, s.URL)
	for status, name := range map[int]string{408: "RequestTimeout", 429: "TooManyRequests", 503: "ServiceUnavailable"} {
		failure := r.sendFails(strconv.Itoa(status), fmt.Sprintf("HttpRequestException: %d: %s: why", status, name))
		equal(t, fmt.Sprint(failure.Kind, failure.Status, failure.Body, failure.RetryAfter), fmt.Sprint(record.KindError, status, "why", 2*time.Second))
	}
	for status, name := range map[int]string{200: "OK", 302: "Found", 403: "Forbidden"} {
		failure := r.sendFails(strconv.Itoa(status), fmt.Sprintf("BadResultException: %d: %s: why", status, name))
		equal(t, fmt.Sprint(failure.Kind, failure.RetryAfter), fmt.Sprint(record.KindBadResult, time.Duration(0)))
	}
}

func TestRetryAfterIsSecondsOrADate(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"2": 2, "Tue, 01 Jan 2030 00:01:00 GMT": 60, "Mon, 31 Dec 2029 00:00:00 GMT": 0, "soon": 0, "-5": 0, "": 0,
		"999999999": 999999999, strings.Repeat("9", 30): 1<<32 - 1,
	} {
		equal(t, parseRetryAfter(value, now), want*time.Second)
	}
}

func TestNetworkFailuresAreRetriedAndNameTheirCause(t *testing.T) {
	closed := newTarget(t, nil)
	reset := newTarget(t, answering(200, "short", "Content-Length", "100"))
	hangs := newTarget(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	closed.Close()
	for config, cause := range map[string]string{
		`"` + closed.URL + `/?q=private"`:           "connection refused",
		`"` + reset.URL + `"`:                       "closed before the answer was complete",
		`"http://missing.test"`:                     "no such host",
		`"` + hangs.URL + `","TimeoutSeconds":0.05`: "TimeoutException: " + hangs.URL + " did not answer within 50ms",
	} {
		t.Run(cause[:12], func(t *testing.T) {
			t.Parallel()
			r := newRig(t).deploy("f", "source", `retry {"MaxRetries":1,"DeltaMilliseconds":500}`, `http-client {"Url":`+config+`}`)
			r.sendOK("{}")
			r.Settle()
			letter := r.DeadLetters()[0]
			equal(t, letter.Number, 2)
			contains(t, letter.Error.Error(), cause)
			lacks(t, letter.Error.Error(), "private")
		})
	}
}

func TestTheIdempotencyKeyStaysAcrossAttemptsAndDiffersByRecord(t *testing.T) {
	s := newTarget(t, answering(500, ""))
	r := newRig(t).deploy("f", "source", `retry {"MaxRetries":1,"DeltaMilliseconds":500}`,
		`http-client {"Url":"`+s.URL+`","Headers":{"idempotency-key":"{{ payload.key }}"}}`)
	for _, payload := range []string{`{}`, `{}`, `{"key":"own"}`} {
		r.sendOK(payload)
	}
	r.Settle()
	keys := map[string]int{}
	for _, c := range s.calls() {
		keys[c.Header.Get("Idempotency-Key")]++
	}
	equal(t, len(keys), 3)
	equal(t, keys["own"]-keys[""], 2)
}

func TestLargeAnswersAreBounded(t *testing.T) {
	large := strings.Repeat("x", 1<<20)
	r := newRig(t).client(`{"Url":%q,"MaxResponseBytes":1000}`, newTarget(t, answering(200, large)).URL)
	equal(t, r.sendFails("{}", "MaxResponseBytes").Kind, record.KindUnrecoverable)
	r.client(`{"Url":%q}`, newTarget(t, answering(500, large)).URL)
	equal(t, len(r.sendFails("{}").Body), maxErrorBody+len("…"))
}

func TestTheBreakerOutlastsADeployAndSparesOtherHosts(t *testing.T) {
	down, up := newTarget(t, answering(503, "")), newTarget(t, answering(403, ""))
	r := newRig(t).client(`{"Url":"%s/a","BreakerFailures":2}`, down.URL)
	r.sendFails("1", "HttpRequestException")
	r.client(`{"Url":"%s/{{ payload }}","BreakerFailures":2}`, down.URL).sendFails("2", "HttpRequestException")
	r.sendFails("3", "CircuitOpenException: 503: ServiceUnavailable: circuit open for "+down.URL+" (")
	equal(t, len(down.calls()), 2)
	status, err := r.Runtime.Flows.Status(t.Context(), "f")
	must(t, err)
	contains(t, status.Nodes["n1"].Message, "Circuit open")
	r.client(`{"Url":%q,"BreakerFailures":2}`, up.URL)
	for range 4 {
		r.sendFails("{}", "BadResultException")
	}
}

func TestRedirectsKeepMethodAndBodyAndLeaveCredentialsBehind(t *testing.T) {
	other := newTarget(t, nil)
	s := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
		next := map[string]string{"/": "/moved", "/moved": other.URL, "/loop": "/loop"}
		answering(307, "", "Location", next[r.URL.Path])(w, r)
	})
	r := newRig(t).client(`{"Url":%q,"Auth":{"Type":"ApiKey","Header":"x-door","Key":"k1"},"Headers":{"X-Token":"k2","X-Plain":"p"}}`, s.URL)
	r.sendOK("[1]")
	show := func(c seen) string {
		return fmt.Sprint(c.Method, c.body, c.Header["X-Door"], c.Header["X-Token"], c.Header["X-Plain"])
	}
	equal(t, show(s.last()), "POST[1][k1] [k2] [p]")
	equal(t, show(other.last()), "POST[1][] [] [p]")
	r.client(`{"Url":%q,"Method":"GET"}`, newTarget(t, answering(302, "", "Location", other.URL)).URL).sendOK("{}")
	equal(t, other.last().Method, "GET")
	r.client(`{"Url":"%s/loop"}`, s.URL).sendFails("{}", "307: TemporaryRedirect")
}
