package editor_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const channels = "/api/notificationchannels/"

// posting is a channel that posts to a URL with a typed token.
func posting(name, url string) string {
	return `{"name":"` + name + `","type":"http-client","config":{"Url":"` + url + `","Headers":{"Authorization":"Bearer s3cr3t-token"}}}`
}

func TestWhatCannotBeSavedAsAChannel(t *testing.T) {
	s := start(t)
	s.call("PUT "+channels+"ops", posting("Ops", "http://127.0.0.1:1/")).is(201)
	for body, field := range map[string]string{
		posting(" ops ", "http://127.0.0.1:1/"): "name",
		posting("", "http://127.0.0.1:1/"):      "name",
		`{"name":"A","type":"queue"}`:           "type",
		`{"name":"A","type":"notifier"}`:        "type",
		`{"name":"A","type":"slack"}`:           "config.WebhookUrl",
		`{"name":"A","type":"slack","config":{"WebhookUrl":"http://chat.example/T0/B0"}}`:        "config.WebhookUrl",
		`{"name":"A","type":"slack","config":{"WebhookUrl":"{{ secrets.NONE }}"}}`:               "config.WebhookUrl",
		`{"name":"A","type":"file-out","config":{"Path":"a.jsonl","Pth":1}}`:                     "config.Pth",
		`{"name":"A","type":"file-out","config":[]}`:                                             "config",
		`{"name":"A","type":"file-out","config":{"Path":"` + strings.Repeat("a", 70_000) + `"}}`: "config",
	} {
		s.call("PUT "+channels+"other", body).fails(422, "INVALID", "errors.0.field", field)
	}
	s.call("PUT "+channels+"Not%20a%20slug", posting("B", "http://127.0.0.1:1/")).fails(422, "INVALID", "errors.0.field", "id")
	s.call("GET /api/notificationchannels", "").is(200, "items.#.id", `["ops"]`)
	s.call("GET /api/notificationchanneltypes", "").is(200, "items.0.name", "email", `items.#(name=="file-out").title`, "File out")
	s.save("orders", chain("orders", in, `{"id":"chat","type":"slack"}`)).is(201, "errors.0.field", "type")
}

func TestAChannelsSecretIsMaskedAndWorksOnlyWhereItWasTyped(t *testing.T) {
	s, heard := start(t), make(chan string, 1)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		heard <- r.Header.Get("Authorization")
		if r.URL.Path == "/echo" {
			http.Error(w, "refused "+r.Header.Get("Authorization"), http.StatusForbidden)
		}
	}))
	defer hook.Close()
	s.call("PUT "+channels+"ops", posting("Ops", hook.URL+"/hook")).is(201)
	saved := s.call("GET "+channels+"ops", "").is(200)
	if all := saved.body + s.call("GET /api/notificationchannels", "").body; strings.Contains(all, "s3cr3t") {
		t.Errorf("the token came back: %s", all)
	}
	s.call("PUT "+channels+"ops", saved.body, "If-Match", saved.etag()).is(200)
	s.call("POST "+channels+"ops/test", "").is(200, "sent", "true")
	if got := <-heard; got != "Bearer s3cr3t-token" {
		t.Errorf("the hook got %q", got)
	}
	moved := s.call("PUT "+channels+"ops", strings.Replace(saved.body, hook.URL, "http://127.0.0.1:1", 1)).fails(422, "INVALID")
	if !strings.Contains(moved.body, "type it again") {
		t.Error(moved.body)
	}

	s.call("PUT "+channels+"ops", strings.Replace(saved.body, "/hook", "/echo", 1)).is(200)
	if why := s.call("POST "+channels+"ops/test", "").is(200, "sent", "false").get("error"); !strings.Contains(why, "403") || strings.Contains(why, "s3cr3t") {
		t.Errorf("the test failed with %q", why)
	}
	s.call("GET /api/notifications", "").is(200, "total", "0")
}

func TestOnlyOneChannelIsTheDefault(t *testing.T) {
	s := start(t)
	flow := chain("orders", in, `{"id":"tell","type":"notifier"}`)
	s.save("orders", flow).is(201, "errors.0.field", "Channel")
	for _, id := range []string{"a", "b"} {
		s.call("PUT "+channels+id, `{"name":"`+id+`","type":"file-out","config":{"Path":"`+id+`.jsonl"},"default":true}`).is(201)
	}
	s.deploy("orders", flow)
	s.call("POST /api/flows/orders/try", `{"node":"in","payload":"{}"}`).is(200, `steps.#(kind=="called").node`, "tell")
	s.call("GET /api/notificationchannels", "").is(200, "items.#(default==true)#.id", `["b"]`, "items.1.usedBy.0.id", "orders")
	s.call("POST /in/orders", "{}")
	s.await("/api/notifications?channelId=b", "items.0.state", "Sent").is(200, "total", "1", "items.0.flow", "orders")
	s.call("GET /api/notifications?flow=orders", "").is(200, "total", "1")
	s.call("GET /api/notifications?channelId=a", "").is(200, "total", "0")
}

func TestWhatIsInUseCannotBeDeleted(t *testing.T) {
	s := start(t)
	policy := `{"name":"Network","alertChannelId":"by-policy","groups":[` + transient + `]}`
	s.call("PUT /api/retrypolicies/network", policy).fails(422, "INVALID", "errors.0.field", "alertChannelId")
	inline := strings.Replace(transient, `"Inherit"`, `"Send","alertChannelId":"by-group"`, 1)
	flow := strings.Replace(chain("orders", in, `{"id":"shared","type":"policy","config":{"Policy":"network"}}`,
		`{"id":"own","type":"policy","config":{"Groups":[`+inline+`]}}`, `{"id":"tell","type":"notifier","config":{"Channel":"by-node"}}`),
		"{", `{"notifications":[{"channelId":"by-row","onFailure":true}],`, 1)
	s.save("orders", flow).is(201, "errors.#.field", `["notifications[0].channelId","Policy","Groups[0].alertChannelId","Channel"]`)
	s.call("POST /api/flows/orders/deploy", "").fails(422, "INVALID")

	s.call("PUT /api/secrets/HOOK", `{"value":"https://chat.example/T0"}`)
	used := []string{"by-policy", "by-group", "by-node", "by-row", "by-override"}
	for _, id := range used {
		s.call("PUT "+channels+id, `{"name":"`+id+`","type":"slack","config":{"WebhookUrl":"{{ secrets.HOOK }}"}}`).is(201)
	}
	s.call("DELETE /api/secrets/HOOK", "").fails(409, "IN_USE")
	s.call("PUT /api/retrypolicies/network", policy).is(201)
	s.deploy("orders", flow)
	route := func(rest string) response {
		return s.call("PUT /api/retrypolicies/network/usage/alert", `{"flow":"orders","group":"transient-network-errors","alertMode":"Send"`+rest+`}`)
	}
	route("").fails(422, "INVALID", "errors.0.field", "alertChannelId")
	route(`,"alertChannelId":"none"`).fails(422, "INVALID", "errors.0.field", "alertChannelId")
	route(`,"alertChannelId":"by-override"`).is(204)
	s.call("GET /api/retrypolicies/network/usage", "").is(200, "items.0.alert.level", "Flow", "items.0.alert.channelId", "by-override")
	for _, id := range used {
		s.call("DELETE "+channels+id, "").fails(409, "IN_USE")
	}
	s.call("GET "+channels+"by-policy/uses", "").is(200, "items.0.kind", "policy", "items.0.name", "Network")

	s.call("DELETE /api/flows/orders", "", "If-Match", "*").is(204)
	s.call("DELETE /api/retrypolicies/network", "").is(204)
	for _, id := range used {
		s.call("DELETE "+channels+id, "").is(204)
	}
}
