package main

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

const (
	endpointCount = 1000
	// Every tenth endpoint is one of those that may hang.
	hangEvery        = 10
	soundEndpoints   = endpointCount - endpointCount/hangEvery
	endpointsOrders  = 200
	endpointsMeasure = "deliveries/s to the other 900"
)

// endpoints sends each order to 1,000 endpoints, and rates 900 of them: while the other 100 answer, and while they hang.
func (b *bench) endpoints(ctx context.Context) error {
	const workload = "endpoints, " + smallLabel
	t := trial{contender: b.pinflow, orders: newOrders(smallBytes), count: max(int(endpointsOrders*b.Scale), 1), limit: b.Limit}
	rates := map[bool][]float64{}
	for _, hanging := range interleave([]bool{false, true}, b.Rounds) {
		err := b.inFolder(t, func(t trial) error {
			rate, err := fanOutRate(ctx, t, hanging)
			if err == nil {
				rates[hanging] = append(rates[hanging], rate)
				b.record(workload, pinflowName, figure{measure: endpointsMeasure + map[bool]string{false: ", 100 answer", true: ", 100 hang"}[hanging], value: rate})
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	b.record(workload, pinflowName, figure{measure: "% of their rate that they keep", value: 100 * median(rates[true]) / median(rates[false])})
	return nil
}

func fanOutRate(ctx context.Context, t trial, hanging bool) (float64, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r, err := startRig(ctx, t, "endpoints")
	if err != nil {
		return 0, err
	}
	defer r.close()
	others, err := startSink(ctx, t.orders.length)
	if err != nil {
		return 0, err
	}
	others.hangs.Store(hanging)
	r.checker.enveloped = true
	for n := range endpointCount {
		url := r.sink.url
		if n%hangEvery == 0 {
			url = others.url
		}
		if err := r.addEndpoint(ctx, n, url); err != nil {
			return 0, err
		}
	}
	load, ledger := r.batch(t.count)
	r.sink.ledger.Store(ledger)
	others.ledger.Store(newLedger(r.checker, load.first, load.count))
	began := time.Now()
	acknowledged, err := load.run(ctx)
	if err != nil {
		return 0, err
	}
	want := acknowledged * soundEndpoints
	err = r.await(ctx, r.limit+2*stallLimit, 10*time.Millisecond, func() (bool, error) {
		got := ledger.read()
		return got.arrivals >= want, got.err
	})
	return float64(want) / time.Since(began).Seconds(), err
}

// addEndpoint adds one that never stops, so that one that hangs is a burden to the end.
func (r *rig) addEndpoint(ctx context.Context, n int, url string) error {
	path := fmt.Sprintf("http://%s/api/webhooks/e%d", r.address, n)
	return r.contender.(*pinflow).call(ctx, http.MethodPut, path, fmt.Sprintf(`{"url":%q,"stopAfterFailures":0}`, url), nil)
}
