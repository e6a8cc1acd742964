package deploy_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/nodes/logic"
	"pinflow/nodes/nodetest"
	"pinflow/runtime"
	"pinflow/runtime/deploy"
	"pinflow/runtime/store"
)

var mainJob = nodetest.Doc("in:source queue:queue retry:retry send:sink", "in>queue queue>retry retry>send")

func down(record.Record) error { return record.Failed(record.TypeHTTPRequest, "down") }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func send(t *testing.T, f *nodetest.Flow, count int) {
	t.Helper()
	for i := range count {
		_, err := f.Call("in", fmt.Sprint(i))
		must(t, err)
	}
}

func refused(t *testing.T, f *nodetest.Flow, reason string) {
	t.Helper()
	_, err := f.Call("in", "{}")
	if refusal, ok := errors.AsType[*engine.Refusal](err); !ok || !strings.Contains(refusal.Reason, reason) {
		t.Errorf("got %v, want a refusal with %q", err, reason)
	}
}

func state(t *testing.T, f *nodetest.Flow) deploy.State {
	t.Helper()
	status, err := f.Runtime.Flows.Status(t.Context(), f.ID)
	must(t, err)
	return status.State
}

func hang(h *engine.Hop, _ record.Record) error {
	<-h.Context().Done()
	return h.Context().Err()
}

func TestAPausedFlowTakesRecordsAndStaysPausedUntilResumed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := nodetest.Start(t, mainJob)
		must(t, f.Runtime.Flows.Pause(t.Context(), f.ID))
		send(t, f, 3)
		must(t, f.Deploy(mainJob))
		f.Restart()
		time.Sleep(time.Hour)
		equal(t, "state", state(t, f), deploy.Paused)
		equal(t, "calls while paused", len(f.Got("send")), 0)
		must(t, f.Runtime.Flows.Resume(t.Context(), f.ID))
		f.Settle()
		equal(t, "calls", len(f.Got("send")), 3)
	})
}

func TestAPausedRetryHoldsRecordsWithoutAnAttempt(t *testing.T) {
	f := nodetest.Start(t, mainJob)
	must(t, f.Runtime.Flows.SetNodePaused(t.Context(), f.ID, "retry", true))
	send(t, f, 2)
	f.Settle()
	equal(t, "paused", f.Counts("retry"), engine.Counts{Entered: 2, Waiting: 2})
	must(t, f.Runtime.Flows.SetNodePaused(t.Context(), f.ID, "retry", false))
	f.Settle()
	equal(t, "resumed", f.Counts("retry"), engine.Counts{Entered: 2, Succeeded: 2})
	equal(t, "pausing a plain node", f.Runtime.Flows.SetNodePaused(t.Context(), f.ID, "send", true), deploy.ErrWrongNode)
}

func TestCallersAreRefusedWhileNothingCanTakeTheirRecords(t *testing.T) {
	f := nodetest.Start(t, nodetest.Doc("in:source send:sink", "in>send"))
	must(t, f.Runtime.Flows.Pause(t.Context(), f.ID))
	refused(t, f, "paused")
	must(t, f.Runtime.Flows.Stop(t.Context(), f.ID))
	f.Restart()
	refused(t, f, "stopped")
	must(t, f.Runtime.Flows.Resume(t.Context(), f.ID))
	send(t, f, 1)
}

func TestAFullHolderHoldsBackAllThatLeadsToIt(t *testing.T) {
	f := nodetest.Start(t, nodetest.Doc(`in:source first:queue{"MaxSize":3,"Workers":1} second:queue{"MaxSize":2}`, "in>first first>second"))
	for range 5 {
		send(t, f, 1)
		f.Settle()
	}
	refused(t, f, "too many")
	equal(t, "first", f.Counts("first"), engine.Counts{Entered: 5, Succeeded: 2, Waiting: 3})
	purged, err := f.Runtime.Flows.Purge(t.Context(), f.ID, "second")
	must(t, err)
	f.Settle()
	equal(t, "purged", purged, 2)
	equal(t, "second", f.Counts("second"), engine.Counts{Entered: 4, Waiting: 2, Purged: 2})
	send(t, f, 1)
}

func TestPurgeTakesRecordsInMemoryToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := nodetest.Start(t, nodetest.Doc(`in:source queue:queue{"Workers":1} send:sink`, "in>queue queue>send"))
		f.Fail("send", func(record.Record) error { time.Sleep(time.Second); return nil })
		send(t, f, 10)
		time.Sleep(1500 * time.Millisecond)
		_, err := f.Runtime.Flows.Purge(t.Context(), f.ID, "queue")
		must(t, err)
		time.Sleep(time.Minute)
		equal(t, "calls", len(f.Got("send")), 2)
		equal(t, "queue", f.Counts("queue"), engine.Counts{Entered: 10, Succeeded: 1, Purged: 9})
	})
}

func TestAStopOrDeploySpendsNoAttempt(t *testing.T) {
	for name, interrupt := range map[string]func(*nodetest.Flow) error{
		"deploy":  func(f *nodetest.Flow) error { return f.Deploy(mainJob) },
		"restart": func(f *nodetest.Flow) error { f.Restart(); return nil },
		"stop": func(f *nodetest.Flow) error {
			return errors.Join(f.Runtime.Flows.Stop(context.Background(), f.ID), f.Runtime.Flows.Resume(context.Background(), f.ID))
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := nodetest.Start(t, mainJob)
				f.Script("send", hang)
				send(t, f, 1)
				synctest.Wait()
				f.Fail("send", nil)
				must(t, interrupt(f))
				f.Settle()
				equal(t, "calls", len(f.Got("send")), 2)
				equal(t, "retry", f.Counts("retry"), engine.Counts{Entered: 1, Succeeded: 1})
				equal(t, "send", f.Counts("send"), engine.Counts{Entered: 1, Succeeded: 1})
			})
		})
	}
}

func TestADeployLetsASlowCallerFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		direct := nodetest.Doc("in:source send:sink", "in>send")
		f := nodetest.Start(t, direct)
		f.Script("send", func(h *engine.Hop, _ record.Record) error { time.Sleep(time.Minute); return h.Context().Err() })
		var caller sync.WaitGroup
		caller.Go(func() { send(t, f, 1) })
		synctest.Wait()
		must(t, f.Deploy(direct))
		caller.Wait()
	})
}

func TestRemovingAHolderWithRecordsNeedsADisposal(t *testing.T) {
	for disposal, deadLetters := range map[store.Disposal]int{store.ToDeadLetter: 3, store.Purge: 0} {
		synctest.Test(t, func(t *testing.T) {
			f := nodetest.Start(t, mainJob)
			f.Fail("send", down)
			send(t, f, 3)
			time.Sleep(time.Second)
			retyped := strings.Replace(mainJob, `"type":"retry"`, `"type":"queue"`, 1)
			waiting, ok := errors.AsType[*store.RecordsWaitingError](f.Deploy(retyped))
			if !ok || waiting.Counts["retry"] != 3 {
				t.Fatalf("got %v, want a refusal with 3 in retry", waiting)
			}
			time.Sleep(3 * time.Second)
			equal(t, "calls, as the old revision runs on", len(f.Got("send")), 6)
			must(t, f.DeployWith(retyped, disposal))
			time.Sleep(time.Hour)
			equal(t, "calls", len(f.Got("send")), 6)
			equal(t, "dead letters", len(f.DeadLetters()), deadLetters)
			equal(t, "the new node", f.Counts("retry"), engine.Counts{})
		})
	}
}

func TestALateWriteToARemovedHolderIsADeadLetter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := nodetest.Start(t, nodetest.Doc("in:source slow:sink queue:queue", "in>slow slow>queue"))
		f.Fail("slow", func(record.Record) error { time.Sleep(time.Second); return nil })
		var caller sync.WaitGroup
		caller.Go(func() { send(t, f, 1) })
		synctest.Wait()
		must(t, f.Deploy(nodetest.Doc("in:source slow:sink", "in>slow")))
		caller.Wait()
		equal(t, "dead letters", len(f.DeadLetters()), 1)
	})
}

func TestACallersFailureKeepsNothingButTheExchange(t *testing.T) {
	f := nodetest.Start(t, nodetest.Doc("in:source queue:queue send:sink", "in>queue in>send"))
	f.Fail("send", down)
	_, err := f.Call("in", "{}")
	equal(t, "failed node", record.AsError(err).Node, "send")
	equal(t, "queue", f.Counts("queue"), engine.Counts{})
	equal(t, "exchanges", len(f.Exchanges(store.Query{})), 1)
	equal(t, "dead letters", len(f.DeadLetters()), 0)
}

func TestRepeatsOfAKeyRunOnceEvenAtTheSameMoment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := nodetest.Start(t, nodetest.Doc("in:source send:sink", "in>send"))
		f.Fail("send", func(record.Record) error { time.Sleep(time.Second); return nil })
		call := func() record.ID {
			answer, err := f.Inlet("in").Call(record.Record{ID: record.NewID(time.Now())}, engine.Once{Key: "k", For: time.Hour})
			equal(t, "error", err, nil)
			return answer.ID
		}
		ids := make([]record.ID, 8)
		var callers sync.WaitGroup
		for i := range ids {
			callers.Go(func() { ids[i] = call() })
		}
		callers.Wait()
		f.Restart()
		for _, id := range append(ids, call()) {
			equal(t, "id", id, f.Got("send")[0].ID)
		}
		time.Sleep(time.Hour)
		call()
		equal(t, "calls", len(f.Got("send")), 2)
	})
}

func TestAHopThatStagesTooMuchIsUnrecoverable(t *testing.T) {
	f := nodetest.Start(t, nodetest.Doc(`in:source retry:retry split:split{"Items":"payload"} queue:queue`, "in>retry retry>split split>queue"), logic.Split())
	_, err := f.Call("in", "["+strings.Repeat("1,", engine.MaxWrites)+"1]")
	if err == nil || record.AsError(err).Kind != record.KindUnrecoverable {
		t.Fatalf("got %v, want an unrecoverable error", err)
	}
	equal(t, "queue", f.Counts("queue"), engine.Counts{})
}

// failingStore fails its commits on demand, as a full disk does.
type failingStore struct {
	store.Store
	failing atomic.Bool
	commits atomic.Int64
}

func (s *failingStore) Commit(ctx context.Context, units []*engine.Unit) (map[engine.NodeKey]int64, error) {
	if s.failing.Load() {
		return nil, errors.New("no space left on device")
	}
	s.commits.Add(1)
	return s.Store.Commit(ctx, units)
}

func onFailingStore(t *testing.T, flow string) (*nodetest.Flow, *failingStore) {
	f := nodetest.New(t)
	must(t, f.Runtime.Close(t.Context()))
	failing, options := &failingStore{Store: f.Options.Store}, f.Options
	options.Store = failing
	var err error
	f.Runtime, err = runtime.Start(t.Context(), options)
	must(t, err)
	must(t, f.Deploy(flow))
	failing.commits.Store(0)
	return f, failing
}

func TestWhileCommitsFailWorkersStopAndNothingIsDeliveredTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, disk := onFailingStore(t, nodetest.Doc(`in:source queue:queue{"Workers":1} send:sink`, "in>queue queue>send"))
		f.Fail("send", func(record.Record) error { time.Sleep(time.Second); return nil })
		send(t, f, 10)
		disk.failing.Store(true)
		refused(t, f, "cannot be stored")
		time.Sleep(time.Minute)
		equal(t, "calls while commits fail", len(f.Got("send")), 2)
		equal(t, "ready", f.Runtime.Flows.Ready() == nil, false)
		disk.failing.Store(false)
		time.Sleep(time.Minute)
		equal(t, "calls", len(f.Got("send")), 10)
		equal(t, "queue", f.Counts("queue"), engine.Counts{Entered: 10, Succeeded: 10})
		equal(t, "ready", f.Runtime.Flows.Ready(), nil)
	})
}

func TestAHopThatStagesNothingCommitsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, disk := onFailingStore(t, nodetest.Doc("in:source send:sink", "in>send"))
		send(t, f, 5)
		time.Sleep(time.Hour)
		equal(t, "commits", disk.commits.Load(), 0)
		f.Restart()
		equal(t, "counters after a clean stop", f.Counts("send"), engine.Counts{Entered: 5, Succeeded: 5})
	})
}

func TestTheDiskLimitEvictsHistoryBeforeItRefuses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := nodetest.New(t)
		f.Options.MaxDiskBytes = 2 << 20
		f.Restart()
		must(t, f.Deploy(nodetest.Doc(`in:source retry:retry{"History":"All"} send:sink`, "in>retry retry>send")))
		large := strings.Repeat("x", 100<<10)
		fill := func() (taken int) {
			for ; taken < 60; taken++ {
				if _, err := f.Call("in", large); err != nil {
					break
				}
				synctest.Wait()
				time.Sleep(time.Millisecond)
			}
			return taken
		}
		equal(t, "records taken while history can go", fill(), 60)
		must(t, f.Runtime.Flows.Pause(t.Context(), f.ID))
		taken := fill()
		refused(t, f, "disk limit")
		equal(t, "history left", len(f.Exchanges(store.Query{})), 0)
		must(t, f.Runtime.Flows.Resume(t.Context(), f.ID))
		time.Sleep(time.Second)
		equal(t, "delivered", len(f.Got("send")), 60+taken)
		send(t, f, 1)
	})
}
