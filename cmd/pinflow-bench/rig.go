package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"
)

const (
	readyLimit = 2 * time.Minute
	// stallLimit is twice the relay's retry delay: what has not moved by then is not coming.
	stallLimit = 20 * time.Second
)

var errLost = errors.New("acknowledged orders were lost")

// rig is a contender serving one flow from one folder, with a sink of its own.
type rig struct {
	trial
	*process
	address   string
	sink      *sink
	closeSink context.CancelFunc
	checker   *checker
	next      int // the first order that no batch has used
	// closeDatabase is nil unless the rig has started one.
	closeDatabase func()
}

func startRig(ctx context.Context, t trial, flow string) (*rig, error) {
	sinkCtx, closeSink := context.WithCancel(ctx)
	r := &rig{trial: t, closeSink: closeSink, checker: &checker{orders: t.orders, enriched: flow == "reply"}}
	var err error
	if r.sink, err = startSink(sinkCtx, t.orders.length); err == nil {
		err = t.contender.prepare(t.dir, flow, r.sink.url)
	}
	if err == nil && t.contender.name() == postgresName {
		err = r.startDatabase()
	}
	if err == nil {
		_, err = r.start(ctx)
	}
	if err == nil && t.contender.name() == webhookName {
		r.checker.enveloped = true
		err = r.addEndpoint(ctx, 0, r.sink.url)
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// start runs the contender on a free port, and gives the time that it took to be ready.
func (r *rig) start(ctx context.Context) (time.Duration, error) {
	listener, err := listenOnLoopback(ctx)
	if err != nil {
		return 0, err
	}
	r.address = listener.Addr().String()
	_, port, err := net.SplitHostPort(r.address)
	if err := errors.Join(err, listener.Close()); err != nil {
		return 0, err
	}
	if r.process, err = startProcess(ctx, r.dir, r.contender.serve(port)); err != nil {
		return 0, err
	}
	err = r.await(ctx, readyLimit, 2*time.Millisecond, func() (bool, error) {
		return r.contender.ready(ctx, r.dir, r.address), nil
	})
	if err != nil {
		return 0, fmt.Errorf("waiting until it is ready: %w", err)
	}
	return time.Since(r.started), nil
}

func (r *rig) close() {
	if r.process != nil {
		r.stop()
	}
	if r.closeSink(); r.closeDatabase != nil {
		r.closeDatabase()
	}
}

// batch sets aside count orders with ids that this rig has not used, and a ledger for them.
func (r *rig) batch(count int) (load, *ledger) {
	first := r.next
	r.next += count
	return load{address: r.address, orders: r.orders, first: first, count: count, limit: r.limit}, newLedger(r.checker, first, count)
}

// awaitDelivery waits until want distinct orders have arrived. It gives errLost when they stop
// coming, and errTimeLimit when they still come but too slowly.
func (r *rig) awaitDelivery(ctx context.Context, l *ledger, want int) (tally, error) {
	began := time.Now()
	var got tally
	err := r.await(ctx, r.limit+2*stallLimit, 10*time.Millisecond, func() (bool, error) {
		got = l.read()
		if got.err == nil && got.distinct < want && min(time.Since(began), time.Since(got.latest)) > stallLimit {
			return false, fmt.Errorf("%w: %d of %d", errLost, want-got.distinct, want)
		}
		return got.distinct >= want, got.err
	})
	return got, err
}

// crash kills the contender and starts it again, watching its memory. It gives the time until it was ready.
func (r *rig) crash(ctx context.Context) (time.Duration, error) {
	r.kill()
	ready, err := r.start(ctx)
	if err != nil {
		return 0, err
	}
	return ready, r.watchMemory()
}
