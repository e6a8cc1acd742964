// Package queue works off a holder's entries. It keeps a small window of them
// in memory, however many wait, and does nothing while none is due.
package queue

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"pinflow/engine"
	"pinflow/runtime/store"
)

// Host is the deployed holder. It outlives revisions, so its answers can change.
type Host interface {
	// Holding gives the holder's settings, and false while it may call nothing. After a change, call Sync.
	Holding() (engine.Holding, bool)
	// Blocked gives nil if a hop may start now, or else a channel that closes when that may have changed.
	Blocked() <-chan struct{}
	// Run runs an entry's hop, and has the entry removed or given back.
	Run(e *engine.Entry)
}

// Workers runs the entries of one holder in their order.
type Workers struct {
	store store.Work
	key   engine.NodeKey
	host  Host
	log   zerolog.Logger

	wake    chan struct{}
	synced  chan struct{} // the dispatcher receives only when it has acted on the current settings
	closing chan struct{}
	jobs    chan *engine.Entry
	running *sync.WaitGroup

	busy, holds      atomic.Int32
	arrived, reorder atomic.Bool
	nextDue          atomic.Int64
}

// Start starts the workers; running counts their goroutines.
func Start(work store.Work, key engine.NodeKey, host Host, log zerolog.Logger, running *sync.WaitGroup) *Workers {
	w := &Workers{
		store: work, key: key, host: host, log: log, running: running,
		wake: make(chan struct{}, 1), synced: make(chan struct{}), closing: make(chan struct{}), jobs: make(chan *engine.Entry),
	}
	w.arrived.Store(true)
	running.Go((&dispatcher{Workers: w}).run)
	return w
}

// Arrived says that entries were committed.
func (w *Workers) Arrived() {
	w.arrived.Store(true)
	w.poke()
}

// GiveBack returns an entry whose hop came to nothing. It runs again, ahead of those behind it.
func (w *Workers) GiveBack(e *engine.Entry) {
	w.release([]*engine.Entry{e})
	w.reorder.Store(true)
	w.poke()
}

// Sync returns once the host's current settings are in force.
func (w *Workers) Sync() {
	// The first meeting may come before the dispatcher has looked at them; the second cannot.
	for range 2 {
		select {
		case w.synced <- struct{}{}:
		case <-w.closing:
		}
	}
}

// Hold empties the window and starts no hop until the function that it gives is called.
func (w *Workers) Hold() (release func()) {
	w.holds.Add(1)
	w.Sync()
	return func() {
		w.holds.Add(-1)
		w.poke()
	}
}

// NextDue is when the first entry that is not due yet will be, or zero.
func (w *Workers) NextDue() time.Time {
	if due := w.nextDue.Load(); due != 0 {
		return time.UnixMicro(due)
	}
	return time.Time{}
}

// Close starts no more hops. Those that run go on.
func (w *Workers) Close() { close(w.closing) }

func (w *Workers) poke() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *Workers) release(entries []*engine.Entry) {
	if err := w.store.Release(context.Background(), entries); err != nil {
		w.log.Error().Err(err).Msg("cannot release entries; they run after the next restart")
	}
}

func (w *Workers) work() {
	for e := range w.jobs {
		w.host.Run(e)
		w.busy.Add(-1)
		w.poke()
	}
}
