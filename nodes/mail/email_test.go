package mail

import (
	"encoding/json"
	"strings"
	"testing"

	"pinflow/engine"
	"pinflow/nodes/breaker"
	"pinflow/nodes/nodetest"
	"pinflow/runtime/notify"
	"pinflow/runtime/store"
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

func TestASendNamesWhoWasRefused(t *testing.T) {
	server, f := newMailServer(t, startTLS), nodetest.New(t, Email(&breaker.Set{}))
	config, _ := json.Marshal(server.login(settings{"To": "gone@example.com, ops@example.com"}))
	n := f.Runtime.Notify
	_, err := n.Channels.Save(t.Context(), "ops", notify.Channel{Name: "Ops", Type: "email", Config: config}, store.AnyVersion)
	must(t, err)
	alert := func(_ *engine.Cells, then *engine.Unit) { n.Stage(then, "ops", notify.Alert{}) }
	_, err = f.Runtime.Store.Commit(t.Context(), []*engine.Unit{{Conditions: []engine.Condition{alert}}})
	must(t, err)
	f.Restart()
	n = f.Runtime.Notify
	must(t, n.Settle(t.Context()))
	sends, err := n.Recent(t.Context(), notify.Sends{}, store.Paging{Limit: 1})
	must(t, err)
	equal(t, sends.Items[0].State, notify.Sent)
	contains(t, sends.Items[0].Error, "550", "gone@example.com")
}
