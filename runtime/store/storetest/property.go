package storetest

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

func modelTests() map[string]func(*fixture) {
	const seeds, steps = 6, 250
	tests := map[string]func(*fixture){}
	for seed := range uint64(seeds) {
		tests[fmt.Sprintf("random work agrees with a model, seed %d", seed)] = func(f *fixture) {
			p := &play{fixture: f, random: rand.New(rand.NewPCG(seed, 0)), model: model{
				nodes: map[engine.NodeKey]*engine.Counts{}, chains: map[record.ID]*modelChain{}, marks: map[modelMark]engine.Mark{},
			}}
			p.switchTo(map[string]string{"a": "retry", "b": "retry"}, store.Refuse)
			for step := range steps {
				p.step()
				if step%5 == 4 {
					p.compareWork()
					p.compareHistory()
				}
			}
		}
	}
	return tests
}

// play does the same random things to a store and to the model.
type play struct {
	*fixture
	random   *rand.Rand
	model    model
	deployed map[string]store.Node
	// holders has those that are gone too.
	holders []engine.NodeKey
	running []*engine.Entry
	clock   int
}

var runs = []record.ID{{}, {1}, {2}}

func pick[T any](p *play, from ...T) T { return from[p.random.IntN(len(from))] }

func (p *play) tick() time.Time {
	p.clock++
	return second(p.clock)
}

func (p *play) soon() time.Time { return pick(p, time.Time{}, second(p.clock+p.random.IntN(20)-10)) }

// holder is mostly one that is deployed.
func (p *play) holder() engine.NodeKey {
	if node, ok := p.deployed[pick(p, "a", "b")]; ok && p.random.IntN(10) > 0 {
		return node.Key
	}
	return pick(p, p.holders...)
}

func (p *play) step() {
	switch roll := p.random.IntN(100); {
	case roll < 45:
		p.commitSome()
	case roll < 77:
		p.claimSome()
	case roll < 83:
		p.releaseSome()
	case roll < 85:
		holder := p.holder()
		equal(p.fixture, "purged", must(p.store.Purge(p.Context(), holder))(p.fixture), p.model.purge(holder))
	case roll < 89:
		nodes := map[string]string{"a": "retry", pick(p, "b", "b", "c"): pick(p, "retry", "queue")}
		p.switchTo(nodes, pick(p, store.Refuse, store.Purge, store.ToDeadLetter))
	case roll < 94:
		p.discardOne()
	case roll < 98:
		before := store.Horizons{Chains: pick(p, second(p.clock-60), second(p.clock-200), future), Payloads: second(p.clock - 20), Marks: second(p.clock)}
		for removed := 1; removed > 0; {
			removed = must(p.store.Prune(p.Context(), before))(p.fixture)
		}
		p.model.prune(before)
	default:
		p.restart()
		p.running = nil
		for _, e := range p.model.entries {
			e.claimed = false
		}
	}
}

func (p *play) commitSome() {
	var units []*engine.Unit
	for range 1 + p.random.IntN(5) {
		if len(p.running) > 0 && p.random.IntN(3) > 0 {
			units = append(units, p.finish(p.takeRunning()))
		} else {
			units = append(units, p.arrive())
		}
	}
	waiting := p.commit(units...)
	for _, unit := range units {
		outcome, earlier := p.model.commit(unit)
		equal(p.fixture, "outcome", []any{unit.Outcome, unit.Earlier}, []any{outcome, earlier})
	}
	for _, unit := range units {
		if holder := unit.Counts[0].Node; unit.Outcome == engine.Committed {
			equal(p.fixture, "waiting", waiting[holder], int64(len(p.model.waiting(holder))))
		}
	}
}

func (p *play) takeRunning() *engine.Entry {
	i := p.random.IntN(len(p.running))
	e := p.running[i]
	p.running = slices.Delete(p.running, i, i+1)
	return e
}

func (p *play) attempt(unit *engine.Unit, e *engine.Entry, fate engine.Fate) {
	attempt := attemptOf(e, p.tick(), fate)
	attempt.Flow, attempt.Node = pick(p, flow, flow+"2"), pick(p, "a", "b")
	if fate == engine.Finished {
		attempt.Error = nil
	}
	unit.Attempts = append(unit.Attempts, attempt)
}

func (p *play) arrive() *engine.Unit {
	name := p.tick().String()
	e := engine.Entry{Holder: p.holder(), Node: "gone", Due: p.soon(), Delivery: record.IDOf([]byte(name))}
	e.Record = recordOf(name + strings.Repeat(".", pick(p, 0, 0, 0, 0, 700, 700, 3000, 70_000)))
	e.Record.Trace.Run = pick(p, runs...)
	unit := &engine.Unit{Flow: flow, Counts: []engine.Count{{Node: e.Holder, Counts: engine.Counts{Entered: 1}}}}
	if p.random.IntN(4) == 0 {
		unit.Once = &engine.Mark{Node: e.Holder, Key: fmt.Sprint(p.random.IntN(9)), Value: []byte(name), Expires: pick(p, past, future)}
	}
	if p.random.IntN(2) == 0 {
		p.attempt(unit, &e, engine.Waiting)
	}
	unit.Entries = []engine.Entry{e}
	return unit
}

// finish ends a hop as a Retry might.
func (p *play) finish(claimed *engine.Entry) *engine.Unit {
	e := *claimed
	unit := &engine.Unit{Flow: flow, Claimed: claimed, Counts: []engine.Count{{Node: e.Holder}}}
	counts := &unit.Counts[0].Counts
	switch roll := p.random.IntN(4); {
	case e.GaveUp:
		counts.GaveUp++
		unit.Verdicts = []engine.Verdict{{Chain: e.Chain, Fate: pick(p, engine.Dead, engine.Finished), PinError: pick(p, nil, fullError())}}
	case roll == 0:
		counts.Succeeded++
		p.attempt(unit, &e, engine.Finished)
	case roll == 1:
		fate := pick(p, engine.Dead, engine.Waiting)
		p.attempt(unit, &e, fate)
		e.GaveUp, e.Dead, e.Due, e.Record.Error = true, fate == engine.Dead, time.Time{}, fullError()
		unit.Entries = []engine.Entry{e}
	default:
		counts.Failed++
		for range pick(p, 1, 1, 1, 12) {
			p.attempt(unit, &e, engine.Waiting)
		}
		e.Due = p.soon()
		unit.Entries = []engine.Entry{e}
	}
	return unit
}

func (p *play) claimSome() {
	holder, now, records := p.holder(), second(p.clock), 1+p.random.IntN(6)
	got := must(p.store.Claim(p.Context(), holder, "", now, store.Window{Records: records, Bytes: wide.Bytes}))(p.fixture)
	want, nextDue := p.model.claim(holder, now, records)
	equal(p.fixture, "number, more and next due", []any{len(got.Entries), got.More, got.NextDue}, []any{len(want), len(want) == records, nextDue})
	for i, e := range got.Entries {
		want[i].Seq, want[i].Claim, want[i].Node = e.Seq, e.Claim, ""
		equal(p.fixture, "claimed", *e, want[i].Entry)
	}
	p.running = append(p.running, got.Entries...)
}

func (p *play) releaseSome() {
	if len(p.running) == 0 {
		return
	}
	e := p.takeRunning()
	p.ok(p.store.Release(p.Context(), []*engine.Entry{e}))
	if stored := p.model.find(e); stored != nil {
		stored.claimed = false
	}
}

func (p *play) switchTo(nodes map[string]string, disposal store.Disposal) {
	var going []engine.NodeKey
	var refused bool
	for id, node := range p.deployed {
		if nodes[id] != node.Type {
			going = append(going, node.Key)
			refused = refused || disposal == store.Refuse && len(p.model.waiting(node.Key)) > 0
		}
	}
	err := p.store.Switch(p.Context(), store.Switch{Flow: flow, Nodes: nodes, Waiting: disposal})
	if _, waiting := errors.AsType[*store.RecordsWaitingError](err); waiting || refused {
		equal(p.fixture, "refused", waiting, refused)
		return
	}
	p.ok(errors.Join(err, p.store.Dispose(p.Context())))
	for _, key := range going {
		p.model.removeNode(key, disposal)
	}
	p.deployed = must(p.store.Nodes(p.Context(), flow))(p.fixture)
	for _, id := range slices.Sorted(maps.Keys(nodes)) {
		if key := p.deployed[id].Key; !slices.Contains(p.holders, key) {
			p.holders, p.model.nodes[key] = append(p.holders, key), &engine.Counts{}
		}
	}
}

func (p *play) discardOne() {
	candidates := p.model.exchanges(store.Query{DeadLetters: p.random.IntN(4) > 0})
	if len(candidates) == 0 {
		return
	}
	x, now := pick(p, candidates...), p.tick()
	want := 0
	if c := p.model.chains[x.Chain]; x.DeadLetter() {
		c.fate, c.finished, want = engine.Finished, now, 1
	}
	equal(p.fixture, "discarded", must(p.store.Discard(p.Context(), []record.ID{x.ID}, now))(p.fixture), want)
}

func (p *play) compareWork() {
	f := p.fixture
	for id, node := range must(p.store.Nodes(p.Context(), flow))(f) {
		want, counts := p.model.waiting(node.Key), *p.model.nodes[node.Key]
		counts.Waiting = int64(len(want))
		equal(f, "counts of "+id, node.Counts, counts)
		equal(f, "balance of "+id, counts.Entered, counts.Succeeded+counts.Waiting+counts.GaveUp+counts.Purged)
		got := allPages(f, 7, func(paging store.Paging) (store.Page[store.WaitingEntry], error) {
			return p.store.Waiting(p.Context(), node.Key, paging)
		})
		equal(f, "waiting in "+id,
			each(got, func(e store.WaitingEntry) []any { return []any{e.Record.ID, e.PayloadSize, e.LastError != nil} }),
			each(want, func(e *modelEntry) []any {
				return []any{e.Record.ID, len(e.Record.Payload), p.model.chains[e.Chain] != nil}
			}))
	}
	inRun := map[record.ID]int64{}
	for _, e := range p.model.entries {
		inRun[e.Record.Trace.Run]++
	}
	for _, run := range runs[1:] {
		equal(f, "waiting in a run", must(p.store.WaitingInRun(p.Context(), run))(f), inRun[run])
	}
}

func (p *play) compareHistory() {
	f := p.fixture
	query := store.Query{Flow: pick(p, "", flow), Node: pick(p, "", "a"), DeadLetters: pick(p, false, true)}
	var got []store.Exchange
	var stranded []record.ID
	for _, x := range allPages(f, 13, func(paging store.Paging) (store.Page[store.Exchange], error) {
		return p.store.Exchanges(p.Context(), query, paging)
	}) {
		if x.StartedOn.After(second(p.clock)) {
			stranded = append(stranded, x.RecordID)
			continue
		}
		x.Reason = "" // only the store gives reasons here
		got = append(got, x)
	}
	equal(f, fmt.Sprintf("exchanges of %+v", query), got, p.model.exchanges(query))
	if query.Node == "" {
		sorted := func(ids []record.ID) []string { return slices.Sorted(slices.Values(each(ids, record.ID.String))) }
		equal(f, "stranded", sorted(stranded), sorted(p.model.stranded))
	}
	for id, c := range p.model.chains {
		if rec, err := p.store.Record(p.Context(), id); c.payloadGone {
			p.fails(err, store.ErrPayloadGone)
		} else {
			equal(f, "record", must(rec, err)(f), c.record)
		}
	}
}
