// Package live owns the WebSocket on which browsers watch a flow's status.
// One sampler serves all who watch a flow, and never waits for any of them.
package live

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"pinflow/runtime/deploy"
)

// samplePeriod is a little longer than messageGap, so that a browser that keeps up misses no sample.
const samplePeriod = 110 * time.Millisecond

// Source gives a flow's status.
type Source func(ctx context.Context, flow string) (deploy.Status, error)

// Hub keeps the samplers and the connections.
type Hub struct {
	source Source
	log    zerolog.Logger
	ctx    context.Context
	cancel context.CancelFunc
	active sync.WaitGroup

	mu       sync.Mutex
	samplers map[string]*sampler
}

// NewHub makes a hub, which samples a flow only while someone watches it.
func NewHub(source Source, log zerolog.Logger) *Hub {
	ctx, cancel := context.WithCancel(context.Background())
	return &Hub{source: source, log: log, ctx: ctx, cancel: cancel, samplers: map[string]*sampler{}}
}

// Close ends all connections and waits for that.
func (h *Hub) Close() {
	h.mu.Lock()
	h.cancel()
	h.mu.Unlock()
	h.active.Wait()
}

type sampler struct {
	latest atomic.Pointer[sample]
	stop   context.CancelFunc
	// watchers is guarded by the hub's mutex.
	watchers int
}

// join gives a flow's sampler, or nil once the hub is closed. The watcher must call leave.
func (h *Hub) join(flow string) *sampler {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return nil
	}
	s := h.samplers[flow]
	if s == nil {
		ctx, stop := context.WithCancel(h.ctx)
		s = &sampler{stop: stop}
		s.latest.Store(&sample{outdated: make(chan struct{})})
		h.samplers[flow] = s
		h.active.Go(func() { h.sample(ctx, flow, s) })
	}
	s.watchers++
	h.active.Add(1)
	return s
}

func (h *Hub) leave(flow string, s *sampler) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s.watchers--; s.watchers == 0 {
		s.stop()
		delete(h.samplers, flow)
	}
	h.active.Done()
}

func (h *Hub) sample(ctx context.Context, flow string, s *sampler) {
	for {
		status, err := h.source(ctx, flow)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			h.log.Error().Err(err).Str("flow", flow).Msg("cannot read the status")
		}
		last := s.latest.Load()
		if next := last.followedBy(status, err); next != nil {
			s.latest.Store(next)
			close(last.outdated)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(samplePeriod):
		}
	}
}
