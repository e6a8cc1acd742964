package web

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func TestAReplyIsThePayloadByDefault(t *testing.T) {
	w := newRig(t).deploy("f", inOrders, "http-reply").request("POST /in/orders", "a;b", "Content-Type", "text/csv")
	answers(t, w, 200, "a;b")
	equal(t, w.Header().Get("Content-Type"), "text/csv")
}

func TestTheFirstOfTwoRepliesCounts(t *testing.T) {
	r := newRig(t)
	flow := chain("f", inOrders, `http-reply {"Status":201}`, `http-reply {"Status":404}`)
	must(t, r.Deploy(strings.Replace(flow, "n1.Output", "n0.Output", 1)))
	answers(t, r.request("POST /in/orders", ""), 201)
}

func TestAReplyCannotActOnTheEditor(t *testing.T) {
	r := newRig(t).deploy("f", inOrders, `http-reply {"Headers":{"set-cookie":"a=b","content-security-policy":"default-src *","X-Name":"{{ payload.name }}"}}`)
	header := r.request("POST /in/orders", `{"name":"a\r\nb: c"}`).Header()
	equal(t, header.Get("Content-Security-Policy")+" "+header.Get("X-Content-Type-Options"), "sandbox nosniff")
	equal(t, header.Get("Set-Cookie"), "")
	equal(t, header.Get("X-Name"), "a  b: c")
}

func TestAStatusFromTheRecordMustBeOne(t *testing.T) {
	r := newRig(t).deploy("f", inOrders, `http-reply {"Status":"{{ payload.s }}"}`)
	answers(t, r.request("POST /in/orders", `{"s":418}`), 418)
	answers(t, r.request("POST /in/orders", `{"s":42}`), 500)
}

func TestValuesInABodyAreEscapedForItsType(t *testing.T) {
	r := newRig(t)
	typed := func(contentType string) string { return `,"Headers":{"content-type":"` + contentType + `"}` }
	for config, want := range map[string]string{
		`{"a":"x {{ payload.t }}"}`: `application/json {"a":"x <\"&"}`,
		`"{\"a\":\"{{ payload.t }}\",\"b\":{{ payload.t }},\"c\":{{ payload.n }},\"d\":{{ payload.no }}}"`: `application/json {"a":"<\"&","b":"<\"&","c":7,"d":null}`,
		`"Hello {{ payload.t }}"`:                       textType + ` Hello <"&`,
		`"{{ payload.t }}"` + typed("application/json"): `application/json "<\"&"`,
		`"a={{ payload.t }}"` + typed(formType):         formType + ` a=%3C%22%26`,
		`"<p>{{ payload.t }}</p>"` + typed("text/html"): `text/html <p>&lt;&#34;&amp;</p>`,
	} {
		w := r.deploy("f", inOrders, `http-reply {"Body":`+config+`}`).request("POST /in/orders", `{"t":"<\"&","n":7}`)
		equal(t, w.Header().Get("Content-Type")+" "+w.Body.String(), want)
	}
}

func TestAValueOutsideQuotesKeepsItsType(t *testing.T) {
	r := newRig(t).deploy("f", inOrders, `http-reply {"Body":"[{{ payload.v }},{{ toJSON([payload.v]) }}]"}`)
	for _, value := range []string{`"123"`, `"true"`, `"null"`, `""`, `"{\"admin\":true}"`, `"\"a\""`, `9007199254740993`, `true`, `null`, `{"a":[1]}`} {
		var got bytes.Buffer
		must(t, json.Compact(&got, r.request("POST /in/orders", `{"v":`+value+`}`).Body.Bytes()))
		equal(t, got.String(), "["+value+",["+value+"]]")
	}
}
