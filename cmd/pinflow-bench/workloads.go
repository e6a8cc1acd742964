package main

import (
	"context"
	"errors"
	"time"
)

const relayCount = 100_000

// trial is one contender's turn at one workload, in a folder of its own.
type trial struct {
	contender contender
	dir       string
	orders    *orders
	count     int
	limit     time.Duration
	editors   int
}

type workload struct {
	count int // of small orders, at scale 1
	run   func(context.Context, trial) ([]figure, error)
}

// comparedWorkloads are those that every contender runs.
func comparedWorkloads() map[string]workload {
	return map[string]workload{
		"transform": {200_000, runTransform},
		"reply":     {200_000, served("reply", replyRate)},
		"relay":     {relayCount, served("relay", watched(relayRate))},
		"outage":    {100_000, runOutage},
	}
}

// rateFunc puts count orders through a running flow.
type rateFunc func(ctx context.Context, r *rig, count int) (figure, error)

func served(flow string, measure rateFunc) func(context.Context, trial) ([]figure, error) {
	return func(ctx context.Context, t trial) ([]figure, error) {
		r, err := startRig(ctx, t, flow)
		if err != nil {
			return nil, err
		}
		defer r.close()
		f, err := warmed(t.count, func(count int) (figure, error) { return measure(ctx, r, count) })
		return []figure{f}, err
	}
}

// warmed measures after the same work, untimed, on a tenth as many orders.
func warmed(count int, measure func(count int) (figure, error)) (figure, error) {
	if _, err := measure(max(count/10, variants)); err != nil {
		return figure{}, err
	}
	return measure(count)
}

func replyRate(ctx context.Context, r *rig, count int) (figure, error) {
	load, _ := r.batch(count)
	load.checkAnswer = r.checker.checkAnswer
	began := time.Now()
	answered, err := load.run(ctx)
	return rate(answered, count, time.Since(began)), err
}

func relayRate(ctx context.Context, r *rig, count int) (figure, error) {
	load, ledger := r.batch(count)
	r.sink.ledger.Store(ledger)
	began := time.Now()
	acknowledged, err := load.run(ctx)
	if err != nil {
		return figure{}, err
	}
	got, err := r.awaitDelivery(ctx, ledger, acknowledged)
	if err != nil && !r.excused(err, errTimeLimit) {
		return figure{}, err
	}
	return rate(got.distinct, count, got.latest.Sub(began)), nil
}

// excused tells whether err is a shortfall that is a peer's result. For Pinflow it fails the run.
func (t trial) excused(err, shortfall error) bool {
	_, own := t.contender.(*pinflow)
	return errors.Is(err, shortfall) && !own
}

func runOutage(ctx context.Context, t trial) ([]figure, error) {
	r, err := startRig(ctx, t, "relay")
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err := r.watchMemory(); err != nil {
		return nil, err
	}
	load, ledger := r.batch(t.count)
	acknowledged, err := load.run(ctx)
	if err != nil {
		return nil, err
	}
	killed := r.process
	if _, err := r.crash(ctx); err != nil {
		return nil, err
	}
	r.sink.ledger.Store(ledger)
	got, err := r.awaitDelivery(ctx, ledger, acknowledged)
	if err != nil && !t.excused(err, errLost) {
		return nil, err
	}
	capped := acknowledged < t.count
	return []figure{
		{measure: "orders acknowledged", value: float64(acknowledged), capped: capped},
		{measure: "orders lost", value: float64(acknowledged - got.distinct), capped: capped},
		{measure: "peak RssAnon, MB", value: max(killed.peakMegabytes(), r.peakMegabytes()), capped: capped},
	}, nil
}
