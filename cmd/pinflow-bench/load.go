package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	connections = 64
	// answerGrace is how long past the limit the requests under way may take.
	answerGrace = time.Minute
)

// load posts the orders first to first+count-1, each once, until they or the time run out.
type load struct {
	address      string
	orders       *orders
	first, count int
	limit        time.Duration
	checkAnswer  func(n int, body []byte) error // nil when an acknowledgement is enough
}

// run gives how many orders were acknowledged, which are always the first ones.
// Any order that is refused or left unanswered is an error.
func (l load) run(ctx context.Context) (int, error) {
	var taken atomic.Int64
	var expired atomic.Bool
	defer time.AfterFunc(l.limit, func() { expired.Store(true) }).Stop()
	take := func() (int, bool) {
		if expired.Load() {
			return 0, false
		}
		i := int(taken.Add(1)) - 1
		return l.first + i, i < l.count
	}
	group, ctx := errgroup.WithContext(ctx)
	for range connections {
		group.Go(func() error { return l.post(ctx, take) })
	}
	err := group.Wait()
	return min(int(taken.Load()), l.count), err
}

func (l load) post(ctx context.Context, take func() (int, bool)) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", l.address)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := conn.SetDeadline(time.Now().Add(l.limit + answerGrace)); err != nil {
		return err
	}
	request := fmt.Appendf(nil, "POST /in/orders HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		l.address, l.orders.length, l.orders.order(0))
	order := request[len(request)-l.orders.length:]
	answers := newMessageReader(conn, l.orders.length)
	for n, ok := take(); ok; n, ok = take() {
		l.orders.put(order, n)
		if _, err := conn.Write(request); err != nil {
			return fmt.Errorf("sending order %d: %w", n, err)
		}
		if err := l.readAnswer(answers, n); err != nil {
			return err
		}
	}
	return nil
}

func (l load) readAnswer(answers *messageReader, n int) error {
	status, body, err := answers.next()
	switch {
	case err != nil:
		return fmt.Errorf("reading the answer to order %d: %w", n, err)
	case status != http.StatusOK && status != http.StatusAccepted:
		return fmt.Errorf("order %d was answered with %d: %.200s", n, status, body)
	case l.checkAnswer != nil:
		return l.checkAnswer(n, body)
	}
	return nil
}
