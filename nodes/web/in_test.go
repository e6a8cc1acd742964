package web

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"pgregory.net/rapid"

	"pinflow/engine/record"
	"pinflow/nodes/nodetest"
	"pinflow/runtime/store"
)

const inOrders = `http-in {"Path":"orders"}`

func TestARequestBecomesARecordWithoutItsCredentials(t *testing.T) {
	r := newRig(t).deploy("f", `http-in {"Path":"/shops/{shop}/orders"}`, "sink")
	w := r.request("POST /in/shops/a%2Fb%22/orders?token=mine&tag=1&tag=2;3", `{"price": 1.10}`, "Content-Type", formType,
		"Authorization", "x", "Cookie", "x", "X-Api-Key", "x", "X-Gitlab-Token", "x", "Idempotency-Key", "k", "X-Author", "a", "X-Author", "b")
	got := r.last("n1")
	answers(t, w, 202, `{"id":"`+got.ID.String()+`"}`)
	equal(t, fmt.Sprint(string(got.Payload), got.JSON, got.ContentType), fmt.Sprint(`{"price": 1.10}`, true, record.JSONType))
	equal(t, string(got.Meta), `{"params":{"shop":"a/b\""},"query":{"tag":["1","2;3"],"token":"mine"},`+
		`"headers":{"host":"localhost:8420","content-type":"`+formType+`","idempotency-key":"k","x-author":"a, b"}}`)
}

func TestBodiesAreJSONByTheirTypeOrTheirShape(t *testing.T) {
	r := newRig(t).deploy("f", inOrders, "sink")
	for _, c := range []struct {
		contentType, body string
		isJSON            bool
	}{
		{"Application/JSON; charset=utf-8", "7", true}, {"application/ld+json", "\ufeff{}", true}, {"", " [1]", true},
		{"text/plain", "7", false}, {"text/plain", "{oops", false}, {"", "", false},
	} {
		answers(t, r.request("POST /in/orders", c.body, "Content-Type", c.contentType), 202)
		equal(t, r.last("n1").JSON, c.isJSON)
	}
}

func TestBadRequestsGetAProblemAndRunNothing(t *testing.T) {
	r := newRig(t).deploy("f", `http-in {"Path":"orders","MaxBytes":20}`, "sink")
	answers(t, r.request("POST /in/orders", "{\n\"a\": }", "Content-Type", record.JSONType), 400, "INVALID_JSON", "line 2")
	answers(t, r.request("POST /in/orders", "", "Content-Type", record.JSONType), 400, "INVALID_JSON")
	answers(t, r.request("POST /in/orders?a=%zz", ""), 400, "INVALID_QUERY")
	answers(t, r.request("POST /in/orders", strings.Repeat("x", 21)), 413, "TOO_LARGE", "20 bytes")
	answers(t, r.request("POST /in/other", ""), 404, "NOT_FOUND")
	w := r.request("GET /in/orders", "")
	answers(t, w, 405, `"status":405`)
	equal(t, w.Header().Get("Allow")+" "+w.Header().Get("Content-Type"), "POST application/problem+json")
	equal(t, len(r.Got("n1")), 0)
}

func TestAFailureIsA500WithNoInternalsAndNoDeadLetter(t *testing.T) {
	r := newRig(t).deploy("f", inOrders, "sink")
	r.Fail("n1", func(record.Record) error { return errors.New("inner detail") })
	w := r.request("POST /in/orders", "{}")
	answers(t, w, 500, "FLOW_FAILED")
	lacks(t, w.Body.String(), "inner", "n1")
	equal(t, len(r.DeadLetters()), 0)
}

func TestLiteralPartsWinOverParameters(t *testing.T) {
	r := newRig(t)
	for i, path := range []string{"{a}/{b}", "{a}/new", "orders/{b}", "orders/new"} {
		r.deploy("f"+strconv.Itoa(i), `http-in {"Path":"`+path+`"}`, fmt.Sprintf(`http-reply {"Status":%d}`, 210+i))
	}
	for path, status := range map[string]int{"x/y": 210, "x/new": 211, "orders/y": 212, "orders/new": 213, "orders/new/": 213, "orders%2Fnew": 404, "/new": 404} {
		answers(t, r.request("POST /in/"+path, ""), status)
	}
}

func TestAPathBelongsToOneFlowUntilThatStops(t *testing.T) {
	r := newRig(t).deploy("one", `http-in {"Path":"o/{a}"}`)
	second := chain("two", `http-in {"Path":"o/{b}","Method":"PUT"}`)
	contains(t, fmt.Sprint(r.Deploy(second)), "one")
	must(t, r.Runtime.Flows.Stop(t.Context(), "one"))
	w := r.request("POST /in/o/1", "")
	answers(t, w, 503, "UNAVAILABLE")
	equal(t, w.Header().Get("Retry-After"), "5")
	must(t, r.Deploy(second))
	answers(t, r.request("PUT /in/o/1", ""), 202)
	answers(t, r.request("POST /in/o/1", ""), 405)
}

func TestARepeatedKeyGetsTheFirstID(t *testing.T) {
	r := newRig(t).deploy("f", `http-in {"Path":"orders","DedupeKey":"payload.id"}`, "sink")
	body := `{"id":"` + strings.Repeat("k", 100_000) + `"}`
	answers(t, r.request("POST /in/orders", body), 202)
	answers(t, r.request("POST /in/orders", body), 202, r.Got("n1")[0].ID.String())
	r.request("POST /in/orders", `{}`)
	r.request("POST /in/orders", `{}`)
	equal(t, len(r.Got("n1")), 3)
}

func TestLocalAdmitsOnlyDirectRequestsFromThisMachine(t *testing.T) {
	r := newRig(t).deploy("f", inOrders)
	for _, headers := range [][]string{
		{"Peer", "192.0.2.1:1"}, {"Host", "site.test:8420"}, {"X-Forwarded-For", "127.0.0.1"}, {"Forwarded", "for=x"},
		{"Origin", "http://localhost:3000"}, {"Origin", "null"}, {"Sec-Fetch-Site", "same-site"},
	} {
		answers(t, r.request("POST /in/orders", "", headers...), 403, "LOCAL_ONLY", "Auth to Bearer")
	}
	for _, headers := range [][]string{{"Peer", "[::1]:1", "Host", "[::1]:8420"}, {"Origin", "http://localhost:8420", "Sec-Fetch-Site", "same-origin"}} {
		answers(t, r.request("POST /in/orders", "", headers...), 202)
	}
	r.deploy("f", `http-in {"Path":"orders","Auth":"Public"}`)
	answers(t, r.request("POST /in/orders", "", "Peer", "192.0.2.1:1"), 202)
}

func TestLocalDoesNotDeployBehindAPublicURL(t *testing.T) {
	contains(t, fmt.Sprint(nodetest.New(t, In(InOptions{PublicURL: "https://flows.test"})).Deploy(chain("f", inOrders))), "Auth", "flows.test")
	must(t, nodetest.New(t, In(InOptions{PublicURL: "http://localhost:1"})).Deploy(chain("f", inOrders)))
}

func TestBearerAndBasicAdmitOnlyTheCurrentCredential(t *testing.T) {
	r := newRig(t)
	put := func(value string) {
		_, err := r.Runtime.Values.PutSecret(t.Context(), "T", value, store.AnyVersion)
		must(t, err)
	}
	put("old")
	r.deploy("a", `http-in {"Path":"a","Auth":{"Type":"Bearer","Token":"{{ secrets.T }}"}}`)
	r.deploy("b", `http-in {"Path":"b","Auth":{"Type":"Basic","User":"u","Password":"p"}}`)
	r.deploy("c", `http-in {"Path":"c","Auth":{"Type":"Bearer","Token":"{{ '' }}"}}`)
	put("new")
	for call, status := range map[[2]string]int{
		{"a", "bearer new"}: 202, {"a", "Bearer old"}: 401, {"a", "Basic new"}: 401, {"a", ""}: 401,
		{"b", "Basic dTpw"}: 202, {"b", "Basic dTpx"}: 401, {"b", "Basic djpw"}: 401, {"c", "Bearer "}: 401, {"c", ""}: 401,
	} {
		answers(t, r.request("POST /in/"+call[0], "", "Authorization", call[1]), status)
	}
}

func TestASignatureMustMatchTheBodyAndBeRecent(t *testing.T) {
	const secret = "whsec_c2lnbmluZy1rZXk="
	r := newRig(t).deploy("f", `http-in {"Path":"orders","Auth":{"Type":"Signature","Secret":"`+secret+`"}}`)
	hook, err := standardwebhooks.NewWebhook(secret)
	must(t, err)
	post := func(body string, at time.Time, status int) {
		signature, err := hook.Sign("m", at, []byte("{}"))
		must(t, err)
		answers(t, r.request("POST /in/orders", body, "Webhook-Id", "m", "Webhook-Timestamp", fmt.Sprint(at.Unix()), "Webhook-Signature", signature), status)
	}
	post("{}", time.Now(), 202)
	post("[]", time.Now(), 401)
	post("{}", time.Now().Add(-time.Hour), 401)
	answers(t, r.request("POST /in/orders", "{}"), 401)
}

func TestBadSettingsAreNamed(t *testing.T) {
	r := newRig(t)
	for node, want := range map[string]string{
		`http-in {"Path":"a/{x}/{x}"}`: "twice",
		`http-in {"Path":"a{x}"}`:      "no parameter",
		`http-in {"Path":"a/../b"}`:    "needs a name",
		`http-in {"Path":"a","Auth":{"Type":"Bearer","Token":"{{ meta.query.t }}"}}`: "cannot come from the request",
		`http-reply {"Headers":{"a b":"c"}}`:                                         "no header name",
		`http-client {"Url":"erp.test/x"}`:                                           "http://",
		`http-client {"Url":"erp.test/{{ id }}"}`:                                    "http://",
		`http-client {"Url":"http://erp.test","Into":"body"}`:                        "Into",
		`http-client {"Url":"http://erp.test","AcceptStatus":[4]}`:                   "AcceptStatus",
	} {
		contains(t, fmt.Sprint(r.Deploy(chain("f", node))), want)
	}
}

// pipeListener gives one connection, on which fake time works.
type pipeListener struct {
	conns chan net.Conn
	close func()
}

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-l.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (l pipeListener) Close() error   { l.close(); return nil }
func (l pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

func TestABodyThatStallsIsCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &http.Server{Handler: newRig(t).deploy("f", `http-in {"Path":"orders","Auth":"Public"}`).router}
		defer server.Close()
		caller, served := net.Pipe()
		conns := make(chan net.Conn, 1)
		conns <- served
		go server.Serve(pipeListener{conns, sync.OnceFunc(func() { close(conns) })}) //nolint:errcheck // ends with Close
		must(t, caller.SetDeadline(time.Now().Add(time.Minute)))
		_, err := io.WriteString(caller, "POST /in/orders HTTP/1.1\r\nHost: x\r\nContent-Length: 16000000\r\n\r\n{")
		must(t, err)
		answer, err := io.ReadAll(caller)
		must(t, err)
		contains(t, string(answer), "408", "BODY_TOO_SLOW")
	})
}

func TestABodyIsReadWholeOrRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(0, 300_000).Draw(t, "size")
		body := bytes.Repeat([]byte("0123456"), size)[:size]
		declared := rapid.SampledFrom([]int64{-1, int64(size)}).Draw(t, "declared")
		limit := max(1, int64(size+rapid.SampledFrom([]int{-1, 0, 1, 1 << 20}).Draw(t, "room")))
		got, err := readBody(iotest.HalfReader(bytes.NewReader(body)), declared, limit, nil)
		if tooLarge := int64(size) > limit; tooLarge != errors.Is(err, errTooLarge) || !tooLarge && !bytes.Equal(got, body) {
			t.Fatalf("got %d bytes and %v", len(got), err)
		}
	})
}
