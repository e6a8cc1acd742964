package commit

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"pinflow/engine"
)

func (c *Committer) write() {
	defer close(c.stopped)
	var kept, spare []Job
	for {
		c.gather(len(kept) > 0)
		// Requests that are ready to run join this group. On one core they would otherwise get a sync each.
		runtime.Gosched()
		c.mu.Lock()
		jobs, waiters, closed := c.jobs, c.waiters, c.closed
		c.jobs, c.waiters = spare, nil
		c.mu.Unlock()

		if len(kept) > 0 {
			jobs = append(kept, jobs...)
		}
		kept = c.commitGroup(jobs)
		if waiters != nil {
			close(waiters)
		}
		c.Notify()
		if closed {
			return
		}
		clear(jobs)
		spare = jobs[:0]
	}
}

// gather returns when the next group should go.
func (c *Committer) gather(failing bool) {
	var timeout <-chan time.Time
	if failing {
		timeout = time.After(retryPause)
	}
	for {
		c.mu.Lock()
		some, urgent := len(c.jobs) > 0, c.waiters != nil || c.closed
		c.mu.Unlock()
		if urgent || some && !failing && c.halfFull() {
			return
		}
		if some && timeout == nil {
			timeout = time.After(linger)
		}
		select {
		case <-c.wake:
		case <-timeout:
			return
		}
	}
}

// commitGroup gives the jobs that failed and must be tried again.
func (c *Committer) commitGroup(jobs []Job) (kept []Job) {
	jobs = c.syncFiles(jobs)
	err := c.apply(jobs)
	if err == nil {
		c.stalled.Store(nil)
		return nil
	}
	c.log.Error().Err(err).Msg("cannot write to the store; new records are refused until it works again")
	for _, job := range jobs {
		if job.result == nil {
			kept = append(kept, job)
			continue
		}
		c.finish(job)
		job.drop(err)
	}
	// Without the callers' new records the rest may fit, and its removals make room.
	if len(kept) < len(jobs) {
		err = c.apply(kept)
	}
	if err == nil {
		c.stalled.Store(nil)
		return nil
	}
	c.stalled.Store(&err)
	return kept
}

// syncFiles syncs each file once, and drops the jobs whose files fail: their records run again.
func (c *Committer) syncFiles(jobs []Job) []Job {
	var synced map[engine.Syncer]error
	return slices.DeleteFunc(jobs, func(job Job) bool {
		for _, file := range job.Files {
			err, done := synced[file]
			if !done {
				if synced == nil {
					synced = map[engine.Syncer]error{}
				}
				err = file.Sync()
				synced[file] = err
			}
			if err != nil {
				c.log.Error().Err(err).Msg("cannot sync a file; the records in it are not done yet")
				c.finish(job)
				job.drop(fmt.Errorf("sync a file: %w", err))
				return true
			}
		}
		return false
	})
}

// gatherUnits gives the jobs' units with the riders before them, and the units of each owner.
func (c *Committer) gatherUnits(jobs []Job) (units []*engine.Unit, shares map[Owner][]*engine.Unit) {
	shares = map[Owner][]*engine.Unit{}
	for _, job := range jobs {
		if job.Unit != nil {
			shares[job.Owner] = append(shares[job.Owner], job.Unit)
		}
	}
	if len(shares) == 0 {
		return nil, nil
	}
	for owner := range shares {
		if c.riders[owner] == nil {
			c.riders[owner] = owner.Rider()
		}
	}
	units = make([]*engine.Unit, 0, len(jobs)+len(c.riders))
	for owner, rider := range c.riders {
		if rider != nil {
			units = append(units, rider)
		}
		if shares[owner] == nil {
			shares[owner] = nil
		}
	}
	for _, job := range jobs {
		if job.Unit != nil {
			units = append(units, job.Unit)
		}
	}
	return units, shares
}

func (c *Committer) apply(jobs []Job) error {
	if units, shares := c.gatherUnits(jobs); slices.ContainsFunc(units, (*engine.Unit).Stores) {
		waiting, err := c.store.Commit(context.Background(), units)
		if err != nil {
			return err
		}
		for owner, own := range shares {
			owner.Committed(own, c.riders[owner], waiting)
		}
		clear(c.riders)
		followUp(units)
	}
	for _, job := range jobs {
		c.finish(job)
	}
	return nil
}

func followUp(units []*engine.Unit) {
	for _, unit := range units {
		for part := range unit.Parts {
			for _, after := range part.After {
				if unit.Outcome == engine.Committed {
					after()
				}
			}
		}
	}
}

func (c *Committer) finish(job Job) {
	c.pendingUnits.Add(-1)
	c.pendingBytes.Add(-job.size())
}

func (j *Job) drop(err error) {
	if j.result != nil {
		*j.result = err
	}
	if j.Unit != nil {
		j.Owner.Dropped(j.Unit)
	}
}
