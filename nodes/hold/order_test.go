package hold_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/nodes/hold"
	"pinflow/nodes/nodetest"
	"pinflow/runtime"
	"pinflow/runtime/store"
	"pinflow/runtime/store/bolt"
)

// ordered takes payloads such as [key,number].
func ordered(workers int, retry string) string {
	return nodetest.Doc(fmt.Sprintf(`in:source send:sink end:sink queue:queue{"OrderKey":"payload[0]","Workers":%d} retry:retry%s`, workers, retry),
		"in>queue queue>retry retry>send retry.MaxRetries>end")
}

func failingOn(payload string) func(record.Record) error {
	return func(r record.Record) error {
		if string(r.Payload) == payload {
			return down(r)
		}
		return nil
	}
}

func TestAKeyWaitsForItsRetriesAndOthersGoOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := nodetest.Start(t, ordered(1, `{"MaxRetries":1}`))
		f.Fail("send", failingOn(`[7,1]`))
		for _, payload := range []string{`[7,1]`, `["7",2]`, `[8,1]`, `[]`} {
			send(t, f, payload)
		}
		time.Sleep(time.Second)
		status, _ := f.Runtime.Flows.Status(t.Context(), f.ID)
		equal(t, "details", fmt.Sprint(status.Nodes["queue"].Details), "[{Waiting for their key 1 false}]")
		f.Settle()
		equal(t, "calls", payloadsAt(f, "send"), `[7,1] [8,1] [] [7,1] ["7",2]`)
	})
}

func TestAnOrderEndsAtAnotherHolderAndNeedsAKey(t *testing.T) {
	for nodes, payload := range map[string]string{"next:queue": "[7]", `next:delay{"Seconds":60}`: "[7]", `next:retry`: `[""]`} {
		synctest.Test(t, func(t *testing.T) {
			f := nodetest.Start(t, nodetest.Doc(`in:source queue:queue{"OrderKey":"payload[0]"} `+nodes, "in>queue queue>next"), hold.Delay())
			send(t, f, payload)
			send(t, f, payload)
			f.Settle()
			equal(t, nodes, f.Counts("next").Waiting, 2)
		})
	}
}

// mortal is a store that commits nothing once its process is as good as dead.
type mortal struct {
	store.Store
	dead atomic.Bool
}

func (m *mortal) Commit(ctx context.Context, units []*engine.Unit) (map[engine.NodeKey]int64, error) {
	if m.dead.Load() {
		return nil, errors.New("killed")
	}
	return m.Store.Commit(ctx, units)
}

// crashable moves a flow to a store of its own. A crash loses what the last moments' hops did.
func crashable(t *testing.T, f *nodetest.Flow) (crash func()) {
	f.Close()
	dir, current := t.TempDir(), new(mortal)
	open := func() {
		opened, err := bolt.Open(dir)
		equal(t, "open", err, nil)
		current = &mortal{Store: opened}
		f.Options.Store = current
		f.Runtime, err = runtime.Start(t.Context(), f.Options)
		equal(t, "start", err, nil)
	}
	open()
	return func() {
		current.dead.Store(true)
		time.Sleep(100 * time.Millisecond)
		_ = f.Runtime.Close(t.Context()) // it says that results were lost
		equal(t, "close", current.Close(), nil)
		open()
	}
}

// referee is a target that fails at random, and objects to a call that overlaps another of its key or follows a later one's.
type referee struct {
	t      *testing.T
	mu     sync.Mutex
	random *rand.Rand
	busy   map[int]bool
	latest map[int]int
	// succeeded counts by payload.
	succeeded map[string]int
}

func (j *referee) call(r record.Record) error {
	var key, number int
	_, err := fmt.Sscanf(string(r.Payload), "[%d,%d]", &key, &number)
	j.mu.Lock()
	if err != nil || j.busy[key] || number < j.latest[key] {
		j.t.Errorf("%s is called after number %d, with the key busy: %t", r.Payload, j.latest[key], j.busy[key])
	}
	j.busy[key], j.latest[key] = true, number
	takes, fails := time.Duration(j.random.IntN(80))*time.Millisecond, j.random.IntN(3) == 0
	j.mu.Unlock()
	time.Sleep(takes)
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.busy[key] = false; fails {
		return down(r)
	}
	j.succeeded[string(r.Payload)]++
	return nil
}

func TestAKeysRecordsNeverSucceedOutOfOrder(t *testing.T) {
	repeats := 0
	for seed := range uint64(4) {
		synctest.Test(t, func(t *testing.T) {
			t.Log("seed", seed)
			random, f := rand.New(rand.NewPCG(seed, 1)), nodetest.New(t)
			crash := crashable(t, f)
			deploy := func() {
				retry := fmt.Sprintf(`{"MaxRetries":%d,"DeltaMilliseconds":%d}`, random.IntN(4), 500+random.IntN(500))
				equal(t, "deploy", f.Deploy(ordered(1+random.IntN(8), retry)), nil)
			}
			deploy()
			j := &referee{t: t, random: rand.New(rand.NewPCG(seed, 2)), busy: map[int]bool{}, latest: map[int]int{}, succeeded: map[string]int{}}
			f.Fail("send", j.call)
			var sent []string
			for number := range 80 {
				sent = append(sent, fmt.Sprintf("[%d,%d]", random.IntN(5), number))
				send(t, f, sent[number])
				switch random.IntN(15) {
				case 0:
					crash()
				case 1:
					deploy()
				case 2, 3, 4:
					time.Sleep(time.Duration(random.IntN(700)) * time.Millisecond)
				}
			}
			f.Settle()
			for _, payload := range sent {
				gaveUp := slices.ContainsFunc(f.Got("end"), func(r record.Record) bool { return string(r.Payload) == payload })
				equal(t, payload+" has ended", j.succeeded[payload] > 0 || gaveUp, true)
				repeats += max(j.succeeded[payload]-1, 0)
			}
			equal(t, "the queue", f.Counts("queue"), engine.Counts{Entered: 80, Succeeded: 80})
		})
	}
	equal(t, "some crash made a record run again", repeats > 0, true)
}

// BenchmarkOtherKeysBesideAStuckOne takes turns between two stores, of which one has 100,000 records behind a key that fails.
func BenchmarkOtherKeysBesideAStuckOne(b *testing.B) {
	const stuck, behind, keys, batch = "[-1]", 100_000, 200, 10_000
	feed := func(f *nodetest.Flow, payload []byte) {
		if err := f.Inlet("in").Feed(b.Context(), record.Record{ID: record.NewID(time.Now()), Payload: payload, JSON: true}); err != nil {
			b.Fatal(err)
		}
	}
	var flows [2]*nodetest.Flow
	var delivered sync.WaitGroup
	for i := range flows {
		flows[i] = nodetest.Start(b, ordered(16, `{"MaxRetries":1024,"DeltaMilliseconds":500}`))
		flows[i].Fail("send", func(r record.Record) error {
			if string(r.Payload) == stuck {
				return down(r)
			}
			delivered.Done()
			return nil
		})
	}
	for range behind + 1 {
		feed(flows[1], []byte(stuck))
	}
	var took [2]time.Duration
	for b.Loop() {
		for i, f := range flows {
			began := time.Now()
			delivered.Add(batch)
			for n := range batch {
				feed(f, fmt.Appendf(nil, "[%d]", n%keys))
			}
			delivered.Wait()
			took[i] += time.Since(began)
		}
	}
	if waiting := flows[1].Counts("queue").Waiting; waiting < behind {
		b.Fatalf("only %d records wait behind the key", waiting)
	}
	b.ReportMetric(float64(b.N*batch)/took[0].Seconds(), "alone/s")
	b.ReportMetric(float64(b.N*batch)/took[1].Seconds(), "beside/s")
	b.ReportMetric(100*took[0].Seconds()/took[1].Seconds(), "%kept")
}
