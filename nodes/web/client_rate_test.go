package web

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// simulated is the other side of a rig's calls, in fake time.
type simulated struct {
	// reachable is closed once connections come about.
	reachable chan struct{}
	status    atomic.Int64

	mu       sync.Mutex
	arrivals []time.Time
	accepted map[string]int
}

func simulate(r *rig) *simulated {
	s := &simulated{reachable: make(chan struct{}), accepted: map[string]int{}}
	s.status.Store(http.StatusOK)
	conns, server := make(chan net.Conn), &http.Server{Handler: s}
	go server.Serve(pipeListener{conns, sync.OnceFunc(func() { close(conns) })}) //nolint:errcheck // ends with Close
	r.t.Cleanup(func() { server.Close() })
	r.outbound.trusted.DialContext = func(context.Context, string, string) (net.Conn, error) {
		<-s.reachable
		caller, served := net.Pipe()
		conns <- served
		return caller, nil
	}
	return s
}

func (s *simulated) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if r.URL.Path == "/hang" {
		<-r.Context().Done()
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.arrivals = append(s.arrivals, time.Now())
	if r.URL.Path == "/moved" {
		answering(http.StatusTemporaryRedirect, "", "Location", "/")(w, r)
	} else if w.WriteHeader(int(s.status.Load())); s.status.Load() == http.StatusOK {
		s.accepted[string(body)]++
	}
}

// gotEachOnce also checks that requests came at no more than two a second.
func (s *simulated) gotEachOnce(t *testing.T, records int) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	for id := range records {
		equal(t, s.accepted[fmt.Sprint(id)], 1)
	}
	slices.SortFunc(s.arrivals, time.Time.Compare)
	for i := range s.arrivals[1:] {
		if gap := s.arrivals[i+1].Sub(s.arrivals[i]); gap < time.Second/2 {
			t.Fatalf("request %d came %s after the one before", i+1, gap)
		}
	}
}

func (r *rig) sendNumbers(from, to int) {
	for id := from; id < to; id++ {
		r.sendOK(fmt.Sprint(id))
	}
}

func TestFlowsShareARateAndWaitingSpendsNoTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		s := simulate(r)
		close(s.reachable)
		time.Sleep(time.Hour)
		for i, path := range []string{"", "moved"} {
			r.deploy(fmt.Sprint("f", i), "source", "queue", `http-client {"Url":"http://erp.test/`+path+`","RatePerSecond":2,"TimeoutSeconds":0.1}`)
			r.sendNumbers(10*i, 10*i+10)
		}
		synctest.Wait()
		status, err := r.Runtime.Flows.Status(t.Context(), "f1")
		must(t, err)
		equal(t, status.Nodes["n2"].Details[0].Value, "2 a second, 10 in line")
		r.Settle()
		s.gotEachOnce(t, 20)
		r.client(`{"Url":"http://erp.test/hang","RatePerSecond":2,"TimeoutSeconds":0.1}`).sendFails("{}", "TimeoutException", "within 100ms")
	})
}

func TestNoBurstFollowsAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		s := simulate(r)
		r.deploy("f", "source", "queue", `retry {"MaxRetries":100}`, `http-client {"Url":"http://erp.test","RatePerSecond":2}`)
		s.status.Store(http.StatusServiceUnavailable)
		r.sendNumbers(0, 40)
		// First connections hang and then all come at once; then calls fail until the breaker opens.
		time.Sleep(20 * time.Second)
		close(s.reachable)
		time.Sleep(50 * time.Second)
		s.status.Store(http.StatusOK)
		r.Settle()
		s.gotEachOnce(t, 40)
	})
}

func TestADeployOrStopDuringTheWaitSpendsNoAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		s := simulate(r)
		close(s.reachable)
		deploy := func() {
			r.deploy("f", "source", "queue", `retry {"MaxRetries":0}`, `http-client {"Url":"http://erp.test","RatePerSecond":2}`)
		}
		deploy()
		r.sendNumbers(0, 40)
		deploy()
		time.Sleep(5 * time.Second)
		must(t, r.Runtime.Flows.Stop(t.Context(), "f"))
		deploy()
		r.Restart()
		r.Settle()
		s.gotEachOnce(t, 40)
		equal(t, r.Counts("n2").Failed, 0)
	})
}
