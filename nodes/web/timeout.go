package web

import (
	"context"
	"sync"
	"time"
)

// timeouts gives calls their deadlines. Calls that start within a hundredth of
// the timeout share one context, which saves each a timer and its allocations.
type timeouts struct {
	timeout time.Duration

	mu             sync.Mutex
	parent, shared context.Context
	// cancel is never called: other calls may still use the context, and its own deadline frees it.
	cancel context.CancelFunc
	until  time.Time
}

// begin gives a context that ends with parent, or between the timeout and a hundredth more from now.
func (t *timeouts) begin(parent context.Context) (_ context.Context, end func()) {
	now := time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	if now.After(t.until) {
		t.parent, t.until = parent, now.Add(t.timeout/100)
		t.shared, t.cancel = context.WithDeadline(parent, t.until.Add(t.timeout))
	}
	if t.parent != parent {
		return context.WithTimeout(parent, t.timeout)
	}
	return t.shared, func() {}
}
