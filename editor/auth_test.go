package editor_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"pinflow/editor"
)

// browse is call without the token.
func (s *site) browse(request, body string, headers ...string) response {
	s.t.Helper()
	return s.call(request, body, append([]string{"Authorization", ""}, headers...)...)
}

func linkBody() string { return fmt.Sprintf(`{"token":%q}`, linkKey.NewToken()) }

// cookie gives what a browser sends back after this answer.
func (r response) cookie() string {
	pair, _, _ := strings.Cut(r.header.Get("Set-Cookie"), ";")
	return pair
}

func startBehind(t *testing.T, publicURL string) *site {
	t.Helper()
	public, err := editor.ParsePublicURL(publicURL)
	if err != nil {
		t.Fatal(err)
	}
	return startWith(t, editor.Options{AdminToken: token, PublicURL: public})
}

// watch opens the WebSocket of the flow orders, and gives the handshake's status.
func (s *site) watch(header http.Header) (*websocket.Conn, int) {
	s.t.Helper()
	conn, res, err := websocket.DefaultDialer.Dial("ws"+s.url[4:]+"/api/live?flow=orders", header)
	if res == nil {
		s.t.Fatal(err)
	}
	res.Body.Close()
	if conn != nil {
		s.t.Cleanup(func() { conn.Close() })
	}
	return conn, res.StatusCode
}

func TestASessionAdmitsItsBrowserUntilItEnds(t *testing.T) {
	s, link := start(t), linkBody()
	s.deploy("orders", chain("orders", in, queue))
	s.browse("GET /api/session", "").is(200, "signedIn", "false", "hasPassword", "false")
	s.browse("PUT /api/session/account", `{"name":"operator","password":"a long password"}`).fails(401, "UNAUTHORIZED")
	s.browse("POST /api/session", strings.Repeat(" ", 9000)).fails(413, "TOO_LARGE")
	cookie := s.browse("POST /api/session/link", link).is(200, "name", "admin").cookie()
	s.browse("POST /api/session/link", link).fails(401, "LINK_USED")
	s.browse("GET /api/flows", "", "Cookie", cookie).is(200)
	s.browse("GET /api/flows", "", "Cookie", cookie+"X; "+cookie, "Authorization", "Basic cHJveHk6cHJveHk=").is(200)
	s.browse("GET /metrics", "", "Cookie", cookie).fails(401, "UNAUTHORIZED")

	conn, status := s.watch(http.Header{"Cookie": {cookie}, "Origin": {s.url}})
	if status != 101 {
		t.Fatal(status)
	}
	s.browse("DELETE /api/session", "", "Cookie", cookie).is(200, "signedIn", "false")
	s.browse("GET /api/flows", "", "Cookie", cookie).fails(401, "UNAUTHORIZED")
	awaitClosed(t, conn)
}

func TestOtherSitesAndNamesAreRefusedButTheTokenIsNot(t *testing.T) {
	s := start(t)
	s.deploy("orders", chain("orders", in, queue))
	cookie := s.browse("POST /api/session/link", linkBody()).is(200).cookie()
	for _, from := range [][2]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://127.0.0.1:1"}, {"Origin", "null"}} {
		for _, request := range []string{"GET /api/flows", "POST /api/flows/orders/stop", "DELETE /api/session", "POST /api/session/link"} {
			s.browse(request, linkBody(), "Cookie", cookie, from[0], from[1]).fails(403, "FORBIDDEN")
		}
		if _, status := s.watch(http.Header{"Cookie": {cookie}, from[0]: {from[1]}}); status != 403 {
			t.Errorf("%v: the WebSocket got %d", from, status)
		}
	}
	// Only the header has these names; each request goes to the test's server.
	for host, status := range map[string]int{"localhost:1": 200, "a.localhost": 200, "[::1]:1": 200, "rebound.example": 403, "localhost.example": 403} {
		s.browse("GET /flows", "", "Host", host).is(status)
		s.browse("POST /api/session/link", linkBody(), "Host", host, "Origin", "http://"+host).is(status)
		s.browse("GET /api/flows", "", "Host", host, "Cookie", cookie).fails(401, "UNAUTHORIZED")
		s.browse("GET /healthz", "", "Host", host).is(200)
		if _, got := s.watch(http.Header{"Authorization": {"Bearer " + token}, "Host": {host}, "Origin": {"http://other.example"}}); got != 101 {
			t.Errorf("%s: the token got %d", host, got)
		}
	}
}

func TestAFlowNeitherSeesNorSetsTheCookie(t *testing.T) {
	s := start(t)
	cookie := s.browse("POST /api/session/link", linkBody()).is(200).cookie()
	s.deploy("orders", chain("orders", in, `{"id":"reply","type":"http-reply","config":{"Body":"{{ meta }}","Headers":{"Set-Cookie":"a=b"}}}`))
	got := s.browse("POST /in/orders", "{}", "Cookie", cookie, "X-Seen", "yes").is(200, "headers.x-seen", "yes")
	if strings.Contains(got.body, cookie) || got.cookie() != "" {
		t.Fatalf("%s with %v", got.body, got.header)
	}
}

func TestBehindAProxy(t *testing.T) {
	s := startBehind(t, "https://Flows.example:443/tools/")
	s.deploy("orders", chain("orders", in, queue))
	for prefix, host := range map[string]string{"": "", "/tools": "flows.example"} {
		set := s.browse("POST "+prefix+"/api/session/link", linkBody(), "Host", host, "Origin", "https://flows.example").is(200).header.Get("Set-Cookie")
		if !strings.Contains(set, "; Path=/tools/api;") || !strings.HasSuffix(set, "; HttpOnly; Secure; SameSite=Strict") {
			t.Error(set)
		}
		s.browse("POST "+prefix+"/in/orders", "{}").is(202)
		s.browse("GET "+prefix+"/api/flows", "").fails(401, "UNAUTHORIZED")
		if page := s.browse("GET "+prefix, "", "Host", host).is(200).body; !strings.Contains(page, `<base href="/tools/"`) {
			t.Error(page)
		}
	}
	const guess = `{"name":"admin","password":"a guess"}`
	// A slow machine earns further guesses on the way.
	for i := 0; s.browse("POST /api/session", guess, "X-Forwarded-For", fmt.Sprintf("192.0.2.%d, 2001:db8::%d", i, i)).status != 429; i++ {
		if i > 20 {
			t.Fatal("guessing is not slowed down")
		}
	}
	s.browse("POST /api/session", guess, "X-Forwarded-For", "192.0.2.1").fails(401, "WRONG_PASSWORD")
}

func TestAPublicURLThatCannotWorkIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"flows.example": "must start with http", "https://me:pw@flows.example": "a user", "https://flows.example/?a": "a query",
		`https://flows.example/a"b`: "only letters", "https://flows.example/a/../b": "only letters", "https://flows.example//a": "only letters",
		"https://flows.example/api": "starts with /api", "https://flows.example/in/x": "starts with /in/",
	} {
		if _, err := editor.ParsePublicURL(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
