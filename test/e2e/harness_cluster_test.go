package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// member makes a server on a database, with the secret key that all members share.
func member(t *testing.T, url, flow string, flags ...string) *server {
	t.Helper()
	s := newServer(t, append(flags, "--store", url)...)
	writeFile(t, s.dir, "flow.json", flow)
	must(t, os.Mkdir(filepath.Join(s.dir, "data"), 0o700))
	writeFile(t, s.dir, "data/secret.key", base64.StdEncoding.EncodeToString(make([]byte, 32)))
	return s
}

// together starts servers at the same moment, and gives them with the leader first and its heirs in turn.
func together(servers ...*server) []*server {
	for _, s := range servers {
		s.process = s.launch()
	}
	for _, s := range servers {
		s.awaitReady()
	}
	slices.SortFunc(servers, func(a, b *server) int { return servers[0].rank(a) - servers[0].rank(b) })
	return servers
}

// cluster starts three processes with one flow.
func cluster(t *testing.T, url, flow string) []*server {
	t.Helper()
	return together(member(t, url, flow), member(t, url, flow), member(t, url, flow))
}

// rank gives another process's place among the live ones: 0 for the leader, -1 if it has no lease.
func (s *server) rank(other *server) int {
	s.t.Helper()
	type listed struct{ Name string }
	return slices.IndexFunc(decode[struct{ Items []listed }](s.get("/api/processes")).Items, func(p listed) bool {
		return strings.HasSuffix(p.Name, fmt.Sprint(":", other.command.Process.Pid))
	})
}

func (s *server) isReady() bool { return s.call(http.MethodGet, "/readyz", "").status == http.StatusOK }

// keepPosting has a few clients post to each server until halt is called, whatever they are answered.
func (l *load) keepPosting(servers ...*server) {
	for _, s := range slices.Repeat(servers, 4) {
		l.running.Go(func() {
			for !l.halted.Load() {
				l.post(s, int(l.last.Add(1)))
				time.Sleep(20 * time.Millisecond) // leaves the cores to the servers
			}
		})
	}
}

// postInTurn posts the orders from 1 on, one after the other, and each to the next server.
func postInTurn(servers []*server, orders int) {
	for id := 1; id <= orders; id++ {
		servers[id%len(servers)].post(order(id)).is(http.StatusAccepted)
	}
}

// pauseAll pauses the flow in one process, and checks that each has learnt of it.
func pauseAll(servers []*server) {
	servers[1].press("orders/pause")
	for _, s := range servers {
		equal(s.t, "state", s.status("orders").State, "Paused")
	}
}
