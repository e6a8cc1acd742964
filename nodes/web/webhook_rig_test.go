package web

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pinflow/engine"
	"pinflow/nodes/nodetest"
	"pinflow/runtime/notify"
	"pinflow/runtime/store"
	"pinflow/runtime/webhook"
)

// hang is the status of a receiver that never answers.
const hang = -1

// hookRig is source → webhook → sink in simulated time. Each endpoint's host is its id.
type hookRig struct {
	*nodetest.Flow
	t *testing.T

	mu       sync.Mutex
	statuses map[string]int
	calls    map[string][]hookCall
	alerts   []string
}

type hookCall struct {
	at     time.Time
	header http.Header
	body   string
}

func hookFlow(config string) string {
	return `{"format":1,"id":"events","name":"Events","nodes":[{"id":"in","type":"source"},
		{"id":"hook","type":"webhook","config":{` + config + `}},{"id":"after","type":"sink"}],
		"wires":[{"from":"in.Output","to":"hook.Input"},{"from":"hook.Output","to":"after.Input"}]}`
}

func withHooks(t *testing.T, config string, test func(*testing.T, *hookRig)) {
	synctest.Test(t, func(t *testing.T) {
		r, outbound := &hookRig{t: t, statuses: map[string]int{}, calls: map[string][]hookCall{}}, NewOutbound(OutboundOptions{})
		outbound.webhooks.RegisterProtocol("http", r)
		r.Flow = nodetest.Start(t, hookFlow(config), Webhook(outbound))
		r.Runtime.Webhooks.Alerts = r
		test(t, r)
	})
}

func (r *hookRig) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		body, _ = io.ReadAll(request.Body)
	}
	r.mu.Lock()
	host := request.URL.Host
	status := r.statuses[host]
	r.calls[host] = append(r.calls[host], hookCall{time.Now(), request.Header, string(body)})
	r.mu.Unlock()
	if status == hang {
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	return &http.Response{StatusCode: status, Header: http.Header{"Location": {"http://elsewhere/"}}, Body: io.NopCloser(strings.NewReader("no"))}, nil
}

func (r *hookRig) Has(string) bool { return true }

func (r *hookRig) Stage(then *engine.Unit, _ string, alert notify.Alert) bool {
	then.After = append(then.After, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.alerts = append(r.alerts, alert.Message.Title)
	})
	return true
}

func (r *hookRig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// endpoint saves one that answers with a status, and gives the secret that was made for it.
func (r *hookRig) endpoint(id string, status int, settings ...string) string {
	r.t.Helper()
	r.answer(id, status)
	body := "{" + strings.Join(append(settings, fmt.Sprintf(`"url":"http://%s/hooks"`, id)), ",") + "}"
	_, secret, err := r.Runtime.Webhooks.Save(r.t.Context(), id, []byte(body), store.AnyVersion)
	r.must(err)
	return secret
}

func (r *hookRig) answer(id string, status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.statuses[id] = status
}

func (r *hookRig) pass(simulated time.Duration) {
	time.Sleep(simulated)
	synctest.Wait()
}

// send lets a second pass, in which first attempts are made and committed.
func (r *hookRig) send(payloads ...string) {
	r.t.Helper()
	for _, payload := range payloads {
		_, err := r.Call("in", payload)
		r.must(err)
	}
	r.pass(time.Second)
}

// got gives an endpoint's calls, which must be so many.
func (r *hookRig) got(id string, want int) []hookCall {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.calls[id]) != want {
		r.t.Fatalf("%s got %d calls, want %d", id, len(r.calls[id]), want)
	}
	return slices.Clone(r.calls[id])
}

func (r *hookRig) alerted(titles ...string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.alerts, titles) {
		r.t.Fatalf("the alerts are %q, want %q", r.alerts, titles)
	}
}

func (r *hookRig) status(id string) webhook.Status {
	r.t.Helper()
	item, err := r.Runtime.Webhooks.Get(id)
	r.must(err)
	statuses, err := r.Runtime.Webhooks.Statuses(r.t.Context(), item)
	r.must(err)
	return statuses[0]
}

func (r *hookRig) counted(want engine.Counts) {
	r.t.Helper()
	if got := r.Counts("hook"); got != want {
		r.t.Fatalf("the counters are %+v, want %+v", got, want)
	}
}

func (r *hookRig) enable(id string) {
	r.t.Helper()
	r.must(r.Runtime.Webhooks.Enable(r.t.Context(), id))
	r.pass(time.Second)
}
