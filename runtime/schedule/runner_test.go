package schedule_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pinflow/engine"
	"pinflow/nodes/nodetest"
	"pinflow/runtime"
	"pinflow/runtime/deploy"
	"pinflow/runtime/schedule"
	"pinflow/runtime/store"
)

func TestEachDueTimeRunsOnceThroughDeploysAndRestarts(t *testing.T) {
	scenario(t, hourly+"out:sink", "when>out", func(r *rig) {
		r.pass(time.Hour)
		r.must(r.Deploy(nodetest.Doc(hourly+"out:sink other:sink", "when>out")))
		r.Restart()
		r.pass(time.Hour)
		r.equal("history", r.history(), "Data:1 Data:1")
		r.equal("records", len(r.Got("out")), 2)
		r.equal("the second trigger is for 02:00", strings.Contains(string(r.Got("out")[1].Payload), `"dueAt":"2000-01-01T02:00:00Z"`), true)
		r.equal("health", r.overview().Health, schedule.Normal)
		r.equal("next", r.overview().NextRuns[0].Format(time.TimeOnly), "03:00:00")
	})
}

func TestMissedTimesAreShownAndNotMadeUpFor(t *testing.T) {
	scenario(t, hourly+"out:sink", "when>out", func(r *rig) {
		r.Close()
		r.pass(3*time.Hour + time.Minute)
		r.Open()
		r.pass(time.Second)
		r.equal("after the downtime", r.history(), "Missed:3")

		r.must(r.Runtime.Flows.Pause(r.t.Context(), r.ID))
		r.pass(2 * time.Hour)
		r.equal("health", r.overview().Health, schedule.Paused)
		_, _, err := r.Runtime.RunSchedule(r.t.Context(), r.ID, "when")
		r.equal("a run by hand", err, "the flow is paused")
		r.must(r.Runtime.Flows.Resume(r.t.Context(), r.ID))
		r.pass(time.Hour)
		r.equal("after the pause", r.history(), "Missed:3 Missed:2 Data:1")
		r.equal("reliability", r.overview().Reliability, schedule.Reliability{Succeeded: 1, Of: 1})

		r.pass(30 * time.Minute)
		r.must(r.Deploy(nodetest.Doc(`when:schedule{"Cron":"10 * * * *"} out:sink`, "when>out")))
		r.pass(time.Minute)
		r.equal("new times have no past", len(r.attempts()), 3)
	})
}

func TestRunsNeverOverlap(t *testing.T) {
	scenario(t, hourly+"out:sink", "when>out", func(r *rig) {
		r.slow(150 * time.Minute)
		r.equal("the first follows another", r.runNow(), false)
		r.equal("the second follows another", r.runNow(), true)
		r.runNow()
		r.pass(2 * time.Hour)
		r.equal("health", r.overview().Health, schedule.Blocked)
		r.equal("history", r.history(), "Running:0 Missed:2")
		r.slow(0)
		r.pass(40 * time.Minute)
		r.equal("history", r.history(), "Data:1 Missed:2 Data:1")
	})
}

func TestAPausedScheduleStillRunsByHand(t *testing.T) {
	scenario(t, hourly+"out:sink", "when>out", func(r *rig) {
		r.must(r.Runtime.Flows.SetNodePaused(r.t.Context(), r.ID, "when", true))
		r.runNow()
		r.equal("history", r.history(), "Data:1")
	})
}

func TestAFailedReceiveMakesNoDeadLetterAndPausesNothing(t *testing.T) {
	scenario(t, hourly, "", func(r *rig) {
		flow := nodetest.Doc(`when:schedule{"EverySeconds":60} `+"in:rows out:sink done:sink", "when>in in>out when.Done>done")
		r.must(r.Deploy(strings.Replace(flow, `"nodes"`, `"autoPauseAfter":1,"nodes"`, 1)))
		r.offer(2, errors.New("the line went dead"))
		r.pass(2 * time.Minute)
		r.equal("history", r.history(), "Failure:2 Failure:0")
		r.equal("summaries", r.summaries(), []string{"2+0=2 FlowException: the line went dead", "0+0=0 FlowException: the line went dead"})
		r.equal("failures", r.overview().ConsecutiveFailures, 2)
		r.equal("last error", r.overview().LastError, "FlowException: the line went dead")
		r.equal("dead letters", len(r.DeadLetters()), 0)
		status, _ := r.Runtime.Flows.Status(r.t.Context(), r.ID)
		r.equal("state", status.State, deploy.Running)

		r.offer(0, nil)
		r.pass(19 * time.Minute)
		o := r.overview()
		r.equal("after successes", []any{o.ConsecutiveFailures, o.LastError, o.LastRun.Result, o.Reliability}, []any{0, "", "Nothing", "{19 20}"})
	})
}

func TestAnyOtherFailureOfTheTriggerIsADeadLetter(t *testing.T) {
	scenario(t, hourly+"out:sink done:sink", "when>out when.Done>done", func(r *rig) {
		r.refuse("out", 0)
		r.runNow()
		r.equal("summaries", r.summaries(), []string{"0+1=1 Refused: row 0"})
		r.equal("dead letters", len(r.DeadLetters()), 1)
	})
}

func TestALongRunGoesOnAfterADeployAndARestart(t *testing.T) {
	nodes, wires := hourly+"in:rows out:sink done:sink", "when>in in>out when.Done>done"
	scenario(t, nodes, wires, func(r *rig) {
		r.offer(10, nil)
		r.slow(10 * time.Second)
		r.runNow()
		r.pass(20 * time.Second)
		r.must(r.Deploy(nodetest.Doc(nodes+" other:sink", wires)))
		r.pass(32 * time.Second)
		r.Restart()
		r.pass(2 * time.Minute)
		r.equal("history", r.history(), "Data:10")
		r.equal("summaries", r.summaries(), []string{"10+0=10"})
		r.equal("delivered", r.Counts("out").Succeeded, 10)
	})
}

func TestAttemptsExpireAndTheLastRunStays(t *testing.T) {
	scenario(t, `when:schedule{"Cron":"0 0 30 2 *"}`, "", func(r *rig) {
		r.Options.Schedules.Retention = 10 * time.Minute
		r.Restart()
		r.runNow()
		r.pass(9 * time.Minute)
		r.equal("before", r.history(), "Data:1")
		r.pass(3 * time.Minute)
		r.equal("after", r.history(), "")
		r.equal("overview", []any{r.overview().LastRun.Result, r.overview().Health}, []any{schedule.Data, schedule.Complete})
	})
}

// sharedStore is one process's connection to a store that several use.
type sharedStore struct {
	store.Store
	cut, leads atomic.Bool
}

func (s *sharedStore) Leads() bool { return s.leads.Load() }

func (s *sharedStore) Commit(ctx context.Context, units []*engine.Unit) (map[engine.NodeKey]int64, error) {
	if s.cut.Load() {
		return nil, errors.New("no connection")
	}
	return s.Store.Commit(ctx, units)
}

// join starts one more runtime on the rig's store, and makes it the one that the rig asks.
func (r *rig) join(leads bool) *sharedStore {
	options, connection := r.Options, &sharedStore{Store: r.Options.Store}
	options.Store = connection
	connection.leads.Store(leads)
	started, err := runtime.Start(r.t.Context(), options)
	r.must(err)
	r.t.Cleanup(func() { r.must(started.Close(context.Background())) })
	r.Runtime = started
	return connection
}

func TestProcessesThatShareAStoreTakeTurnsByLease(t *testing.T) {
	scenario(t, hourly+"out:sink done:sink", "when>out when.Done>done", func(r *rig) {
		r.must(r.Runtime.Close(r.t.Context()))
		first := r.join(true)
		r.slow(10 * time.Minute)
		r.runNow()
		second := r.join(false)
		r.pass(2 * time.Minute)
		r.equal("while the lease is renewed", r.history(), "Running:0")

		r.slow(0)
		// The first does not learn that its term has ended, as if it had frozen.
		first.cut.Store(true)
		first.leads.Store(false)
		second.leads.Store(true)
		r.must(r.Runtime.Flows.Follow(r.t.Context(), store.News{}))
		r.pass(time.Second)
		r.equal("once it has run out", r.history(), "Interrupted:0 Data:1")
		r.equal("one run", r.attempts()[0].RunID, r.attempts()[1].RunID)

		first.cut.Store(false)
		r.pass(3 * time.Hour)
		r.equal("with both at work", r.history(), "Interrupted:0 Data:1 Data:1 Data:1 Data:1")
		r.equal("triggers and summaries", []int{len(r.Got("out")), len(r.Got("done"))}, []int{5, 4})
	})
}
