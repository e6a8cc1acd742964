package pace

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func shortestSpan(times []time.Time, count int) time.Duration {
	slices.SortFunc(times, time.Time.Compare)
	shortest := time.Hour
	for i, last := range times[count-1:] {
		shortest = min(shortest, last.Sub(times[i]))
	}
	return shortest
}

func TestNoSecondHoldsMoreThanTheRate(t *testing.T) {
	for seed := range uint64(50) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			rate := 1 + random.IntN(40)
			upTo := func(limit time.Duration) time.Duration { return time.Duration(random.Int64N(int64(limit))) }
			// The process before this one made a call at its very end.
			set, sent := NewSet(), []time.Time{time.Now()}
			var mu sync.Mutex
			var calls sync.WaitGroup
			for i := range 200 {
				arrival, connecting, patience := upTo(3*time.Second)+time.Duration(i/100)*time.Hour, upTo(5*time.Second), upTo(time.Minute)
				calls.Go(func() {
					time.Sleep(arrival)
					ctx, cancel := context.WithTimeout(t.Context(), patience)
					defer cancel()
					set.Release(set.Hold("other"+strconv.Itoa(i), 1))
					p := set.Hold("erp", float64(rate))
					defer set.Release(p)
					if p.Start(ctx) != nil {
						return
					}
					time.Sleep(connecting)
					for request := 0; request <= i%2 && p.Send(ctx, request > 0) == nil; request++ {
						mu.Lock()
						sent = append(sent, time.Now())
						mu.Unlock()
					}
				})
			}
			calls.Wait()
			if len(sent) <= 2*rate || len(set.pacers) > 20 {
				t.Fatalf("seed %d: %d requests went out, and %d pacers are left", seed, len(sent), len(set.pacers))
			}
			if span := shortestSpan(sent, rate+1); span <= time.Second {
				t.Fatalf("seed %d: %d requests within %s", seed, rate+1, span)
			}
		})
	}
}

func TestALineMovesAtNearlyTheRateAndThoseWhoLeaveCostNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, began := NewSet().Hold("erp", 10), time.Now()
		for range 100 {
			hasty, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			if p.Start(hasty) == nil || p.Start(t.Context()) != nil || p.Send(t.Context(), false) != nil {
				t.Fatal("the wrong caller passed")
			}
			cancel()
		}
		if took := time.Since(began); took.Round(time.Millisecond) != 10300*time.Millisecond {
			t.Fatalf("100 calls took %s", took)
		}
	})
}
