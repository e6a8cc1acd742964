package web

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

func buildURL(template, value string) (*url.URL, error) {
	text, err := expression.ParseText(template)
	if err != nil {
		return nil, err
	}
	address, err := newURLTemplate(text)
	if err != nil {
		return nil, err
	}
	scope := expression.NewPool(nil).Get()
	payload, _ := json.Marshal(map[string]string{"v": value})
	scope.Bind(record.Record{Payload: payload, JSON: true})
	return address.build(scope)
}

func TestRecordTextStaysTextInAURL(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune("a./?#&=%+ @:\\\né"))).Draw(t, "value")
		u, err := buildURL("http://erp.test/my orders/{{ payload.v }}/x?q={{ payload.v }}&n=a b", value)
		if refused := value == "" || value == "." || value == ".."; refused != (err != nil) {
			t.Fatalf("got %v", err)
		} else if refused {
			return
		}
		sent, _ := url.ParseRequestURI(u.RequestURI())
		if parts := strings.Split(sent.EscapedPath(), "/"); u.Host != "erp.test" || len(parts) != 4 ||
			sent.Path != "/my orders/"+value+"/x" || sent.Query().Get("q") != value || sent.Query().Get("n") != "a b" {
			t.Fatalf("got %s", u)
		}
	})
}

func TestAValueCannotLeaveItsPlaceInTheHost(t *testing.T) {
	for _, template := range []string{"http://{{ payload.v }}.erp.test/", "http://erp.test{{ payload.v }}"} {
		for _, value := range []string{"other.test/", "@other.test", "other.test#", "other.test?"} {
			_, err := buildURL(template, value)
			contains(t, fmt.Sprint(err), "no host name")
		}
	}
	u, err := buildURL("http://{{ payload.v }}@erp.test/", "other.test/")
	must(t, err)
	equal(t, u.Host, "erp.test")
}

func TestARecordCannotNameThisMachine(t *testing.T) {
	s := newTarget(t, nil)
	// The trusted call leaves a connection to the same address in its pool.
	r := newRig(t).client(`{"Url":%q,"BreakerFailures":1}`, s.URL)
	r.sendOK("{}")
	for template, value := range map[string]string{
		"{{ payload }}": s.URL, "{{ payload }}/named": s.named("inner.test"),
		"http://{{ payload }}/": s.URL[len("http://"):], "http://127.0.0.1{{ payload }}": s.URL[len("http://127.0.0.1"):],
	} {
		r.client(`{"Url":%q,"BreakerFailures":1}`, template).sendFails(value, "--allow-host")
	}
	equal(t, len(s.calls()), 1)
	r.client(`{"Url":%q,"BreakerFailures":1}`, s.URL).sendOK("{}")
}

func TestAnAllowedHostCannotRedirectToOneThatIsNot(t *testing.T) {
	inner := newTarget(t, nil)
	r := newRig(t, "erp.test").client(`{"Url":"{{ payload }}"}`)
	r.sendFails(newTarget(t, answering(307, "", "Location", inner.URL)).named("erp.test"), "--allow-host 127.0.0.1")
	equal(t, len(inner.calls()), 0)
	r.sendOK(inner.named("erp.test"))
}

func TestHostsFromGlobalsAndPartnersMayBeAnything(t *testing.T) {
	s, r := newTarget(t, nil), newRig(t)
	values := []byte(`{"base":"` + s.URL + `/v1"}`)
	_, err := r.Runtime.Values.Globals.Put(t.Context(), "erp", values, store.AnyVersion)
	must(t, err)
	_, err = r.Runtime.Values.Partners.Put(t.Context(), "shop", values, store.AnyVersion)
	must(t, err)
	for _, base := range []string{"globals.erp.base", "partner.base"} {
		r.client(`{"Url":"{{ %s }}/{{ payload }}","Auth":{"Type":"Bearer","Token":"t"}}`, base)
		_, err = r.CallRecord("n0", record.Record{Payload: []byte("a/b"), Meta: []byte(`{"partner":"shop"}`)})
		must(t, err)
		equal(t, s.last().RequestURI, "/v1/a%2Fb")
	}
}

func TestSecretsAreRefusedBesideAHostFromTheRecord(t *testing.T) {
	r := newRig(t)
	for _, config := range []string{
		`"{{ payload.url }}","Auth":{"Type":"Bearer","Token":"typed"}`,
		`"http://erp.test{{ payload.x }}","Headers":{"X-Any":"{{ secrets.A }}"}`,
		`"{{ globals.a.b }}{{ payload.x }}","Body":{"k":"{{ secrets.A }}"}`,
		`"http://{{ meta.host }}/?k={{ secrets.A }}"`,
		`"{{ secrets.A + payload.x }}"`,
	} {
		contains(t, fmt.Sprint(r.Deploy(chain("f", `http-client {"Url":`+config+`}`))), "a secret cannot be used beside a host")
	}
}
