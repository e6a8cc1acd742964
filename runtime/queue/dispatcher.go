package queue

import (
	"context"
	"sync/atomic"
	"time"

	"pinflow/engine"
	"pinflow/runtime/store"
)

// A holder may have a thousand named tracks, so their windows are smaller.
var (
	mainWindow  = store.Window{Records: 256, Bytes: 2 << 20}
	trackWindow = store.Window{Records: 128, Bytes: 256 << 10}
)

const (
	claimRetryPause = time.Second
	// longestSleep bounds how late an entry runs when the wall clock jumps ahead.
	longestSleep = time.Minute
	// sharedWorkers are split evenly among the tracks that are at work, since each hop may hold a connection.
	sharedWorkers = 2048
)

// dispatcher is the goroutine that claims a track's entries and hands them to free workers.
type dispatcher struct {
	*Workers
	track string
	// size is the largest window, and records how many the last claim, at claimedAt, asked for.
	size      store.Window
	records   int
	claimedAt time.Time
	// filled says that the last claim got all it asked for. Claims that find little say nothing of how fast the work goes.
	filled bool

	wake   chan struct{}
	synced chan struct{} // it receives only when it has acted on the current settings
	jobs   chan *engine.Entry

	busy             atomic.Int32
	arrived, reorder atomic.Bool
	nextDue          atomic.Int64

	window  []*engine.Entry
	spawned int32
	// claimAt is when to claim again even if nothing arrives; zero is never.
	claimAt time.Time
	// lastStart paces a holder that has a rate.
	lastStart time.Time
}

// pause is what the dispatcher waits for beside a wake-up.
type pause struct {
	until   time.Time
	unblock <-chan struct{}
}

func (w *Workers) newDispatcher(track string) *dispatcher {
	d := &dispatcher{Workers: w, track: track, size: trackWindow, wake: make(chan struct{}, 1), synced: make(chan struct{}), jobs: make(chan *engine.Entry)}
	if track == "" {
		d.size = mainWindow
	}
	d.arrived.Store(true)
	return d
}

func (d *dispatcher) poke() {
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

func (d *dispatcher) work() {
	for e := range d.jobs {
		d.host.Run(e)
		if d.busy.Add(-1) == 0 {
			d.working.Add(-1)
		}
		d.poke()
	}
}

func (d *dispatcher) run() {
	defer close(d.jobs)
	defer d.dropWindow()
	timer := time.NewTimer(longestSleep)
	defer timer.Stop()
	for {
		wait, started := d.step()
		if started {
			select {
			case <-d.synced:
			case <-d.closing:
				return
			default:
			}
			continue
		}
		var timeout <-chan time.Time
		if !wait.until.IsZero() {
			timer.Reset(min(time.Until(wait.until), longestSleep))
			timeout = timer.C
		}
		select {
		case <-d.wake:
		case <-d.synced:
		case <-wait.unblock:
		case <-timeout:
		case <-d.closing:
			return
		}
	}
}

// step starts one hop, or says what to wait for.
func (d *dispatcher) step() (wait pause, started bool) {
	holding, runs := d.host.Holding(d.track)
	if !runs || d.holds.Load() > 0 {
		d.dropWindow()
		d.nextDue.Store(0)
		return pause{}, false
	}
	// A track always has one worker, so those that hang stop no other.
	share := max(sharedWorkers/max(d.working.Load(), 1), 1)
	if int(d.busy.Load()) >= min(holding.Workers, int(share)) {
		return pause{}, false
	}
	if d.reorder.Load() && d.reorder.Swap(false) {
		d.dropWindow()
	}
	if len(d.window) == 0 && !d.claim(holding.Workers) {
		return pause{until: d.claimAt}, false
	}
	if unblock := d.host.Blocked(); unblock != nil {
		return pause{unblock: unblock}, false
	}
	if until := d.pace(holding.RatePerSecond); !until.IsZero() {
		return pause{until: until}, false
	}
	busy := d.busy.Add(1)
	if busy == 1 {
		d.working.Add(1)
	}
	if busy > d.spawned {
		d.spawned++
		d.running.Go(d.work)
	}
	d.jobs <- d.window[0]
	d.window[0], d.window = nil, d.window[1:]
	return pause{}, true
}

// claim fills the window, and reports whether it holds anything.
func (d *dispatcher) claim(workers int) bool {
	now := time.Now()
	if !d.arrived.Swap(false) && (d.claimAt.IsZero() || now.Before(d.claimAt)) {
		return false
	}
	claimed, err := d.store.Claim(context.Background(), d.key, d.track, now, d.nextWindow(workers, now))
	if err != nil {
		d.log.Error().Err(err).Msg("cannot read the records that wait")
		d.claimAt = now.Add(claimRetryPause)
		return false
	}
	d.window, d.claimAt, d.filled = claimed.Entries, claimed.NextDue, claimed.More
	if claimed.More {
		d.arrived.Store(true)
	}
	if claimed.NextDue.IsZero() {
		d.nextDue.Store(0)
	} else {
		d.nextDue.Store(claimed.NextDue.UnixMicro())
	}
	return len(d.window) > 0
}

// nextWindow claims about as much as is soon done, and leaves the rest to other processes.
func (d *dispatcher) nextWindow(workers int, now time.Time) store.Window {
	const soon = 100 * time.Millisecond
	if took := now.Sub(d.claimedAt); took < soon && d.filled {
		d.records *= 2
	} else if took > 4*soon {
		d.records /= int(min(took/(2*soon), 1000))
	}
	d.records, d.claimedAt = min(max(d.records, workers), d.size.Records), now
	return store.Window{Records: d.records, Bytes: d.size.Bytes}
}

// pace takes a slot of the rate, or says when the next one is.
func (d *dispatcher) pace(perSecond float64) time.Time {
	if perSecond <= 0 {
		return time.Time{}
	}
	// Timers fire a little late. Making up for that much keeps high rates exact; more would be a burst.
	const slack = 2 * time.Millisecond
	now := time.Now()
	slot := d.lastStart.Add(time.Duration(float64(time.Second) / perSecond))
	if now.Before(slot) {
		return slot
	}
	d.lastStart = slot
	if now.Sub(slot) > slack {
		d.lastStart = now
	}
	return time.Time{}
}

func (d *dispatcher) dropWindow() {
	if len(d.window) > 0 {
		d.release(d.window)
		d.window = nil
	}
	d.arrived.Store(true)
}
