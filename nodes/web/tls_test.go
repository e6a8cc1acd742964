package web

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func newSecureServer(t *testing.T, http2 bool, plainURL string) *httptest.Server {
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/echo", http.StatusTemporaryRedirect)
		case "/plain":
			http.Redirect(w, r, plainURL, http.StatusTemporaryRedirect)
		case "/busy":
			answering(503, r.Header.Get("Authorization"))(w, r)
		case "/reset":
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		case "/hang":
			<-r.Context().Done()
		default:
			fmt.Fprintf(w, "%d %s %s", r.ProtoMajor, r.Header.Get("Authorization"), body)
		}
	}))
	s.EnableHTTP2, s.Config.ErrorLog = http2, log.New(io.Discard, "", 0)
	s.StartTLS()
	t.Cleanup(s.Close)
	return s
}

func TestHTTPSBehavesAlikeInBothVersions(t *testing.T) {
	for version, http2 := range map[string]bool{"1": false, "2": true} {
		plain := newTarget(t, nil)
		s, r := newSecureServer(t, http2, plain.URL), newRig(t)
		r.outbound.trusted.TLSClientConfig = s.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
		const config = `{"Url":"%s/{{ payload }}","Auth":{"Type":"Bearer","Token":"hunter2"},"TimeoutSeconds":%v}`
		r.client(config, s.URL, 30)
		r.sendOK("moved")
		equal(t, string(r.last("n2").Payload), version+" Bearer hunter2 moved")
		r.sendFails("plain", "BadResultException: 307")
		equal(t, len(plain.calls()), 0)
		r.sendFails("busy", "HttpRequestException: 503: ServiceUnavailable: ***")
		r.sendFails("reset", "HttpRequestException: the call to "+s.URL)
		r.sendOK("echo")

		r.client(config, strings.Replace(s.URL, "127.0.0.1", "other.test", 1), 30).sendFails("echo", "certificate is valid for", "not other.test")
		r.client(config, s.URL, 0.05).sendFails("hang", "TimeoutException")
	}
}

func TestAnUnknownAuthorityIsRefused(t *testing.T) {
	newRig(t).client(`{"Url":%q}`, newSecureServer(t, true, "").URL).sendFails("1", "HttpRequestException", "certificate")
}
