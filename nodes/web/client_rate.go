package web

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http/httptrace"
	"sync"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/nodes/breaker"
	"pinflow/nodes/pace"
)

// leastRatePerSecond is about one call a day.
const leastRatePerSecond = 0.00001

// performInTurn is perform at the node's rate. It runs inside the breaker, so that callers who waited for a probe are paced too.
func (n *httpClient) performInTurn(hop context.Context, c *call, b *breaker.Breaker) (answer, breaker.Outcome, *record.Error) {
	pacer := n.pacers.Hold(destination(c.url), n.cfg.RatePerSecond)
	defer n.pacers.Release(pacer)
	n.inLine.Add(1)
	err := pacer.Start(hop)
	n.inLine.Add(-1)
	if err != nil {
		return answer{}, breaker.Unknown, record.AsError(err)
	}
	if refusal := b.Refusal(); refusal != nil {
		return answer{}, breaker.Unknown, refusal
	}
	ctx, cancel := context.WithCancelCause(hop)
	defer cancel(nil)
	t := &turn{pacer: pacer, deadline: time.Now().Add(n.timeouts.timeout)}
	t.timeout = time.AfterFunc(n.timeouts.timeout, func() { cancel(context.DeadlineExceeded) })
	defer t.timeout.Stop()
	trace := &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		// An HTTP/1 request would still be written after its call has ended.
		if t.awaitSending(ctx) != nil && !isShared(got) {
			got.Conn.Close()
		}
	}}
	return n.perform(httptrace.WithClientTrace(ctx, trace), c)
}

func isShared(got httptrace.GotConnInfo) bool {
	secure, ok := got.Conn.(*tls.Conn)
	return ok && secure.ConnectionState().NegotiatedProtocol == "h2"
}

// turn paces each request of one call, redirects and repeats too.
type turn struct {
	pacer *pace.Pacer

	mu       sync.Mutex
	timeout  *time.Timer
	deadline time.Time
	sent     bool
}

// awaitSending stops the call's timeout while it waits.
func (t *turn) awaitSending(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.timeout.Stop() {
		return context.DeadlineExceeded
	}
	left := time.Until(t.deadline)
	err := t.pacer.Send(ctx, t.sent)
	t.sent, t.deadline = true, time.Now().Add(left)
	t.timeout.Reset(left)
	return err
}

func (n *httpClient) rateDetail() engine.Detail {
	detail := engine.Detail{Label: "Limit", Value: fmt.Sprintf("%g a second", n.cfg.RatePerSecond)}
	if waiting := n.inLine.Load(); waiting > 0 {
		detail.Value += fmt.Sprintf(", %d in line", waiting)
	}
	return detail
}
