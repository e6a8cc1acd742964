// Package commit owns the one writer, which takes all units that wait and syncs once for them.
package commit

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"pinflow/engine"
	"pinflow/runtime/store"
)

const (
	// linger is how long units that nobody waits for may wait for company.
	linger = 5 * time.Millisecond
	// retryPause is the time between tries while the store fails.
	retryPause = 250 * time.Millisecond

	// Past these, those who do not wait for their commits must stop.
	maxPendingUnits = 1024
	maxPendingBytes = 8 << 20
)

// ErrClosed is given for a unit that comes after Close.
var ErrClosed = errors.New("the server is stopping")

// Owner is the flow that a unit comes from. The writer calls it, one call at a time.
type Owner interface {
	// Rider gives writes that are worth a place in a commit but no commit of their own, or nil.
	Rider() *engine.Unit
	// Committed tells of the owner's units in a commit, and of how many records now wait in each holder.
	Committed(units []*engine.Unit, rider *engine.Unit, waiting map[engine.NodeKey]int64)
	// Dropped tells of a unit that will never be committed.
	Dropped(unit *engine.Unit)
}

// Job is what one hop asks of the writer. Any part may be missing, but a Unit needs its Owner.
type Job struct {
	Owner Owner
	Unit  *engine.Unit
	Files []engine.Syncer

	// result is set when someone waits.
	result *error
}

// awaited reports whether something waits for the job: a caller, or perhaps the next record of an order.
func (j *Job) awaited() bool {
	return j.result != nil || j.Unit != nil && j.Unit.Claimed != nil && j.Unit.Claimed.Record.Trace.Order.Queue != 0
}

func (j *Job) size() int64 {
	if j.Unit == nil {
		return 0
	}
	return int64(j.Unit.Size)
}

// Committer groups commits.
type Committer struct {
	store store.Work
	log   zerolog.Logger

	mu      sync.Mutex
	jobs    []Job
	waiters chan struct{} // closed when these jobs are through; nil while nobody waits
	closed  bool

	wake    chan struct{}
	stopped chan struct{}
	changed atomic.Pointer[chan struct{}]

	// riders are those of commits that failed. One may have been stored all the same, so it is given again as it is.
	riders map[Owner]*engine.Unit

	pendingUnits, pendingBytes atomic.Int64
	stalled                    atomic.Pointer[error]
}

// Start starts the writer.
func Start(work store.Work, log zerolog.Logger) *Committer {
	c := &Committer{
		store: work, log: log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 5 * time.Second}),
		wake: make(chan struct{}, 1), stopped: make(chan struct{}), riders: map[Owner]*engine.Unit{},
	}
	c.changed.Store(new(make(chan struct{})))
	go c.write()
	return c
}

// Commit returns once the job and all before it are on disk. After an error the job is dropped, though a store whose answer was lost may have it.
func (c *Committer) Commit(job Job) error {
	var result error
	job.result = &result
	through, ok := c.add(job)
	if !ok {
		return ErrClosed
	}
	<-through
	return result
}

// Later commits the job with the next group. If the store fails, it is tried again until it works.
func (c *Committer) Later(job Job) { c.add(job) }

// Flush returns once all jobs so far are on disk.
func (c *Committer) Flush() error { return c.Commit(Job{}) }

func (c *Committer) add(job Job) (through chan struct{}, ok bool) {
	c.mu.Lock()
	if c.closed {
		c.mu.Unlock()
		job.drop(ErrClosed)
		return nil, false
	}
	c.jobs = append(c.jobs, job)
	c.pendingUnits.Add(1)
	c.pendingBytes.Add(job.size())
	news := len(c.jobs) == 1 || c.halfFull()
	if c.waiters == nil && job.awaited() {
		c.waiters, news = make(chan struct{}), true
	}
	through = c.waiters
	c.mu.Unlock()
	if news {
		c.poke()
	}
	return through, true
}

func (c *Committer) poke() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *Committer) halfFull() bool {
	return c.pendingUnits.Load() >= maxPendingUnits/2 || c.pendingBytes.Load() >= maxPendingBytes/2
}

// Behind reports that commits fail or are far behind, so workers and feeding sources must wait.
func (c *Committer) Behind() bool {
	return c.pendingUnits.Load() >= maxPendingUnits || c.pendingBytes.Load() >= maxPendingBytes || c.Err() != nil
}

// Err gives the store's error while finished work cannot be committed.
func (c *Committer) Err() error {
	if err := c.stalled.Load(); err != nil {
		return *err
	}
	return nil
}

// Changed gives a channel that closes at the next commit or Notify. Take it before looking at what you wait for.
func (c *Committer) Changed() <-chan struct{} { return *c.changed.Load() }

// Notify wakes all who wait on Changed.
func (c *Committer) Notify() { close(*c.changed.Swap(new(make(chan struct{})))) }

// Close tries once more to commit what waits, and stops the writer.
func (c *Committer) Close() error {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.poke()
	<-c.stopped
	return c.Err()
}
