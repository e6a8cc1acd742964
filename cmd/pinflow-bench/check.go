package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// checker tells whether a body is the right output for the order that it names. It decodes the first
// body of each variant; later ones that differ only in their id cost a comparison.
type checker struct {
	orders    *orders
	enriched  bool // the output has status, gross and region set
	enveloped bool // the order is the data of a webhook's body
	proven    [variants]atomic.Pointer[provenBody]
}

type provenBody struct{ beforeID, afterID []byte }

// check gives the number of the order in body.
func (c *checker) check(body []byte) (int, error) {
	if c.enveloped {
		_, data, _ := bytes.Cut(body, []byte(`,"data":`))
		body = bytes.TrimSuffix(data, []byte("}"))
	}
	n, at, err := findID(body)
	if err != nil {
		return 0, err
	}
	before, after := body[:at], body[at+idDigits:]
	proven := &c.proven[n%variants]
	if p := proven.Load(); p != nil && bytes.Equal(before, p.beforeID) && bytes.Equal(after, p.afterID) {
		return n, nil
	}
	if err := c.compareFields(n, body); err != nil {
		return 0, fmt.Errorf("order %d: %w", n, err)
	}
	proven.Store(&provenBody{bytes.Clone(before), bytes.Clone(after)})
	return n, nil
}

func (c *checker) compareFields(n int, body []byte) error {
	var got, want map[string]any
	if err := json.Unmarshal(body, &got); err != nil {
		return fmt.Errorf("%w in %.200q", err, body)
	}
	if err := json.Unmarshal(c.orders.order(n), &want); err != nil {
		return err
	}
	if c.enriched {
		customer, _ := want["customer"].(map[string]any)
		want["status"], want["gross"] = "accepted", total(n)*1.2
		want["region"] = strings.ToUpper(fmt.Sprint(customer["country"]))
		// Contenders may print the product's last digits differently.
		if gross, ok := got["gross"].(float64); ok && math.Abs(gross-total(n)*1.2) < 1e-9 {
			want["gross"] = gross
		}
	}
	for field, value := range want {
		if !reflect.DeepEqual(got[field], value) {
			return fmt.Errorf("%s is %.200s, want %.200s", field, fmt.Sprint(got[field]), fmt.Sprint(value))
		}
		delete(got, field)
	}
	if len(got) > 0 {
		return fmt.Errorf("fields that nobody set: %.200s", fmt.Sprint(got))
	}
	return nil
}

// checkAnswer checks that body is the answer to order n, and not to another caller's.
func (c *checker) checkAnswer(n int, body []byte) error {
	got, err := c.check(body)
	if err == nil && got != n {
		return fmt.Errorf("order %d was answered with order %d", n, got)
	}
	return err
}

// ledger keeps which orders of one batch have arrived. Delivery is at least once, so a repeat is
// no fault, but it never stands in for a missing order.
type ledger struct {
	checker *checker
	first   int

	mu    sync.Mutex
	seen  []bool
	tally tally
}

// tally is a ledger's state at one moment.
type tally struct {
	distinct int
	arrivals int       // with repeats
	latest   time.Time // when the newest distinct order arrived
	err      error     // the first wrong body
}

func newLedger(c *checker, first, count int) *ledger {
	return &ledger{checker: c, first: first, seen: make([]bool, count)}
}

func (l *ledger) record(body []byte) {
	n, err := l.checker.check(body)
	i := n - l.first
	if err == nil && i >= len(l.seen) {
		err = fmt.Errorf("order %d was never sent", n)
	}
	if err != nil {
		l.fail(err)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tally.arrivals++; i >= 0 && !l.seen[i] { // below zero is a late repeat from an earlier batch
		l.seen[i] = true
		l.tally.distinct++
		l.tally.latest = time.Now()
	}
}

func (l *ledger) fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tally.err == nil {
		l.tally.err = err
	}
}

func (l *ledger) read() tally {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tally
}
