package deploy

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"pinflow/runtime/store"
)

const (
	tidyEvery = time.Minute
	// lookEveryWhenFull lets the janitor see room that a purge or a discard has made.
	lookEveryWhenFull = 250 * time.Millisecond
)

// Retention says how long a finished chain is kept, and its payload. Zero stands for 30 and for 7 days.
type Retention struct{ Chains, Payloads time.Duration }

func (r Retention) orDefault() Retention {
	const day = 24 * time.Hour
	return Retention{Chains: cmp.Or(r.Chains, 30*day), Payloads: cmp.Or(r.Payloads, 7*day)}
}

// janitor removes old history, and keeps the store under its soft limit.
type janitor struct {
	options Options
	notify  func()
	// full says that the limit is reached and no finished history is left to evict.
	full atomic.Bool

	wake chan struct{}
	stop context.CancelFunc
	done chan struct{}
}

func startJanitor(options Options, notify func()) *janitor {
	ctx, stop := context.WithCancel(context.Background())
	j := &janitor{options: options, notify: notify, wake: make(chan struct{}, 1), stop: stop, done: make(chan struct{})}
	j.look()
	go j.run(ctx)
	return j
}

// look wakes the janitor if the store has crossed the limit, either way.
func (j *janitor) look() {
	if j.overLimit() != j.full.Load() {
		select {
		case j.wake <- struct{}{}:
		default:
		}
	}
}

func (j *janitor) close() {
	j.stop()
	<-j.done
}

func (j *janitor) run(ctx context.Context) {
	defer close(j.done)
	keep := j.options.Retention.orDefault()
	tidy := time.NewTicker(max(min(tidyEvery, keep.Chains/4, keep.Payloads/4), lookEveryWhenFull))
	defer tidy.Stop()
	for {
		var lookAgain <-chan time.Time
		if j.full.Load() {
			lookAgain = time.After(lookEveryWhenFull)
		}
		select {
		case now := <-tidy.C:
			j.prune(ctx, store.Horizons{Chains: now.Add(-keep.Chains), Payloads: now.Add(-keep.Payloads), Marks: now}, func() bool { return true })
		case <-j.wake:
		case <-lookAgain:
		case <-ctx.Done():
			return
		}
		j.keepToLimit(ctx)
	}
}

func (j *janitor) keepToLimit(ctx context.Context) {
	now := time.Now()
	j.prune(ctx, store.Horizons{Chains: now, Marks: now}, j.overLimit)
	full := j.overLimit()
	if j.full.Swap(full) == full {
		return
	}
	if full {
		j.options.Log.Error().Int64("limitMiB", j.options.MaxDiskBytes>>20).
			Msg("the disk limit is reached; new records are refused until waiting ones are delivered or purged, or dead letters are discarded")
	} else {
		j.options.Log.Info().Msg("the store is under its disk limit again")
	}
	j.notify()
}

func (j *janitor) prune(ctx context.Context, before store.Horizons, wanted func() bool) {
	for ctx.Err() == nil && wanted() {
		removed, err := j.options.Store.Prune(ctx, before)
		if err != nil && ctx.Err() == nil {
			j.options.Log.Error().Err(err).Msg("cannot remove old history")
		}
		if err != nil || removed == 0 {
			return
		}
	}
}

func (j *janitor) overLimit() bool {
	if j.options.MaxDiskBytes == 0 {
		return false
	}
	used, err := j.options.Store.BytesInUse(context.Background())
	return err == nil && used >= j.options.MaxDiskBytes
}
