package chat

import (
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"pinflow/nodes/nodetest"
	"pinflow/nodes/web"
	"pinflow/runtime/notify"
)

const (
	markup = "<!channel> <@U1> <at>Everyone</at> [pay](https://other.test) *b* & "
	token  = "Xq7TokenOfTheHook"
)

// rig is a flow that posts to a chat's webhook over TLS. Under /down, that fails and quotes its address.
type rig struct {
	*nodetest.Flow
	t      *testing.T
	url    string
	bodies chan []byte
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, bodies: make(chan []byte, 8)}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.bodies <- body
		if strings.HasPrefix(request.URL.Path, "/down") || request.Header.Get("Content-Type") != "application/json" {
			http.Error(w, "no hook "+token+" at "+request.URL.String(), http.StatusServiceUnavailable)
			return
		}
		w.WriteHeader(http.StatusAccepted)
	}))
	t.Cleanup(server.Close)
	authorities := x509.NewCertPool()
	authorities.AddCert(server.Certificate())
	outbound := web.NewOutbound(web.OutboundOptions{Authorities: authorities})
	t.Cleanup(outbound.Close)
	slack, teams := Slack(outbound), Teams(outbound)
	slack.Traits.ChannelOnly, teams.Traits.ChannelOnly = false, false
	r.Flow, r.url = nodetest.New(t, slack, teams), server.URL
	return r
}

func (r *rig) post(kind, address string, m notify.Message) error {
	err := r.Deploy(fmt.Sprintf(`{"format":1,"id":"f","name":"F","wires":[{"from":"in.Output","to":"c.Input"}],
		"nodes":[{"id":"in","type":"source"},{"id":"c","type":%q,"config":{"WebhookUrl":%q,"BreakerFailures":1}}]}`, kind, address))
	if err == nil {
		payload, _ := json.Marshal(m)
		_, err = r.Call("in", string(payload))
	}
	return err
}

// eachMessage gives what is posted for a bare message, one with markup, and the largest ones of several alphabets.
func eachMessage(t *testing.T, kind string, check func(m notify.Message, body gjson.Result)) {
	r := newRig(t)
	for _, text := range []string{"", markup, strings.Repeat(markup, 15_000), strings.Repeat("&", 5000), strings.Repeat("😀", 5000), strings.Repeat("\"\x01\u2028", 5000)} {
		long := text[:min(len(text), 5000)]
		m := notify.Message{Tone: notify.Bad, Title: long, Text: long, Error: text}
		if text != "" {
			m.Facts = slices.Repeat([]notify.Fact{{Label: text[:50], Value: long}}, 12)
			m.Link, m.LinkText, m.Suppressed = "https://flows.test/exchanges?a=1&b=2", "Open", 7
		}
		if err := r.post(kind, r.url+"/services/"+token, m); err != nil {
			t.Fatal(err)
		}
		check(m, gjson.ParseBytes(<-r.bodies))
	}
}

func walk(value gjson.Result, visit func(gjson.Result)) {
	if value.IsObject() {
		visit(value)
	}
	if value.Type == gjson.JSON {
		value.ForEach(func(_, item gjson.Result) bool { walk(item, visit); return true })
	}
}

func TestSlackKeepsToBlockKit(t *testing.T) {
	eachMessage(t, "slack", func(m notify.Message, body gjson.Result) {
		for path, limit := range map[string]int{"blocks.0.text": 150, `blocks.#(type=="section")#.text`: 3000, "blocks.#.fields": 2000} {
			walk(body.Get(path), func(text gjson.Result) {
				if n := len(utf16.Encode([]rune(text.Get("text").Str))); n == 0 || n > limit {
					t.Errorf("%s has %d characters", path, n)
				}
			})
		}
		walk(body, func(part gjson.Result) {
			text := part.Get("text").Str
			switch {
			case part.Get("fields.#").Int() > 10:
				t.Error("a section has more than ten fields")
			case part.Get("type").Str == "mrkdwn" && text != "<https://flows.test/exchanges?a=1&amp;b=2|Open>":
				t.Errorf("%q is read as markup", text)
			case part.Get("type").Str != "mrkdwn" && strings.ContainsAny(strings.NewReplacer("&amp;", "", "&lt;", "", "&gt;", "").Replace(text), "<>&"):
				t.Errorf("%q is not escaped", text)
			}
		})
		if body.Get("blocks.0.type").Str != "header" || body.Get("text").Str == "" || m.Link != "" && !strings.Contains(body.Raw, "7 like this") {
			t.Errorf("something is missing in %s", body.Raw)
		}
	})
}

func TestTeamsGetsAnAdaptiveCardOfTextRuns(t *testing.T) {
	eachMessage(t, "teams", func(m notify.Message, body gjson.Result) {
		card := body.Get(`attachments.#(contentType=="application/vnd.microsoft.card.adaptive").content`)
		if body.Get("type").Str != "message" || card.Get("type").Str != "AdaptiveCard" || card.Get("actions.0.url").Str != m.Link {
			t.Errorf("this is no card with the link: %s", body.Raw)
		}
		// Teams adds to a card before it measures it.
		if len(body.Raw) > 21_000 {
			t.Errorf("the message has %d bytes", len(body.Raw))
		}
		var runs []string
		walk(card, func(part gjson.Result) {
			if text := part.Get("text"); part.Get("type").Str == "TextRun" {
				runs = append(runs, text.Str)
			} else if text.Exists() || part.Get("facts").Exists() || part.Get("entities").Exists() {
				t.Errorf("%s is read as markup", part.Raw)
			}
		})
		if m.Error == markup && !slices.Contains(runs, strings.TrimSpace(markup)) {
			t.Errorf("the error is not in %q", runs)
		}
	})
}

func TestTheAddressIsSecretAndEncrypted(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct{ kind, address, want string }{
		{"slack", strings.Replace(r.url, "https", "http", 1) + "/" + token, "must start with https://"},
		{"slack", "{{ payload.title }}", "cannot come from record data"},
		{"slack", r.url + "/down/" + token + "?sig=" + token, "503: ServiceUnavailable: no hook *** at ***"},
		{"teams", r.url + "/" + token, "CircuitOpenException"},
	} {
		if text := fmt.Sprint(r.post(c.kind, c.address, notify.Message{})); !strings.Contains(text, c.want) || strings.Contains(text, token) {
			t.Errorf("%s gave %s", c.address, text)
		}
	}
	if len(r.bodies) != 1 {
		t.Errorf("%d messages were posted", len(r.bodies))
	}
}
