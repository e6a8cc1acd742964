package web

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"
)

func packed(t *testing.T, text string) string {
	var body strings.Builder
	w := gzip.NewWriter(&body)
	_, err := io.WriteString(w, text)
	must(t, err)
	must(t, w.Close())
	return body.String()
}

func TestAPackedRequestIsUnpackedOrRefused(t *testing.T) {
	r := newRig(t).deploy("f", `http-in {"Path":"orders","MaxBytes":1000}`, `http-reply {"Body":"{{ payload.a }}{{ meta.headers['content-encoding'] }}."}`)
	body := packed(t, `{"a":1.10}`)
	answers(t, r.request("POST /in/orders", body, "Content-Encoding", "GZIP"), 200, "1.10.")
	answers(t, r.request("POST /in/orders", body[:len(body)-1], "Content-Encoding", "gzip"), 400, "BODY_BROKEN")
	answers(t, r.request("POST /in/orders", "plain text, after all", "Content-Encoding", "gzip"), 400, "BODY_BROKEN")
	answers(t, r.request("POST /in/orders", packed(t, strings.Repeat(" ", 1001)), "Content-Encoding", "gzip"), 413)
	answers(t, r.request("POST /in/orders", body, "Content-Encoding", "br"), 415, "only gzip")
}

func TestAnAnswerIsReadAsItsHeadersSay(t *testing.T) {
	r := newRig(t)
	calling := func(answer http.HandlerFunc) *rig {
		return r.client(`{"Url":%q,"Into":"payload.a","MaxResponseBytes":1000}`, newTarget(t, answer).URL)
	}
	for want, answer := range map[string]http.HandlerFunc{
		`[1.10]`: answering(200, packed(t, "[1.10]"), "Content-Encoding", "gzip"),
		`"Zoë"`:  answering(200, "Zo\xeb", "Content-Type", "text/plain; charset=iso-8859-1"),
		`"да"`:   answering(200, "\xe4\xe0", "Content-Type", "text/plain; charset=windows-1251"),
	} {
		calling(answer).sendOK("{}")
		equal(t, string(r.last("n2").Payload), `{"a":`+want+`}`)
	}
	calling(answering(200, packed(t, strings.Repeat(" ", 1001)), "Content-Encoding", "gzip")).sendFails("{}", "MaxResponseBytes")
	calling(answering(200, "x", "Content-Encoding", "br")).sendFails("{}", "only gzip")
	calling(answering(400, packed(t, "why"), "Content-Encoding", "gzip")).sendFails("{}", "400: BadRequest: why")
	// Nothing reads this answer, so the delivery stands.
	r.deploy("f", "source", `http-client {"Url":"`+newTarget(t, answering(200, "x", "Content-Encoding", "br")).URL+`"}`).sendOK("{}")
}

func TestAnErrorHidesEachCookieAndKeepsItsStatus(t *testing.T) {
	s := newTarget(t, answering(503, "no session hunter2 for key 3 in 2030"))
	r := newRig(t).client(`{"Url":"%s?key={{ payload.k }}","Headers":{"Cookie":"sid={{ payload.sid }}; theme=dark"}}`, s.URL)
	r.sendFails(`{"k":3,"sid":"hunter2"}`, "503: ServiceUnavailable: no session *** for key *** in 2030")
}
