package e2e

import (
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestAQuoteHasTheRightTotalOrNoneThroughAnOutageAndAKill(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	var running, most atomic.Int64
	var gate sync.RWMutex
	prices := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		most.Store(max(most.Load(), running.Add(1)))
		gate.RLock()
		defer gate.RUnlock()
		defer running.Add(-1)
		switch sku, err := strconv.Atoi(path.Base(r.URL.Path)); {
		case err != nil:
			w.WriteHeader(http.StatusNotFound)
		case down.Load() && sku > 25:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			fmt.Fprintf(w, `{"cents":%d}`, sku*101)
		}
	})
	s := serve(t, standIn(t, readFile(t, "../../flows/examples/quote.json"), "erp", prices))
	var items, lines []string
	total := 0
	for sku := 1; sku <= 30; sku++ {
		items = append(items, fmt.Sprintf(`{"sku":%d,"quantity":%d}`, sku, sku%4))
		lines = append(lines, fmt.Sprintf(`{"sku":%d,"cents":%d}`, sku, sku*101*(sku%4)))
		total += sku * 101 * (sku % 4)
	}
	basket := `{"items":[` + strings.Join(items, ",") + `]}`
	ask := func(body string) response { return s.call(http.MethodPost, "/in/quote", body) }

	gate.Lock()
	open := sync.OnceFunc(gate.Unlock)
	defer open()
	cutOff := make(chan error, 1)
	go func() {
		_, err := s.send(http.MethodPost, "/in/quote", basket)
		cutOff <- err
	}()
	eventually(t, "eight calls are under way", func() bool { return running.Load() >= 8 })
	s.kill()
	equal(t, "the caller got no answer", <-cutOff != nil, true)
	open()
	eventually(t, "those calls have ended", func() bool { return running.Load() == 0 })
	s.start()

	down.Store(true)
	ask(basket).is(http.StatusServiceUnavailable)
	down.Store(false)
	equal(t, "the quote", ask(basket).ok().body, fmt.Sprintf(`{"totalCents":%d,"lines":[%s]}`, total, strings.Join(lines, ",")))
	equal(t, "more than eight calls at once", most.Load() > 8, false)
	equal(t, "an empty quote", ask(`{"items":[]}`).ok().body, `{"totalCents":0,"lines":[]}`)
	ask(`{"items":[{"sku":"none","quantity":1}]}`).is(http.StatusUnprocessableEntity)
	ask(`{}`).is(http.StatusUnprocessableEntity)
}
