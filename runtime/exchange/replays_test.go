package exchange_test

import (
	"errors"
	"testing"
	"time"

	"pinflow/engine/record"
	"pinflow/runtime/exchange"
)

func (r rig) replay(rate float64) record.ID {
	return must(r.Runtime.Replays.Create(r.t.Context(), r.filter("DeadLetter:1:true"), current, rate)).ID
}

func (r rig) progress(replay record.ID) []any {
	now := must(r.Runtime.Replays.Get(r.t.Context(), replay))
	return []any{now.State, int(now.Succeeded), int(now.Failed), int(now.Skipped)}
}

func TestAReplayKeepsToItsRateAndSendsEachOnceAcrossRestarts(t *testing.T) {
	simulate(t, givesUp, func(r rig) {
		r.plant(100)
		r.Fail("send", nil)
		dead := ids(r.DeadLetters())
		replay := r.replay(10)
		time.Sleep(3050 * time.Millisecond)
		r.equal("calls in three seconds", len(r.Got("send")), 31)
		r.retry(dead[99], current)
		r.Restart()
		time.Sleep(time.Minute)
		r.equal("progress", r.progress(replay), []any{exchange.Done, 99, 0, 1})
		sent := map[record.ID]bool{}
		for _, rec := range r.Got("send") {
			sent[rec.ID] = true
		}
		r.equal("calls, records and inbox", []int{len(r.Got("send")), len(sent), len(r.DeadLetters())}, []int{100, 100, 0})
	})
}

func TestAReplayPausesWhileItFailsAndCanBeCancelled(t *testing.T) {
	simulate(t, givesUp, func(r rig) {
		r.plant(100)
		replay := r.replay(2)
		time.Sleep(time.Hour)
		r.Restart()
		time.Sleep(time.Hour)
		r.equal("progress", r.progress(replay), []any{exchange.Paused, 0, exchange.PauseAfter, 0})

		r.Fail("send", nil)
		must(r.Runtime.Replays.SetState(t.Context(), replay, exchange.Running))
		time.Sleep(2200 * time.Millisecond)
		must(r.Runtime.Replays.SetState(t.Context(), replay, exchange.Cancelled))
		time.Sleep(time.Hour)
		r.equal("progress", r.progress(replay), []any{exchange.Cancelled, 5, exchange.PauseAfter, 0})
		r.equal("inbox", len(r.DeadLetters()), 95)
		_, err := r.Runtime.Replays.SetState(t.Context(), replay, exchange.Running)
		r.equal("resuming it", errors.Is(err, exchange.ErrReplayEnded), true)
	})
}

func TestTwoReplaysOfTheSameSendNothingTwice(t *testing.T) {
	simulate(t, givesUp, func(r rig) {
		r.plant(2100)
		r.Fail("send", nil)
		slow, fast := r.replay(1), r.replay(0)
		time.Sleep(time.Minute)
		r.equal("states", []any{r.progress(slow)[0], r.progress(fast)[0]}, []any{exchange.Done, exchange.Done})
		r.equal("calls", len(r.Got("send")), 2100)
	})
}

func TestAReplayLeavesOutWhatIsDiscardedAfterItsStart(t *testing.T) {
	simulate(t, givesUp, func(r rig) {
		r.plant(10)
		r.Fail("send", nil)
		dead := ids(r.DeadLetters())
		must(r.Runtime.Exchanges.Discard(t.Context(), exchange.Selection{IDs: dead[9:]}))
		replay := must(r.Runtime.Replays.Create(t.Context(), exchange.Selection{IDs: dead}, current, 1)).ID
		r.idle()
		must(r.Runtime.Exchanges.Discard(t.Context(), exchange.Selection{IDs: dead[5:9]}))
		time.Sleep(time.Minute)
		r.equal("progress", r.progress(replay), []any{exchange.Done, 6, 0, 4})
		r.equal("calls", len(r.Got("send")), 6)
	})
}

func TestARateTooSlowToTimeIsRefused(t *testing.T) {
	simulate(t, givesUp, func(r rig) {
		r.equal("refused", isInvalid(r.Runtime.Replays.Create(t.Context(), r.filter(), current, 1e-12)), true)
	})
}
