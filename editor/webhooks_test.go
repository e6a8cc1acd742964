package editor_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"pinflow/runtime/store"
)

const hook = `{"id":"hook","type":"webhook","config":{"EventType":"order.shipped"}}`

func TestAnEndpointShowsItsSecretOnceAndCanBeSentBack(t *testing.T) {
	s := start(t)
	made := s.call("PUT /api/webhooks/acme", `{"url":"https://example.com/hooks?token=t0ps3cret"}`).is(201,
		"url", "https://example.com/hooks?token=***", "state", "Active", "consecutiveFailures", "0", "timeoutSeconds", "10", "stopAfterFailures", "10",
		"whenStopped", "Hold", "maxHeld", "1000000", "scheduleSeconds", "[5,30,120,600,3600,10800,21600,43200]")
	if !strings.HasPrefix(made.get("secret"), "whsec_") {
		t.Fatal(made.body)
	}
	read := s.call("GET /api/webhooks/acme", "").is(200, "secret", "")
	s.call("PUT /api/webhooks/acme", read.body, "If-Match", read.etag()).is(200, "secret", "")
	s.call("PUT /api/webhooks/acme", read.body, "If-Match", read.etag()).is(412)
	s.call("PUT /api/webhooks/acme", `{"url":"https://example.org/hooks?token=***"}`).fails(422, "INVALID", "errors.0.field", "url")
	if rotated := s.call("POST /api/webhooks/acme/rotate", "").is(200); rotated.get("secret") == made.get("secret") || rotated.get("oldSecretUntil") == "" {
		t.Fatal(rotated.body)
	}
	s.call("PUT /api/webhooks/beta", `{"url":"https://example.org","eventTypes":["Paid"]}`).is(201)
	s.call("GET /api/webhooks?limit=1", "").is(200, "total", "2", "items.#.id", `["acme"]`, "next", "acme", "items.0.secret", "")
	s.call("GET /api/webhooks?limit=1&cursor=acme", "").is(200, "items.#.id", `["beta"]`, "next", "")
	s.call("GET /api/webhooks?q=paid", "").is(200, "items.#.id", `["beta"]`)
	s.call("DELETE /api/webhooks/beta", "").is(204)
	s.call("POST /api/webhooks/beta/enable", "").is(404)
}

func TestABadEndpointIsRefusedByField(t *testing.T) {
	s := start(t)
	for field, values := range map[string][]string{
		"url":               {`""`, `"example.com"`, `"ftp://example.com"`, `"http://a:99999"`, `"http://a/b c"`, `"http://a/{{ secrets.X }}"`, `7`},
		"secret":            {`"plain"`, `"whsec_"`, `"whsec_%%"`},
		"eventTypes":        {`[""]`, `["order.*"]`, `"one"`},
		"scheduleSeconds":   {`[-1]`, `[1e9]`},
		"timeoutSeconds":    {`0`, `301`},
		"stopAfterFailures": {`-1`, `1.5`},
		"whenStopped":       {`"Drop"`},
		"maxHeld":           {`-1`},
		"channelId":         {`"nobody"`},
	} {
		for _, value := range values {
			s.call("PUT /api/webhooks/a", fmt.Sprintf(`{"url":"https://example.com",%q:%s}`, field, value)).fails(422, "INVALID", "errors.0.field", field)
		}
	}
	s.call("PUT /api/webhooks/a", `{"url":"https://example.com","events":["x"]}`).fails(422, "INVALID")
	s.call("PUT /api/webhooks/A%22", `{"url":"https://example.com"}`).fails(422, "INVALID", "errors.0.field", "id")
	s.call("GET /api/webhooks", "").is(200, "total", "0")
}

func TestHTTPInAdmitsWhatTheLibraryAndTheNodeSign(t *testing.T) {
	s := start(t)
	secret := s.call("PUT /api/webhooks/self", `{"url":"`+s.url+`/in/signed"}`).get("secret")
	s.deploy("receiver", chain("receiver", `{"id":"in","type":"http-in","config":{"Path":"signed","Auth":{"Type":"Signature","Secret":"`+secret+`"}}}`, queue))
	s.deploy("sender", chain("sender", in, hook))
	s.call("POST /in/orders", `{"id":1}`).is(202)
	sent := s.await("/api/webhooks/self/deliveries", "items.0.status", "Success").is(200, "items.0.endpoint", "self", "items.0.group", "")
	s.call("POST /api/xchanges/"+sent.get("items.0.id")+"/retry", "").is(200)
	s.await("/api/webhooks/self/deliveries", "items.0.status", "Success").is(200, "total", "1", "items.0.attempt", "2")
	s.call("POST /api/webhooks/self/test", "").is(200, "ok", "true", "status", "202")

	library, _ := standardwebhooks.NewWebhook(secret)
	now := time.Now()
	signature, _ := library.Sign("msg_1", now, []byte("{}"))
	headers := []string{"webhook-id", "msg_1", "webhook-timestamp", fmt.Sprint(now.Unix()), "webhook-signature", signature}
	s.call("POST /in/signed", "{}", headers...).is(202)
	s.call("POST /in/signed", "{ }", headers...).is(401)
	s.await("/api/flows/receiver/status", "nodes.queue.waiting", "4")

	s.call("PUT /api/webhooks/self", `{"url":"`+s.url+`/in/signed","secret":"whsec_b3RoZXI="}`).is(200)
	s.call("POST /api/webhooks/self/test", "").is(200, "ok", "false", "status", "401")
	s.call("GET /api/webhooks/self", "").is(200, "consecutiveFailures", "0")
}

func TestAnEndpointsCredentialsAreInNoErrorAndNotInTheStore(t *testing.T) {
	const password, key, signing = "pa55word", "k3y-in-query", "c2lnbmluZy1zZWNyZXQ="
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, given, _ := r.BasicAuth()
		http.Error(w, fmt.Sprint(given == password, " ", given, " ", r.URL, " ", r.Header.Get("Authorization"), " ", signing), http.StatusBadGateway)
	}))
	defer echo.Close()
	s := start(t)
	address := strings.Replace(echo.URL, "//", "//me:"+password+"@", 1) + "/?api_key=" + key
	s.call("PUT /api/webhooks/a", `{"url":"`+address+`","secret":"whsec_`+signing+`","stopAfterFailures":1}`).is(201)
	s.deploy("sender", chain("sender", in, hook))
	s.call("POST /in/orders", `{"id":1}`).is(202)
	shown := s.await("/api/webhooks?state=Degraded", "total", "1").body + s.call("GET /api/xchanges", "").is(200, "total", "1").body +
		s.call("GET /api/delayedretries", "").is(200, "total", "1").body + s.call("POST /api/webhooks/a/test", "").is(200).body
	if strings.Count(shown, "502: BadGateway: true *** /?api_key=*** ") < 3 {
		t.Fatal(shown)
	}
	echo.Close()
	shown += s.call("POST /api/webhooks/a/test", "").is(200, "ok", "false").body
	stored, err := s.store.Documents(t.Context(), "endpoint", "", store.Paging{})
	if err != nil {
		t.Fatal(err)
	}
	for _, credential := range []string{password, key, signing, base64.StdEncoding.EncodeToString([]byte("me:" + password))} {
		if all := shown + string(stored.Items[0].Value); strings.Contains(all, credential) {
			t.Errorf("%s is in %s", credential, all)
		}
	}
	s.call("DELETE /api/webhooks/a", "").fails(409, "RECORDS_WAITING", "waiting.a", "1")
	s.call("DELETE /api/webhooks/a?waiting=deadLetter", "").is(204)
	s.await("/api/deadletters", "items.0.error", "FlowException: the endpoint a was deleted")
}

func TestTryMocksEachDeliveryAndCountsNone(t *testing.T) {
	s := start(t)
	s.call("PUT /api/webhooks/a", `{"url":"http://127.0.0.1:1/?token=hunter2","stopAfterFailures":1}`).is(201)
	s.save("f", chain("f", in, hook))
	s.call("POST /api/flows/f/try", `{"node":"in","payload":"1.10","mocks":{"hook":[{"status":503},{"status":200}]}}`).is(200,
		`steps.#(kind=="called")#|#`, "2", `steps.#(kind=="called").text`, "POST http://127.0.0.1:1/?token=*** (a)")
	s.call("GET /api/webhooks/a", "").is(200, "state", "Active", "waiting", "0")
}

func TestAnEndpointAlertsThroughItsChannelOrTheDefaultOne(t *testing.T) {
	alerts := make(chan string, 2)
	pager := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		alerts <- r.URL.Path + " " + gjson.GetBytes(body, "[Kind,EndpointId,SubscriptionId,ConsecutiveFailures]").Raw
	}))
	defer pager.Close()
	s := start(t)
	for _, id := range []string{"own", "usual"} {
		s.call("PUT /api/notificationchannels/"+id, fmt.Sprintf(`{"name":%q,"type":"http-client","default":%t,"config":{"Url":"%s/%s"}}`, id, id == "usual", pager.URL, id)).is(201)
	}
	s.call("PUT /api/webhooks/a", `{"url":"`+s.url+`/in/none","channelId":"own","stopAfterFailures":1}`).is(201)
	s.call("PUT /api/webhooks/b", `{"url":"`+s.url+`/in/none","scheduleSeconds":[]}`).is(201)
	s.call("DELETE /api/notificationchannels/own", "").fails(409, "IN_USE")
	s.deploy("sender", chain("sender", in, hook))
	s.call("POST /in/orders", "{}").is(202)
	got := map[string]bool{<-alerts: true, <-alerts: true}
	if !got[`/own ["WebhookDeliveryStopped","a","sender",1]`] || !got[`/usual ["WebhookEventDropped","b","sender",1]`] {
		t.Fatal(got)
	}
}
