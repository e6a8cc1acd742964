package deploy_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/nodes/logic"
	"pinflow/nodes/nodetest"
)

// tree is a random flow. In a tree, what happens to one record does not depend on timing.
type tree struct {
	id, kind       string
	retries        int
	deadLetter     bool
	output, failed []*tree
}

func randomBranch(random *rand.Rand, depth int, count *int) []*tree {
	branch := make([]*tree, 1+random.IntN(2))
	for i := range branch {
		*count++
		kinds := []string{"sink", "sink", "sink", "dead-letter", "queue", "queue", "retry", "retry", "retry", "try-catch"}
		if depth == 0 {
			kinds = kinds[:4]
		}
		n := &tree{id: fmt.Sprint("n", *count), kind: kinds[random.IntN(len(kinds))], retries: random.IntN(3), deadLetter: random.IntN(2) == 0}
		if depth > 0 && n.kind != "dead-letter" {
			n.output = randomBranch(random, depth-1, count)
		}
		if n.kind == "try-catch" || n.kind == "retry" && random.IntN(2) == 0 {
			n.failed = randomBranch(random, random.IntN(depth), count)
		}
		branch[i] = n
	}
	return branch
}

func (n *tree) each(visit func(*tree)) {
	visit(n)
	for _, child := range append(append([]*tree{}, n.output...), n.failed...) {
		child.each(visit)
	}
}

// document gives a revision of the flow; the settings that it draws change only the timing.
func (n *tree) document(random *rand.Rand) string {
	var nodes, wires []string
	n.each(func(n *tree) {
		config := map[string]string{
			"queue": fmt.Sprintf(`{"Workers":%d}`, 1+random.IntN(4)),
			"retry": fmt.Sprintf(`{"MaxRetries":%d,"DeadLetter":%t,"DeltaMilliseconds":%d}`, n.retries, n.deadLetter, 500+random.IntN(2000)),
		}[n.kind]
		nodes = append(nodes, n.id+":"+n.kind+config)
		for _, child := range n.output {
			wires = append(wires, n.id+">"+child.id)
		}
		for _, child := range n.failed {
			wires = append(wires, n.id+map[string]string{"retry": ".MaxRetries>", "try-catch": ".Catch>"}[n.kind]+child.id)
		}
	})
	return nodetest.Doc(strings.Join(nodes, " "), strings.Join(wires, " "))
}

// calls counts the calls of each sink with each payload, and fails them by a fixed lottery.
type calls map[string]int

func (c calls) next(sink, payload string) *record.Error {
	key := sink + " " + payload
	c[key]++
	switch draw := int(record.IDOf(fmt.Append(nil, key, c[key]))[0]) * 100 / 256; {
	case draw < 2:
		return record.Unrecoverable("fatal")
	case draw < 30:
		return record.Failed(record.TypeFlow, "failed")
	}
	return nil
}

// model is the delivery rules with no store, no time and no concurrency.
type model struct {
	calls  calls
	dead   map[string]int
	counts map[string]engine.Counts
}

// modelHop stages effects, which run if the hop commits.
type modelHop struct {
	*model
	payload, origin string
	staged          []func()
	// caught is set behind a failure pin, and says whether the record is a dead letter already.
	caught      *bool
	caughtOwner string
}

func (m *model) hop(origin, payload string, run func(*modelHop)) {
	h := &modelHop{model: m, payload: payload, origin: origin}
	run(h)
	for _, effect := range h.staged {
		effect()
	}
}

func (h *modelHop) count(n *tree, counts engine.Counts) {
	h.staged = append(h.staged, func() {
		counts.Add(h.counts[n.id])
		h.counts[n.id] = counts
	})
}

func (h *modelHop) deadLetter(owner string) {
	h.staged = append(h.staged, func() { h.dead[owner+" "+h.payload]++ })
}

func (h *modelHop) later(n *tree, run func(*modelHop)) {
	h.staged = append(h.staged, func() { h.hop(n.id, h.payload, run) })
}

func (h *modelHop) send(branch []*tree) *record.Error {
	for _, n := range branch {
		if err := h.handle(n); err != nil {
			return err
		}
	}
	return nil
}

func (h *modelHop) sendOrRollBack(branch []*tree) *record.Error {
	before, wasDead := len(h.staged), h.caught != nil && *h.caught
	err := h.send(branch)
	if err != nil {
		h.staged = h.staged[:before]
		if h.caught != nil {
			*h.caught = wasDead
		}
	}
	return err
}

func (h *modelHop) handle(n *tree) *record.Error {
	switch n.kind {
	case "sink":
		if err := h.calls.next(n.id, h.payload); err != nil {
			return err
		}
		return h.send(n.output)
	case "dead-letter":
		if h.caught == nil {
			h.deadLetter(h.origin)
		} else if !*h.caught {
			*h.caught = true
			h.deadLetter(h.caughtOwner)
		}
	case "try-catch":
		err := h.send(n.output)
		if err == nil || err.Kind == record.KindUnrecoverable {
			return err
		}
		defer func(caught *bool, owner string) { h.caught, h.caughtOwner = caught, owner }(h.caught, h.caughtOwner)
		h.caught, h.caughtOwner = new(false), n.id
		return h.send(n.failed)
	case "queue":
		h.count(n, engine.Counts{Entered: 1})
		h.later(n, func(h *modelHop) { h.dequeue(n) })
	case "retry":
		err := h.sendOrRollBack(n.output)
		if err != nil && err.Kind == record.KindUnrecoverable {
			return err
		}
		h.count(n, engine.Counts{Entered: 1})
		h.attempted(n, 1, err)
	}
	return nil
}

func (h *modelHop) dequeue(n *tree) {
	if h.sendOrRollBack(n.output) == nil {
		h.count(n, engine.Counts{Succeeded: 1})
		return
	}
	h.deadLetter(n.id)
	h.count(n, engine.Counts{Failed: 1, GaveUp: 1})
}

func (h *modelHop) attempted(n *tree, attempts int, err *record.Error) {
	switch {
	case err == nil:
		h.count(n, engine.Counts{Succeeded: 1})
	case attempts <= n.retries && err.Kind != record.KindUnrecoverable:
		h.count(n, engine.Counts{Failed: 1})
		h.later(n, func(h *modelHop) { h.attempted(n, attempts+1, h.sendOrRollBack(n.output)) })
	case n.failed == nil || err.Kind == record.KindUnrecoverable:
		h.count(n, engine.Counts{Failed: 1, GaveUp: 1})
		h.deadLetter(n.id)
	default:
		h.count(n, engine.Counts{Failed: 1, GaveUp: 1})
		h.later(n, func(h *modelHop) {
			h.caught, h.caughtOwner = new(n.deadLetter), n.id
			if failed := h.sendOrRollBack(n.failed) != nil; n.deadLetter || failed {
				h.deadLetter(n.id)
			}
		})
	}
}

func TestRandomFlowsAgreeWithTheModel(t *testing.T) {
	for seed := range uint64(80) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) { compareWithModel(t, rand.New(rand.NewPCG(seed, 0))) })
		})
	}
}

func compareWithModel(t *testing.T, random *rand.Rand) {
	root := &tree{id: "in", kind: "source", output: randomBranch(random, 3, new(0))}
	f := nodetest.Start(t, root.document(random), logic.TryCatch(), logic.DeadLetter())
	var mu sync.Mutex
	got := calls{}
	root.each(func(n *tree) {
		f.Fail(n.id, func(r record.Record) error {
			time.Sleep(7 * time.Millisecond) // keeps hops in flight across deploys
			mu.Lock()
			defer mu.Unlock()
			if err := got.next(n.id, string(r.Payload)); err != nil {
				return err
			}
			return nil
		})
	})
	want := &model{calls: calls{}, dead: map[string]int{}, counts: map[string]engine.Counts{}}
	for i := range 25 {
		payload := fmt.Sprint(i)
		_, err := f.Call("in", payload)
		want.hop("in", payload, func(h *modelHop) {
			equal(t, "the caller of "+payload+" is told of a failure", err != nil, h.sendOrRollBack(root.output) != nil)
		})
		switch random.IntN(10) {
		case 0, 1:
			must(t, f.Deploy(root.document(random)))
		case 2:
			f.Restart()
		case 3:
			must(t, f.Runtime.Flows.Stop(t.Context(), f.ID))
			must(t, f.Runtime.Flows.Resume(t.Context(), f.ID))
		case 4:
			time.Sleep(time.Duration(random.IntN(2000)) * time.Millisecond)
		}
	}
	f.Settle()

	dead := map[string]int{}
	for _, letter := range f.DeadLetters() {
		r, err := f.Runtime.Store.Record(t.Context(), letter.ID)
		must(t, err)
		dead[letter.Node+" "+string(r.Payload)]++
	}
	if !maps.Equal(got, want.calls) || !maps.Equal(dead, want.dead) {
		t.Errorf("calls %v\nwant %v\ndead letters %v\nwant %v\nin %s", got, want.calls, dead, want.dead, root.document(random))
	}
	root.each(func(n *tree) {
		if counts := f.Counts(n.id); n.kind == "queue" || n.kind == "retry" {
			equal(t, n.id, counts, want.counts[n.id])
		} else {
			equal(t, n.id+" entered", counts.Entered, counts.Succeeded+counts.Failed)
		}
	})
}
