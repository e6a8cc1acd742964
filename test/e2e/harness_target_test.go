package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// delivery is one call that a target got.
type delivery struct {
	// order is the id in the body, and try counts the calls for it from 1.
	order, try int
	body       string
	header     http.Header
	query      string
	at         time.Time
}

// behaviour gives a target's status and body. Calls run at the same time.
type behaviour func(delivery) (int, string)

func always(status int) behaviour {
	return func(delivery) (int, string) { return status, "" }
}

// failing answers 503 to the first calls for each order.
func failing(times int) behaviour {
	return func(d delivery) (int, string) {
		if d.try <= times {
			return http.StatusServiceUnavailable, "not now"
		}
		return http.StatusOK, ""
	}
}

// target is the partner that flows deliver to.
type target struct {
	url string

	mutex    sync.Mutex
	behave   behaviour
	calls    []delivery
	tries    map[int]int
	accepted map[int]int
}

func newTarget(t *testing.T, behave behaviour) *target {
	g := &target{behave: behave, tries: map[int]int{}, accepted: map[int]int{}}
	listener := httptest.NewServer(g)
	t.Cleanup(listener.Close)
	g.url = listener.URL + "/orders"
	return g
}

func (g *target) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The caller was killed.
	}
	var order struct{ ID int }
	_ = json.Unmarshal(body, &order) // Whatever is no order counts as order 0.

	g.mutex.Lock()
	g.tries[order.ID]++
	d := delivery{order.ID, g.tries[order.ID], string(body), r.Header, r.URL.RawQuery, time.Now()}
	g.calls = append(g.calls, d)
	behave := g.behave
	g.mutex.Unlock()

	status, answer := behave(d)
	if status/100 == 2 {
		g.mutex.Lock()
		g.accepted[d.order]++
		g.mutex.Unlock()
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, answer)
}

func (g *target) become(behave behaviour) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.behave = behave
}

// hang makes calls hang until release is called, or the test ends. Then they succeed.
func (g *target) hang(t *testing.T) (release func()) {
	released := make(chan struct{})
	g.become(func(delivery) (int, string) {
		<-released
		return http.StatusOK, ""
	})
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	return release
}

func (g *target) deliveries() []delivery {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return slices.Clone(g.calls)
}

func (g *target) callCount() int {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return len(g.calls)
}

// seen gives how often an order was sent, and how often it was accepted.
func (g *target) seen(order int) (tries, accepted int) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.tries[order], g.accepted[order]
}
