package e2e

import (
	"net/http"
	"testing"
)

type exchange struct{ ID, RetryFor, Status, Error string }

// serveWithDeadLetters serves the main job once the orders 1 to count have each failed their only attempt.
func serveWithDeadLetters(t *testing.T, count int) (*server, *target) {
	t.Helper()
	g := newTarget(t, failing(1))
	s := serveMainJob(t, g, 0)
	newLoad(s).postUpTo(count)
	s.settled("orders")
	return s, g
}

// retry starts a manual retry, and gives its id.
func (s *server) retry(id, body string) string {
	s.t.Helper()
	return decode[exchange](s.call(http.MethodPost, "/api/xchanges/"+id+"/retry", body).ok()).ID
}

func (s *server) resultOf(id string) (x exchange) {
	s.t.Helper()
	eventually(s.t, "the exchange has a result", func() bool {
		x = decode[exchange](s.get("/api/xchanges/" + id))
		return x.Status != "Pending"
	})
	return x
}

func (s *server) launchCLI(args ...string) *process {
	return launch(s.t, s.dir, append([]string{"deadletters", "--server", s.url}, args...)...)
}

// cli runs `pinflow deadletters`, checks its exit code, and gives its standard output and then its standard error.
func (s *server) cli(code int, args ...string) string {
	s.t.Helper()
	p := s.launchCLI(args...)
	p.exits(code)
	return p.stdout.String() + p.stderr.String()
}
