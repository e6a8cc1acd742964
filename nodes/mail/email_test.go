package mail

import (
	"encoding/json"
	"strings"
	"testing"

	"pinflow/runtime/notify"
)

func payloadOf(m notify.Message) string {
	text, _ := json.Marshal(m)
	return string(text)
}

func TestAnEmailHasTextHTMLAndItsLogo(t *testing.T) {
	server := newMailServer(t, startTLS)
	newRig(t).with("email", server.login(nil)).send(payloadOf(notify.Message{
		Tone: notify.Bad, Title: "Orders\r\nBcc: x@example.com failed", Suppressed: 12,
		Facts: []notify.Fact{{Label: "Order", Value: `<a href="https://other.test">1</a>`}},
		Error: "<script>" + strings.Repeat("é", 500_000), Link: "https://flows.test/exchanges?id=1", LinkText: "Open the exchange",
	}))
	got := server.last(t, 1)
	equal(t, got.header.Get("Subject")+got.header.Get("Bcc"), "Orders Bcc: x@example.com failed")
	equal(t, got.parts["logo.png"], string(logo))
	contains(t, got.parts["text/plain"], `Order: <a href="https://other.test">1</a>`, "é…", "12 like this", "Open the exchange: https://flows.test/exchanges?id=1")
	html := got.parts["text/html"]
	contains(t, html, `src="cid:logo.png"`, "&lt;script&gt;é", "12 like this", `href="https://flows.test/exchanges?id=1"`, "background:#3b5bdb")
	equal(t, strings.Count(html, "<a "), 1)
	equal(t, len(html) < 10_000, true)
}

func TestAnAlertReachesThoseWhoAreLeft(t *testing.T) {
	server := newMailServer(t, startTLS)
	r := newRig(t).with("email", server.login(settings{"To": "gone@example.com, ops@example.com, full@example.org"}))
	r.fails(payloadOf(notify.Message{Test: true}), "550", "gone@example.com")
	r.send(payloadOf(notify.Message{}))
	equal(t, strings.Join(server.last(t, 1).to, " "), "ops@example.com")
	contains(t, r.Logs(), "gone@example.com", "full@example.org")
	r.with("email", server.login(settings{"To": "gone@example.com, gone@example.org"})).fails(payloadOf(notify.Message{}), "550")
}

func TestTheButtonCanBeReadInAnyColour(t *testing.T) {
	equal(t, inkOn("#ffd43b")+inkOn("#3b5bdb")+inkOn("#000000"), "#000000#ffffff#ffffff")
}
