package breaker

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pinflow/engine/record"
)

var settings = Settings{Failures: 3, OpenFor: time.Minute}

func run(b *Breaker, repeat bool, outcomes ...Outcome) (err error) {
	for _, outcome := range outcomes {
		err = b.Do(context.Background(), repeat, func() Outcome { return outcome })
	}
	return err
}

func opened() *Breaker {
	b := new(Set).Hold("http://erp.test:80", settings)
	_ = run(b, false, Failed, Failed, Failed)
	return b
}

func TestErrorsInARowOpenItUntilTheCoolDownEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := opened()
		time.Sleep(20 * time.Second)
		failure, _ := errors.AsType[*record.Error](run(b, false, Answered))
		if failure == nil || failure.RetryAfter != 40*time.Second ||
			!strings.HasPrefix(failure.Error(), "CircuitOpenException: 503: ServiceUnavailable: circuit open for http://erp.test:80 (") {
			t.Fatalf("got %#v", failure)
		}
		if got := b.Status(); got != "Circuit open - next try in 40s" {
			t.Error(got)
		}
		time.Sleep(failure.RetryAfter)
		if err := run(b, false, Answered); err != nil || b.Status() != "" {
			t.Fatal(err, b.Status())
		}
	})
}

func TestAnswersRepeatsAndCancellationsDoNotOpenIt(t *testing.T) {
	b := new(Set).Hold("d", settings)
	_ = run(b, false, Failed, Failed, Answered, Failed, Failed, Unknown)
	_ = run(b, true, Failed, Failed, Failed)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_ = b.Do(cancelled, false, func() Outcome { return Failed })
	if err := run(b, false, Failed); err != nil {
		t.Fatal(err)
	}
	if run(b, false, Answered) == nil {
		t.Fatal("the third failure in a row did not open it")
	}
}

func TestCallersWaitForTheOneProbe(t *testing.T) {
	for probe, want := range map[Outcome]struct{ calls, refused int64 }{Answered: {8, 0}, Failed: {1, 7}, Unknown: {8, 0}} {
		synctest.Test(t, func(t *testing.T) {
			b := opened()
			time.Sleep(time.Minute)
			var calls, refused atomic.Int64
			release := make(chan struct{})
			for range 8 {
				go func() {
					// Even a record's repeated failure counts when it is the probe.
					if b.Do(t.Context(), true, func() Outcome { calls.Add(1); <-release; return probe }) != nil {
						refused.Add(1)
					}
				}()
			}
			synctest.Wait()
			if calls.Load() != 1 || refused.Load() != 0 {
				t.Errorf("while half open: %d calls, %d refused", calls.Load(), refused.Load())
			}
			close(release)
			synctest.Wait()
			if calls.Load() != want.calls || refused.Load() != want.refused {
				t.Errorf("after outcome %d: %d calls, %d refused", probe, calls.Load(), refused.Load())
			}
		})
	}
}

func TestTheSetSharesHeldBreakersAndForgetsTheLongestUnused(t *testing.T) {
	var s Set
	held := s.Hold("held", settings)
	var last *Breaker
	for i := range 3 * maxUnused {
		last = s.Hold(strconv.Itoa(i), settings)
		s.Release(last)
	}
	if len(s.members) != maxUnused+1 {
		t.Errorf("%d breakers are kept", len(s.members))
	}
	if s.Hold("held", settings) != held || s.Hold(last.key.destination, settings) != last {
		t.Error("a breaker in use was forgotten")
	}
	if s.Hold("held", Settings{Failures: 4, OpenFor: time.Minute}) == held || s.Hold("held", Settings{}) != nil {
		t.Error("other settings share the breaker")
	}
}
