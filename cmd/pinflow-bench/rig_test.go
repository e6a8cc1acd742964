package main

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestDeliveryTellsLostOrdersFromSlowOnes(t *testing.T) {
	o := newOrders(smallBytes)
	for name, c := range map[string]struct {
		arrivals []int
		distinct int
		err      error
	}{
		"all arrive":              {[]int{4, 3, 2, 1, 0}, 5, nil},
		"none arrives":            {nil, 0, errLost},
		"repeats replace the end": {[]int{0, 1, 2, 3, 3}, 4, errLost},
		"still coming":            {[]int{0, 0, 1, 1, 2, 2, 3, 3, 4}, 3, errTimeLimit},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := &rig{trial: trial{orders: o, limit: 20 * time.Second}, process: &process{}, checker: &checker{orders: o}}
				_, l := r.batch(5)
				for i, n := range c.arrivals {
					defer time.AfterFunc(time.Duration(i+1)*9*time.Second, func() { l.record(o.order(n)) }).Stop()
				}
				if got, err := r.awaitDelivery(t.Context(), l, 5); got.distinct != c.distinct || !errors.Is(err, c.err) {
					t.Fatalf("got %d, %v; want %d, %v", got.distinct, err, c.distinct, c.err)
				}
			})
		})
	}
}

func TestOnlyAPeerMayLoseOrders(t *testing.T) {
	peer, own := trial{contender: benthos{}}, trial{contender: &pinflow{}}
	if !peer.excused(errLost, errLost) || peer.excused(errMalformed, errLost) || own.excused(errLost, errLost) {
		t.Fatal("a loss must be a figure for a peer and a failure for Pinflow, and wrong output a failure for all")
	}
}
