package editor_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"pinflow/runtime/store"
)

const (
	askForPolicy = "POST /api/retrysuggestions"
	forOrders    = `{"subscriptionId":"orders","days":30}`
	apiKey       = "sk-of-the-provider"
)

// provider is an OpenAI-compatible server that keeps what it is sent.
type provider struct {
	url string

	mutex    sync.Mutex
	answer   http.HandlerFunc
	requests []string
	key      string
}

func newProvider(t *testing.T) *provider {
	p := &provider{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		p.mutex.Lock()
		p.requests, p.key = append(p.requests, string(body)), r.URL.Path+" "+r.Header.Get("Authorization")
		answer := p.answer
		p.mutex.Unlock()
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	p.url = server.URL + "/v1"
	return p
}

func (p *provider) will(answer http.HandlerFunc) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.answer = answer
}

func (p *provider) last() (request, pathAndKey string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.requests[len(p.requests)-1], p.key
}

func (p *provider) settings(more string) string {
	return fmt.Sprintf(`{"baseUrl":%q,"model":"small"%s}`, p.url, more)
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func say(content string) http.HandlerFunc {
	quoted, _ := json.Marshal(content)
	return reply(200, `{"choices":[{"message":{"role":"assistant","refusal":null,"content":`+string(quoted)+`}}]}`)
}

// failingOrders has failures of many kinds behind a node, and every one of them quotes the word "planted".
func failingOrders(t *testing.T, holder string) *site {
	partner := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		reply(int(gjson.GetBytes(body, "status").Int()), `{"message":"planted answer for `+r.URL.RawQuery+`"}`)(w, r)
	}))
	t.Cleanup(partner.Close)
	s := start(t)
	s.call("PUT /api/secrets/partner", `{"value":"plantedsecret"}`).is(201)
	s.deploy("orders", `{"format":1,"id":"orders","name":"Planted name","nodes":[`+in+`,`+holder+`,
		{"id":"sort","type":"switch","config":{"Cases":[{"Name":"a","When":"payload.do == 'throw'"},{"Name":"b","When":"payload.do == 'echo'"},
			{"Name":"c","When":"payload.do == 'convert'"},{"Name":"d","When":"payload.do == 'send'"}]}},
		{"id":"throw","type":"throw","config":{"Message":"Customer {{ payload.name }} is unknown to planted@example.com"}},
		{"id":"echo","type":"throw","config":{"Message":"{{ payload.name }}"}},
		{"id":"convert","type":"throw","config":{"Message":"{{ int(payload.name) }}"}},
		{"id":"send","type":"http-client","config":{"Url":"`+partner.URL+`/planted?token={{ secrets.partner }}","BreakerFailures":0}}],
		"wires":[{"from":"in.Output","to":"retry.Input"},{"from":"retry.Output","to":"sort.Input"},{"from":"sort.a","to":"throw.Input"},
			{"from":"sort.b","to":"echo.Input"},{"from":"sort.c","to":"convert.Input"},{"from":"sort.d","to":"send.Input"}]}`)
	s.call(askForPolicy, forOrders).fails(409, "NO_FAILURES")
	for i, do := range []string{`"throw"`, `"throw"`, `"echo"`, `"convert"`, `"send","status":503`, `"send","status":503`, `"send","status":503`, `"send","status":404`} {
		s.call("POST /in/orders", `{"name":"Planted Person`+strings.Repeat("s", i)+`","do":`+do+`}`).is(202)
	}
	return s
}

const plainRetry = `{"id":"retry","type":"retry","config":{"DeltaMilliseconds":3600000}}`

func TestTheBuiltInSuggesterNeedsNoSetUp(t *testing.T) {
	s := failingOrders(t, plainRetry)
	s.call(askForPolicy, `{"flow":"other"}`).fails(404, "NOT_FOUND")
	s.call(askForPolicy, `{}`).fails(422, "INVALID")
	s.call(askForPolicy, `{"flow":"orders","days":-1}`).fails(422, "INVALID")
	got := s.call(askForPolicy, `{"flow":"orders","node":"retry"}`).is(200,
		"source", "BuiltIn", "failures", "8", "policy.groups.#.name", `["Outages","Errors that last","Bad responses"]`,
		"changes.0.error", "HttpRequestException: 503: ServiceUnavailable", "changes.0.count", "3",
		"changes.0.current.retries", "3", "changes.0.current.reason", "A plain Retry: any failure, with MaxRetries 3 and a base wait of 3600 s",
		"changes.0.suggested.retries", "8", "changes.0.suggested.delaySeconds", "[60,120,240,480,960,1920,3600,3600]",
		"changes.1.error", "FlowException: Customer <value> is unknown to <email>", "changes.1.count", "2",
		`changes.#(suggested.reason%"*explicitly blocks*")#|#`, "4")
	s.call("GET /api/retrypolicies", "").is(200, "total", "0")
	s.call("PUT /api/retrypolicies/new", got.get("policy")).is(201)
	s.save("orders", chain("orders", in, `{"id":"retry","type":"policy","config":{"Policy":"new"}}`, throw))
	s.call("POST /api/flows/orders/deploy", "").fails(409, "RECORDS_WAITING", "waiting.retry", "8")
}

func TestRetriesThatSucceededAreCountedUnlessTheRecordWasCorrected(t *testing.T) {
	s := start(t)
	flow := func(passes string) string {
		return chain("orders", in, `{"id":"retry","type":"retry","config":{"MaxRetries":0}}`, `{"id":"filter","type":"filter","config":{"When":"`+passes+`"}}`, throw)
	}
	retry := func(body string) {
		id := s.call("GET /api/deadletters", "").get("items.0.id")
		s.await("/api/xchanges/"+s.call("POST /api/xchanges/"+id+"/retry", body).get("id"), "status", "Success")
	}
	counts := func(action, want string) {
		got := s.call(askForPolicy, forOrders).is(200, "policy.groups.1.action", action)
		if counted := gjson.Get(got.get("sent"), "errors.0.[count,retried,retrySucceeded]").Raw; counted != want {
			t.Fatalf("counted %s, want %s", counted, want)
		}
	}
	s.deploy("orders", flow("payload == 1"))
	for range 3 {
		s.call("POST /in/orders", "1", "Content-Type", "application/json").is(202)
	}
	retry(`{"payload":2}`)
	counts("Block", "[3,1,0]")
	s.deploy("orders", flow("payload == 3"))
	retry(`{}`)
	counts("Allow", "[3,2,1]")
}

func TestAProviderGetsOnlyTheMaskedSummary(t *testing.T) {
	groups := strings.Replace(transient, `"alertMode":"Inherit"`, `"alertMode":"Send","alertChannelId":"planted-channel"`, 1)
	s, p := failingOrders(t, `{"id":"retry","type":"policy","config":{"Groups":[`+strings.Replace(transient, "Inherit", "Silent", 1)+`]}}`), newProvider(t)
	builtIn := s.call(askForPolicy, forOrders).is(200)
	s.call("PUT /api/settings/ai", p.settings(`,"apiKey":"`+apiKey+`"`)).is(200)
	p.will(func(w http.ResponseWriter, r *http.Request) {
		if trail := s.call("GET /api/audit", ""); trail.get("items.0.action") != "suggest-retry-policy" || !strings.HasPrefix(trail.get("items.0.what"), "small at") {
			t.Errorf("the call was not recorded before it went out: %s", trail.body)
		}
		say("Here:\n```json\n"+`{"name":"Mine","explanation":"Because.","groups":[`+strings.Replace(groups, ":5,", ":2,", 1)+"]}\n```")(w, r)
	})
	got := s.call(askForPolicy, forOrders).is(200, "source", "Provider", "explanation", "Because.", "sent", builtIn.get("sent"),
		"policy.groups.0.alertMode", "Inherit", "policy.groups.0.alertChannelId", "",
		"changes.0.current.delaySeconds", "[30,60,120,240,480]", "changes.0.suggested.delaySeconds", "[30,60]",
		"changes.1.suggested.reason", "No matching group (default block)")

	request, pathAndKey := p.last()
	if pathAndKey != "/v1/chat/completions Bearer "+apiKey || gjson.Get(request, "messages.1.content").Str != got.get("sent") || gjson.Get(request, "messages.#").Int() != 2 {
		t.Errorf("%s got %s", pathAndKey, request)
	}
	for _, private := range []string{"planted", "person", "127.0.0.1", "alertmode", "notfound", apiKey} {
		if strings.Contains(strings.ToLower(request), private) {
			t.Errorf("%q was sent: %s", private, request)
		}
	}
	if sent := gjson.Get(got.get("sent"), "[errors.#,badResponses,current.0.groups.0.name]").Raw; sent != `[4,1,"Transient network errors"]` {
		t.Errorf("sent %s", sent)
	}
}

func TestAProviderThatFailsGivesAClearError(t *testing.T) {
	s, p, elsewhere := failingOrders(t, plainRetry), newProvider(t), newProvider(t)
	s.call("PUT /api/settings/ai", p.settings(`,"apiKey":"`+apiKey+`"`)).is(200)
	elsewhere.will(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	for _, c := range []struct {
		answer     http.HandlerFunc
		code, says string
	}{
		{reply(401, `{"error":{"message":"Wrong key `+apiKey+`"}}`), "PROVIDER_REFUSED", "401: Wrong key ***"},
		{reply(200, `{"choices":[{"message":{"content":null,"refusal":"I cannot"}}]}`), "PROVIDER_REFUSED", "declined: I cannot"},
		{http.RedirectHandler(elsewhere.url, http.StatusTemporaryRedirect).ServeHTTP, "PROVIDER_REFUSED", "307"},
		{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "PROVIDER_UNREACHABLE", "failed"},
		{reply(200, "<html>"), "INVALID_SUGGESTION", "no JSON"},
		{say(`{"groups":[{"name":`), "INVALID_SUGGESTION", "cut off"},
		{say(`{"groups":[]}`), "INVALID_SUGGESTION", "no groups"},
		{say(`{"groups":[{"name":"g","retries":3}]}`), "INVALID_SUGGESTION", "unknown key"},
		{say(`{"groups":[{"name":"g","appliesTo":["Error"]}]}`), "INVALID_SUGGESTION", "at least one matcher"},
		{say(strings.Repeat("x", 1<<20)), "INVALID_SUGGESTION", "1 MiB"},
	} {
		p.will(c.answer)
		if got := s.call(askForPolicy, forOrders).fails(502, c.code); !strings.Contains(got.get("detail"), c.says) {
			t.Errorf("got %s, want %q", got.body, c.says)
		}
	}
	s.call("PUT /api/settings/ai", p.settings(`,"timeoutSeconds":1`)).is(200)
	p.will(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s.call(askForPolicy, forOrders).fails(504, "PROVIDER_TIMEOUT")
}

func TestTheProvidersKeyIsSealedAndStaysWithItsHost(t *testing.T) {
	s, path := start(t), "/api/settings/ai"
	put := func(url, more string, hasKey bool) {
		t.Helper()
		s.call("PUT "+path, `{"baseUrl":"`+url+`","model":"m"`+more+`}`).is(200, "hasApiKey", strconv.FormatBool(hasKey))
	}
	const home, withKey = "http://127.0.0.1:1/v1", `,"apiKey":" ` + apiKey + `\n"`
	empty := s.call("GET "+path, "").is(200, "baseUrl", "", "hasApiKey", "false")
	put(home+"/chat/completions/", withKey, true)
	s.call("DELETE "+path, "", "If-Match", empty.etag()).fails(412, "PRECONDITION_FAILED")
	read := s.call("GET "+path, "").is(200, "baseUrl", home)
	stored, err := s.store.Documents(t.Context(), "setting", "", store.Paging{})
	if err != nil || strings.Contains(read.body+string(stored.Items[0].Value), apiKey) {
		t.Fatalf("the key can be read: %s, %v", read.body, err)
	}
	s.call("PUT "+path, read.body, "If-Match", read.etag()).is(200, "hasApiKey", "true")
	put("http://127.0.0.1:1/v2", "", true)
	put(home, `,"apiKey":""`, false)
	for _, other := range []string{"http://127.0.0.1:2/v1", "https://127.0.0.1:1/v1", "http://localhost:1/v1"} {
		put(home, withKey, true)
		put(other, "", false)
		put(home, "", false)
	}
	for _, url := range []string{"", "localhost/v1", "ftp://localhost", "http://me:pw@localhost", home + "?key=1"} {
		s.call("PUT "+path, `{"baseUrl":"`+url+`","model":"m"}`).fails(422, "INVALID", "errors.0.field", "baseUrl")
	}
	s.call("DELETE "+path, "").is(204)
	s.call("GET "+path, "").is(200, "baseUrl", "")
}
