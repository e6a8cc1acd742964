package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryRequestGetsOneAnswer(t *testing.T) {
	t.Parallel()
	s := serve(t, flowOf([]node{
		httpIn(),
		{"wanted", "filter", config{"When": `payload.way != "filtered"`}},
		{"way", "switch", config{"Cases": []config{{"Name": "Twice", "When": `payload.way == "twice"`}}}},
		{"first", "http-reply", config{"Status": 201, "Body": "first"}},
		{"second", "http-reply", config{"Body": "second"}},
		{"silent", "set", config{"Fields": config{"seen": true}}},
	}, "in wanted way.Twice first", "way.Twice second", "way.Else silent"))

	for _, way := range []string{"filtered", "no reply"} {
		if decode[struct{ ID string }](s.post(fmt.Sprintf(`{"way":%q}`, way)).is(http.StatusAccepted)).ID == "" {
			t.Errorf("%s: the answer has no id", way)
		}
	}
	equal(t, "answer", s.post(`{"way":"twice"}`).is(http.StatusCreated).body, "first")
}

func TestDigitsSurviveSetQueueAndADeadLetter(t *testing.T) {
	t.Parallel()
	s := serve(t, flowOf([]node{
		httpIn(),
		{"same", "set", config{"Fields": config{"same": "{{ payload.id == 9007199254740993 }}"}}},
		{"near", "set", config{"Fields": config{"near": "{{ payload.id == 9007199254740992 }}"}}},
		{ID: "queue", Type: "queue"}, {ID: "dead", Type: "dead-letter"},
	}, "in same near queue dead"))
	s.post(`{"id":9007199254740993,"price":1.10}`).is(http.StatusAccepted)

	s.settled("orders")
	equal(t, "payload", s.payloadOf(s.onlyDeadLetter()), `{"id":9007199254740993,"price":1.10,"same":true,"near":false}`)
}

func TestATokenInAURLOrHeaderReachesOnlyItsDestination(t *testing.T) {
	t.Parallel()
	const inQuery, inHeader = "query-4f9c1b77e2", "header-a81d03c5f6"
	// The first call is cut off, so that the error names the URL; the others repeat the tokens.
	g := newTarget(t, func(d delivery) (int, string) {
		if d.try == 1 {
			panic(http.ErrAbortHandler)
		}
		return http.StatusInternalServerError, "bad " + d.query + " and " + d.header.Get("Authorization")
	})
	send := node{"send", "http-client", config{"Url": g.url + "?token=" + inQuery, "Headers": config{"Authorization": "Bearer " + inHeader}}}
	s := serve(t, mainJob(retry("retry", 2, 500), send), "--log-level", "debug")
	s.post(order(1)).is(http.StatusAccepted)
	eventually(t, "a call has failed", func() bool { return s.status("orders").Nodes["retry"].Failed > 0 })
	seen := map[string]string{"waiting list": s.get("/api/flows/orders/nodes/retry/waiting").body}

	s.settled("orders")
	equal(t, "query", g.deliveries()[0].query, "token="+inQuery)
	equal(t, "header", g.deliveries()[0].header.Get("Authorization"), "Bearer "+inHeader)
	contains(t, s.onlyDeadLetter().Error, "500: InternalServerError: bad token=")
	equal(t, "manual retry", s.resultOf(s.retry(s.onlyDeadLetter().ID, `{"reason":"once more"}`)).Status, "Error")
	id := s.onlyDeadLetter().ID
	for path, has := range map[string]string{
		"/api/flows": "orders", "/api/flows/orders": "token=", "/api/flows/orders/status": "send", "/metrics": "send",
		"/api/deadletters": "bad token=", "/api/deadletters/" + id: "bad token=", "/api/deadletters/causes": "bad token=",
		"/api/deadletters/export": "bad token=", "/api/xchanges": "bad token=", "/api/xchanges/" + id: "responseBody",
		"/api/xchanges/retrytree?id=" + id: "EOF", "/api/audit": "once more",
	} {
		seen[path] = s.get(path).body
		contains(t, seen[path], has)
	}
	seen["show"] = s.cli(0, "show", id)
	s.stop()
	seen["log"], seen["store"] = s.stderr.String(), s.stored()
	for place, text := range seen {
		for _, secret := range []string{inQuery, inHeader, s.token} {
			if strings.Contains(text, secret) {
				t.Errorf("%s is in %s", secret, place)
			}
		}
	}
}

func TestTheAdminTokenIsPrivateAndLasts(t *testing.T) {
	t.Parallel()
	s := serve(t, answering("hello"))
	info, err := os.Stat(filepath.Join(s.dir, "data", "admin-token"))
	must(t, err)
	equal(t, "mode", info.Mode(), 0o600)
	contains(t, s.stderr.String(), "data/admin-token")
	anonymous, err := s.send(http.MethodGet, "/api/flows", "")
	must(t, err)
	anonymous.is(http.StatusUnauthorized)

	token := s.token
	s.stop()
	s.start()
	equal(t, "token after a restart", s.token, token)
}
