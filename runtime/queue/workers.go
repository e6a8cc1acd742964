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
	// Holding gives the settings of one of the holder's tracks, and false while that may call nothing.
	// After a change, call Sync; or Arrived, if a track may run again.
	Holding(track string) (engine.Holding, bool)
	// Blocked gives nil if a hop may start now, or else a channel that closes when that may have changed.
	Blocked() <-chan struct{}
	// Run runs an entry's hop, and has the entry removed or given back.
	Run(e *engine.Entry)
}

// Workers runs the entries of one holder. Each track has its own order and its own workers, so none waits for another.
type Workers struct {
	store   store.Work
	key     engine.NodeKey
	host    Host
	log     zerolog.Logger
	running *sync.WaitGroup
	closing chan struct{}
	holds   atomic.Int32
	// working counts the tracks that have a hop under way.
	working atomic.Int32

	// main serves the track with no name, and others maps the other names to their dispatchers.
	main     *dispatcher
	others   sync.Map
	spawning sync.Mutex
}

// Start starts the workers; running counts their goroutines.
func Start(work store.Work, key engine.NodeKey, host Host, log zerolog.Logger, running *sync.WaitGroup) *Workers {
	w := &Workers{store: work, key: key, host: host, log: log, running: running, closing: make(chan struct{})}
	w.main = w.newDispatcher("")
	running.Go(w.main.run)
	running.Go(w.findTracks)
	return w
}

// findTracks starts on the tracks that had entries before.
func (w *Workers) findTracks() {
	for {
		waiting, err := w.store.Tracks(context.Background(), w.key)
		for track := range waiting {
			w.Arrived(track)
		}
		if err == nil {
			return
		}
		w.log.Error().Err(err).Msg("cannot read the records that wait")
		select {
		case <-time.After(claimRetryPause):
		case <-w.closing:
			return
		}
	}
}

// of gives a track's dispatcher, which does not run if the workers have closed.
func (w *Workers) of(track string) *dispatcher {
	if track == "" {
		return w.main
	}
	if d, known := w.others.Load(track); known {
		return d.(*dispatcher)
	}
	w.spawning.Lock()
	defer w.spawning.Unlock()
	d, known := w.others.LoadOrStore(track, w.newDispatcher(track))
	select {
	case <-w.closing:
	default:
		if !known {
			w.running.Go(d.(*dispatcher).run)
		}
	}
	return d.(*dispatcher)
}

func (w *Workers) dispatchers(yield func(*dispatcher) bool) {
	if yield(w.main) {
		w.others.Range(func(_, d any) bool { return yield(d.(*dispatcher)) })
	}
}

// Arrived says that a track may have entries to run.
func (w *Workers) Arrived(track string) {
	d := w.of(track)
	d.arrived.Store(true)
	d.poke()
}

// GiveBack returns an entry whose hop came to nothing. It runs again, ahead of those behind it.
func (w *Workers) GiveBack(e *engine.Entry) {
	w.release([]*engine.Entry{e})
	d := w.of(e.Track)
	d.reorder.Store(true)
	d.poke()
}

// Key gives the holder's.
func (w *Workers) Key() engine.NodeKey { return w.key }

// Reclaim gives back the entries that wait in memory, as some of them may be gone from the store.
func (w *Workers) Reclaim() {
	for d := range w.dispatchers {
		d.reorder.Store(true)
		d.poke()
	}
}

// Sync returns once the host's current settings are in force.
func (w *Workers) Sync() {
	for d := range w.dispatchers {
		// The first meeting may come before the dispatcher has looked at them; the second cannot.
		for range 2 {
			select {
			case d.synced <- struct{}{}:
			case <-w.closing:
			}
		}
	}
}

// Hold empties the windows and starts no hop until the function that it gives is called.
func (w *Workers) Hold() (release func()) {
	w.holds.Add(1)
	w.Sync()
	return func() {
		w.holds.Add(-1)
		for d := range w.dispatchers {
			d.poke()
		}
	}
}

// NextDue is when the first entry that is not due yet will be, or zero.
func (w *Workers) NextDue() (first time.Time) {
	for d := range w.dispatchers {
		if due := d.nextDue.Load(); due != 0 && (first.IsZero() || due < first.UnixMicro()) {
			first = time.UnixMicro(due)
		}
	}
	return first
}

// Close starts no more hops. Those that run go on.
func (w *Workers) Close() {
	w.spawning.Lock()
	defer w.spawning.Unlock()
	close(w.closing)
}

func (w *Workers) release(entries []*engine.Entry) {
	if err := w.store.Release(context.Background(), entries); err != nil {
		w.log.Error().Err(err).Msg("cannot release entries; they run after the next restart")
	}
}
