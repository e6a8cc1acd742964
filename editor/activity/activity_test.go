package activity_test

import (
	"context"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"pinflow/editor/activity"
	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime/deploy"
	"pinflow/runtime/store"
)

// orders stands in for a deployer with one flow: in → queue → send.
type orders struct {
	mu        sync.Mutex
	status    deploy.Status
	lastError *record.Error
}

func (*orders) Deployed() []string { return []string{"orders"} }

func (o *orders) Status(context.Context, string) (deploy.Status, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	status := o.status
	status.Nodes = maps.Clone(status.Nodes)
	return status, nil
}

func (o *orders) Traits(_, node string) flows.Traits {
	o.mu.Lock()
	defer o.mu.Unlock()
	built := o.status.State == deploy.Running || o.status.State == deploy.Paused
	return flows.Traits{Source: built && node == "in", Holder: built && node == "queue"}
}

func (o *orders) Waiting(context.Context, string, string, store.Paging) (store.Page[store.WaitingEntry], error) {
	return store.Page[store.WaitingEntry]{Items: []store.WaitingEntry{{LastError: o.lastError}}}, nil
}

func (o *orders) become(state deploy.State) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.status.State = state
}

// count adds to the queue's counters, and to those of the nodes around it.
func (o *orders) count(more engine.Counts) {
	o.mu.Lock()
	defer o.mu.Unlock()
	in, queue, send := o.status.Nodes["in"], o.status.Nodes["queue"], o.status.Nodes["send"]
	in.Entered += more.Entered
	queue.Succeeded += more.Succeeded
	queue.Failed += more.Failed
	queue.GaveUp += more.GaveUp
	queue.Waiting += more.Entered - more.Succeeded - more.GaveUp
	send.Failed += more.Failed
	o.status.Nodes = map[string]deploy.NodeStatus{"in": in, "queue": queue, "send": send}
}

// watch samples a flow that had counted `before` when the process started.
func watch(t *testing.T, before engine.Counts) (*orders, func() activity.Report) {
	flow := &orders{status: deploy.Status{State: deploy.Running}}
	flow.count(before)
	sampler := activity.Start(flow, zerolog.Nop())
	t.Cleanup(sampler.Close)
	synctest.Wait()
	return flow, func() activity.Report {
		synctest.Wait()
		report, err := sampler.Report(t.Context(), "orders")
		if err != nil {
			t.Fatal(err)
		}
		return report
	}
}

func sum(values []int64) (total int64) {
	for _, value := range values {
		total += value
	}
	return total
}

func TestHealthFollowsWhatTheFlowDid(t *testing.T) {
	type counts = engine.Counts
	for _, c := range []struct {
		before, eachSecond counts
		busy, quiet        int
		lastError          *record.Error
		health             activity.Health
		reason             string
	}{
		{before: counts{Entered: 9, Failed: 9, GaveUp: 9}, health: activity.Idle, reason: "No records since it started"},
		{quiet: 1000, health: activity.Idle, reason: "No records in the last 15 minutes"},
		{eachSecond: counts{Entered: 1, Succeeded: 1}, busy: 1, quiet: 90, health: activity.Idle, reason: "No records in the last minute"},
		{eachSecond: counts{Entered: 501, Succeeded: 501}, busy: 2, health: activity.Healthy, reason: "1,002 records in the last minute, none failed"},
		{eachSecond: counts{Entered: 1, Succeeded: 1, Failed: 1}, busy: 1, health: activity.Healthy, reason: "Recovered"},
		{before: counts{Entered: 500}, eachSecond: counts{Succeeded: 1}, busy: 90, health: activity.Healthy, reason: "Working off"},
		{eachSecond: counts{Entered: 3, Succeeded: 1}, busy: 90, health: activity.Backlog, reason: "Grew by"},
		{before: counts{Entered: 5}, quiet: 90, health: activity.Backlog, reason: "5 records waiting, and none left"},
		{before: counts{Entered: 2, Failed: 2}, quiet: 7200, lastError: &record.Error{Type: "Down", Message: "503\nmore"}, health: activity.Retrying, reason: "2 records in queue: Down: 503"},
		{eachSecond: counts{Entered: 1, Failed: 3, GaveUp: 1}, busy: 1, health: activity.Failing, reason: "1 record failed for good"},
		{eachSecond: counts{Entered: 1, Failed: 3, GaveUp: 1}, busy: 1, quiet: 7200, health: activity.Failing, reason: "The last record failed"},
	} {
		t.Run(c.reason, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				flow, report := watch(t, c.before)
				flow.lastError = c.lastError
				for range c.busy {
					flow.count(c.eachSecond)
					time.Sleep(time.Second)
				}
				time.Sleep(time.Duration(c.quiet) * time.Second)
				if got := report(); got.Health != c.health || !strings.HasPrefix(got.Reason, c.reason) || strings.Contains(got.Reason, "\n") {
					t.Fatalf("%s: %q, want %s", got.Health, got.Reason, c.health)
				}
			})
		})
	}
}

func TestOldFailuresDoNotLookNewAfterAStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		flow, report := watch(t, engine.Counts{Entered: 9, Failed: 9, GaveUp: 9})
		for state, want := range map[deploy.State]activity.Health{deploy.Stopped: activity.Off, deploy.Failed: activity.Failed} {
			flow.become(state)
			if got := report().Health; got != want {
				t.Fatalf("%s is %s, want %s", state, got, want)
			}
			flow.become(deploy.Running)
			if got := report(); got.Health != activity.Idle || sum(got.Failures) != 0 {
				t.Fatalf("after %s: %+v", state, got.Activity)
			}
		}
	})
}

func TestTheRateIsThatOfTheLastMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		flow, report := watch(t, engine.Counts{})
		flow.count(engine.Counts{Entered: 1, Succeeded: 1})
		if got := report().Rate; got != 1.0/60 {
			t.Fatalf("rate %v, want one a minute", got)
		}
		for _, rate := range []int64{1000, 50} {
			for range 95 {
				time.Sleep(time.Second / 2)
				flow.count(engine.Counts{Entered: rate, Succeeded: rate})
				time.Sleep(time.Second / 2)
			}
			if got := report().Rate; got != float64(rate) {
				t.Fatalf("rate %v, want %d", got, rate)
			}
		}
	})
}

func TestTheSparklineCountsEachRecordOnceAndThenForgetsIt(t *testing.T) {
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			flow, report := watch(t, engine.Counts{Entered: 7, Succeeded: 7, Failed: 7})
			time.Sleep(time.Duration(random.IntN(3600)) * time.Second)
			var received, failed int64
			for end := time.Now().Add(13 * time.Minute); time.Now().Before(end); {
				more := engine.Counts{Entered: random.Int64N(100), Failed: random.Int64N(5)}
				flow.count(more)
				received, failed = received+more.Entered, failed+more.Failed
				time.Sleep(time.Duration(random.IntN(40_000)) * time.Millisecond)
				if got := report(); sum(got.Received) != received || sum(got.Failures) != failed || got.Waiting != received {
					t.Fatalf("seed %d: %+v, want %d and %d", seed, got.Activity, received, failed)
				}
			}
			time.Sleep(16 * time.Minute)
			if got := report(); sum(got.Received)+sum(got.Failures) != 0 || got.Waiting != received {
				t.Fatalf("seed %d: %+v", seed, got.Activity)
			}
		})
	}
}
