package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const backlogCount = 1_000_000

// backlog takes Pinflow through a long outage and a crash, and then compares the relay on the
// store that has just drained, in the process that drained it, with the relay on a fresh store.
func (b *bench) backlog(ctx context.Context) error {
	const label = "backlog, " + smallLabel
	t := trial{contender: b.pinflow, orders: newOrders(smallBytes), count: b.scaled(backlogCount), limit: b.BacklogLimit}
	return b.inFolder(t, func(t trial) error {
		r, err := startRig(ctx, t, "relay")
		if err != nil {
			return err
		}
		defer r.close()
		figures, err := b.fillAndDrain(ctx, r)
		b.record(label, pinflowName, figures...)
		if err != nil {
			return err
		}
		r.count, r.limit = b.scaled(relayCount), b.Limit
		return b.compareWithFresh(ctx, label, r)
	})
}

// fillAndCrash gives the figures that it has, even with an error.
func (b *bench) fillAndCrash(ctx context.Context, r *rig, load load, what string) (acknowledged int, figures []figure, err error) {
	if err := r.watchMemory(); err != nil {
		return 0, nil, err
	}
	acknowledged, err = load.run(ctx)
	if err == nil {
		err = b.awaitRetries(ctx, r, acknowledged)
	}
	if err != nil {
		return 0, nil, err
	}
	figures = []figure{
		{measure: what + " waiting", value: float64(acknowledged), capped: acknowledged < r.count},
		{measure: "peak RssAnon while filling, MB", value: r.peakMegabytes()},
	}
	ready, err := r.crash(ctx)
	if err == nil {
		err = b.awaitRetries(ctx, r, acknowledged)
	}
	if err == nil {
		figures = append(figures, figure{measure: "ready after kill -9, ms", value: ready.Seconds() * 1000})
	}
	return acknowledged, figures, err
}

func (b *bench) fillAndDrain(ctx context.Context, r *rig) ([]figure, error) {
	load, ledger := r.batch(r.count)
	acknowledged, figures, err := b.fillAndCrash(ctx, r, load, "retries")
	if err != nil {
		return figures, err
	}
	began := time.Now()
	r.sink.ledger.Store(ledger)
	got, err := r.awaitDelivery(ctx, ledger, acknowledged)
	if err != nil {
		return figures, err
	}
	err = b.awaitRetries(ctx, r, 0)
	return append(figures,
		figure{measure: "orders lost", value: float64(acknowledged - got.distinct)},
		figure{measure: "time to drain, s", value: got.latest.Sub(began).Seconds()},
		figure{measure: "peak RssAnon while draining, MB", value: r.peakMegabytes()},
	), err
}

// awaitRetries waits until the Queue is empty and exactly want records wait in the Retry.
func (b *bench) awaitRetries(ctx context.Context, r *rig, want int) error {
	var queued, retrying int
	moved := time.Now()
	err := r.await(ctx, r.limit, 100*time.Millisecond, func() (met bool, err error) {
		before := [2]int{queued, retrying}
		queued, retrying, err = b.pinflow.waiting(ctx, r.address)
		if before != [2]int{queued, retrying} {
			moved = time.Now()
		} else if time.Since(moved) > stallLimit {
			err = errors.New("the counts stopped moving")
		}
		return queued == 0 && retrying == want, err
	})
	if err != nil {
		return fmt.Errorf("waiting for %d retries, with %d in the Queue and %d in the Retry: %w", want, queued, retrying, err)
	}
	return nil
}

func (b *bench) compareWithFresh(ctx context.Context, label string, drained *rig) error {
	const fresh, used = "fresh", "drained"
	rates := map[string][]float64{}
	measure := func(store string, r *rig) error {
		f, err := warmed(r.count, func(count int) (figure, error) { return relayRate(ctx, r, count) })
		if err != nil {
			return err
		}
		f.measure = "relay on a " + store + " store, " + f.measure
		rates[store] = append(rates[store], f.value)
		b.record(label, pinflowName, f)
		return nil
	}
	for _, store := range interleave([]string{used, fresh}, b.Rounds) {
		var err error
		if store == used {
			err = measure(used, drained)
		} else {
			err = b.inFolder(drained.trial, func(t trial) error {
				r, err := startRig(ctx, t, "relay")
				if err != nil {
					return err
				}
				defer r.close()
				return measure(fresh, r)
			})
		}
		if err != nil {
			return err
		}
	}
	b.record(label, pinflowName, figure{measure: "drained against fresh, %", value: 100 * median(rates[used]) / median(rates[fresh])})
	return nil
}
