package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

func mac(algorithm func() hash.Hash, secret, text string) []byte {
	m := hmac.New(algorithm, []byte(secret))
	m.Write([]byte(text))
	return m.Sum(nil)
}

func signedIn(t *testing.T, auth string) *rig {
	return newRig(t).deploy("f", `http-in {"Path":"orders","Auth":{"Type":"Signature",`+auth+`}}`, "sink")
}

func TestEachSchemeAdmitsOnlyItsOwnSignatureOfTheRawBody(t *testing.T) {
	const body, secret = "b=%C3%A9+1&a=2", "whsec_k"
	stripe := func(secret string) string {
		now := time.Now().Unix()
		return fmt.Sprintf("t=%d,v1=00,v1=%x,v0=00", now, mac(sha256.New, secret, fmt.Sprint(now, ".", body)))
	}
	for _, c := range []struct {
		auth, header string
		sign         func(secret string) string
	}{
		{`"Scheme":"Stripe"`, "Stripe-Signature", stripe},
		{`"Scheme":"github"`, "X-Hub-Signature-256", func(s string) string { return "sha256=" + hex.EncodeToString(mac(sha256.New, s, body)) }},
		{`"Scheme":"Shopify"`, "X-Shopify-Hmac-SHA256", func(s string) string { return base64.StdEncoding.EncodeToString(mac(sha256.New, s, body)) }},
		{`"Scheme":"Hmac","Header":"x-proof"`, "X-Proof", func(s string) string { return fmt.Sprintf("%X", mac(sha256.New, s, body)) }},
		{`"Scheme":"Hmac","Header":"X-Proof","Algorithm":"sha512","Encoding":"base64","Prefix":"mac "`, "X-Proof",
			func(s string) string { return "mac " + base64.RawURLEncoding.EncodeToString(mac(sha512.New, s, body)) }},
	} {
		r := signedIn(t, c.auth+`,"Secret":"`+secret+`"`)
		post := func(body, signature string, status int) {
			t.Helper()
			answers(t, r.request("POST /in/orders", body, "Content-Type", formType, c.header, signature), status)
		}
		right := c.sign(secret)
		post(body+"0", right, 401)
		post(body, c.sign("other"), 401)
		post(body, right[:len(right)-12], 401)
		post(body, "", 401)
		post(body, right, 202)
		equal(t, len(r.Got("n1")), 1)
		equal(t, string(r.last("n1").Payload), `{"b":"é 1","a":"2"}`)
		lacks(t, string(r.last("n1").Meta), right)

		r = signedIn(t, c.auth+`,"Secret":"{{ '' }}"`)
		post(body, c.sign(""), 401)
	}
}

func TestASignedTimeMustBeWithinTheTolerance(t *testing.T) {
	const secret = "whsec_c2lnbmluZy1rZXk="
	hook, err := standardwebhooks.NewWebhook(secret)
	must(t, err)
	for _, scheme := range []string{"Stripe", "StandardWebhooks"} {
		for setting, tolerance := range map[string]time.Duration{"": 5 * time.Minute, `,"ToleranceSeconds":3600`: time.Hour} {
			r := signedIn(t, fmt.Sprintf(`"Scheme":%q,"Secret":%q%s`, scheme, secret, setting))
			for off, status := range map[time.Duration]int{-tolerance / 2: 202, tolerance / 2: 202, -tolerance * 3 / 2: 401, tolerance * 3 / 2: 401} {
				at := time.Now().Add(off)
				standard, err := hook.Sign("m", at, []byte("{}"))
				must(t, err)
				answers(t, r.request("POST /in/orders", "{}", "Webhook-Id", "m", "Webhook-Timestamp", fmt.Sprint(at.Unix()), "Webhook-Signature", standard,
					"Stripe-Signature", fmt.Sprintf("t=%d,v1=%x", at.Unix(), mac(sha256.New, secret, fmt.Sprint(at.Unix(), ".{}")))), status)
			}
		}
	}
}

func TestStripesTimeIsSignedAndItsTestSchemeDoesNotCount(t *testing.T) {
	r, now := signedIn(t, `"Scheme":"Stripe","Secret":"k"`), time.Now().Unix()
	for _, header := range []string{
		fmt.Sprintf("t=%d,v0=%x", now, mac(sha256.New, "k", fmt.Sprint(now, ".{}"))),
		fmt.Sprintf("t=%d,v1=%x", now, mac(sha256.New, "k", "1.{}")),
		fmt.Sprintf("t=1,t=%d,v1=%x", now, mac(sha256.New, "k", "1.{}")),
		fmt.Sprintf("v1=%x", mac(sha256.New, "k", ".{}")),
	} {
		answers(t, r.request("POST /in/orders", "{}", "Stripe-Signature", header), 401)
	}
}

func TestHmacsFieldsBelongToItAlone(t *testing.T) {
	for auth, want := range map[string]string{
		`"Scheme":"Hmac"`:                   "Auth.Header: is required",
		`"Scheme":"Hmac","Header":"a b"`:    "no header name",
		`"Scheme":"GitHub","Prefix":"sha="`: "applies only when Scheme is Hmac",
		`"Scheme":"StandardWebhooks"`:       "change Scheme",
	} {
		contains(t, fmt.Sprint(newRig(t).Deploy(chain("f", `http-in {"Path":"a","Auth":{"Type":"Signature","Secret":"k!",`+auth+`}}`))), want)
	}
}

func TestAFormBecomesJSON(t *testing.T) {
	r := newRig(t).deploy("f", inOrders, "sink")
	for body, want := range map[string]string{
		"z=007&a=x+y%26%22&z=2;3&&flag&e=": `{"z":["007","2;3"],"a":"x y&\"","flag":"","e":""}`,
		"n=M%FCller&t[]=1\r\n":             `{"n":"Müller","t[]":["1"]}`,
		`{"a":"b=c"}`:                      `{"a":"b=c"}`,
		`<a b="c"/>`:                       `<a b="c"/>`,
		"id,sum\n1,=2":                     "id,sum\n1,=2",
	} {
		answers(t, r.request("POST /in/orders", body, "Content-Type", formType), 202)
		equal(t, string(r.last("n1").Payload), want)
	}
	answers(t, r.request("POST /in/orders", "a=100%", "Content-Type", formType), 400, "INVALID_FORM", "escape")
	answers(t, r.request("POST /in/orders", strings.Repeat("a=1&", maxFormFields+1), "Content-Type", formType), 400, "10000 fields")

	const parts = "--x\r\nContent-Disposition: form-data; name=\"note\"\r\n\r\none\r\ntwo\r\n" +
		"--x\r\nContent-Disposition: form-data; name=\"scan\"; filename=\"a.png\"\r\nContent-Type: image/png\r\n\r\n\xff\x00\r\n--x--\r\n"
	answers(t, r.request("POST /in/orders", parts, "Content-Type", multipartType+"; boundary=x"), 202)
	equal(t, string(r.last("n1").Payload), `{"note":"one\r\ntwo","scan":{"filename":"a.png","contentType":"image/png","base64":"/wA="}}`)
	for _, broken := range []string{parts[:55], parts[:len(parts)-9], "no parts"} {
		answers(t, r.request("POST /in/orders", broken, "Content-Type", multipartType+"; boundary=x"), 400, "INVALID_FORM")
	}
}
