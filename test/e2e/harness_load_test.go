package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"sync"
	"sync/atomic"
)

const clients = 64

func order(id int) string {
	return fmt.Sprintf(`{"id":%d,"customer":{"country":"de"},"total":%d,"price":1.10}`, id, id%200)
}

// load posts orders 1, 2, 3… from many clients, and remembers which were acknowledged.
type load struct {
	server  *server
	last    atomic.Int64
	halted  atomic.Bool
	running sync.WaitGroup

	mutex sync.Mutex
	// records maps the acknowledged orders to their record ids.
	records  map[int]string
	failures []string
}

func newLoad(s *server) *load { return &load{server: s, records: map[int]string{}} }

// start posts until halt is called. A client ends at its first failure, so none outlives the server.
func (l *load) start() { l.startUpTo(math.MaxInt) }

// postUpTo posts the orders up to an id, all of which must be acknowledged.
func (l *load) postUpTo(lastID int) {
	l.server.t.Helper()
	l.startUpTo(lastID)
	l.running.Wait()
	l.noneFailed()
}

func (l *load) startUpTo(lastID int) {
	l.halted.Store(false)
	for range clients {
		l.running.Go(func() {
			for !l.halted.Load() {
				if id := int(l.last.Add(1)); id > lastID || !l.post(l.server, id) {
					return
				}
			}
		})
	}
}

func (l *load) post(to *server, id int) (acknowledged bool) {
	r, err := to.send(http.MethodPost, "/in/orders", order(id))
	var answer struct{ ID string }
	if err == nil {
		err = json.Unmarshal([]byte(r.body), &answer)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if err != nil || r.status != http.StatusAccepted {
		l.failures = append(l.failures, fmt.Sprintf("order %d: %d %s (%v)", id, r.status, r.body, err))
		return false
	}
	l.records[id] = answer.ID
	return true
}

func (l *load) halt() {
	l.halted.Store(true)
	l.running.Wait()
}

func (l *load) count() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.records)
}

// awaitMore waits until so many further orders are acknowledged.
func (l *load) awaitMore(orders int) {
	l.server.t.Helper()
	goal := l.count() + orders
	eventually(l.server.t, "more orders are acknowledged", func() bool { return l.count() >= goal })
}

func (l *load) acknowledged() map[int]string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return maps.Clone(l.records)
}

// noneFailed checks a load that has ended.
func (l *load) noneFailed() {
	l.server.t.Helper()
	if len(l.failures) > 0 {
		l.server.t.Fatalf("%d requests failed, first %s", len(l.failures), l.failures[0])
	}
}

// nothingLost checks that each acknowledged order has reached the target or is a dead letter.
func (l *load) nothingLost(g *target) {
	l.server.t.Helper()
	dead := map[string]bool{}
	for _, letter := range l.server.deadLetters() {
		dead[letter.RecordID] = true
	}
	for id, record := range l.acknowledged() {
		if _, accepted := g.seen(id); accepted == 0 && !dead[record] {
			l.server.t.Fatalf("order %d (record %s) was acknowledged, and is lost", id, record)
		}
	}
}
