package engine

import (
	"cmp"
	"iter"
	"slices"

	"pinflow/engine/record"
)

const (
	// MaxAtOnce bounds the children of one hop that run at the same time, however their Splits are nested.
	MaxAtOnce = 1024
	// maxAhead bounds the children that have started and wait to be joined behind a slow one.
	maxAhead = 4 * MaxAtOnce
)

// fork is a child that runs in a hop of its own.
type fork struct {
	hop      *Hop
	returned []byte
	err      error
	ended    bool
}

// forks are the children that have started and are not yet joined, in their order. Only the parent's goroutine uses it.
type forks struct {
	*Children
	parent  *Hop
	line    []*fork
	running int
	ended   chan *fork
	// size and writes are what the ended children in line have staged.
	size, writes int
	// halted starts no more children, and settled says that their outcome is known.
	halted, settled bool
}

// SendAtOnce is Send for each child, with up to width of them running at the same time.
// What they stage ends up in the hop as if they had run one after another.
func (c *Children) SendAtOnce(h *Hop, children iter.Seq[record.Record], width int) {
	siblings := max(h.siblings, 1)
	if width = min(width, MaxAtOnce/siblings); width <= 1 || h.graph.oneAtATime {
		children(func(child record.Record) bool { return c.Send(h, child) })
		return
	}
	f := forks{Children: c, parent: h, ended: make(chan *fork, width)}
	for child := range children {
		for f.running == width || len(f.line) == maxAhead {
			f.awaitOne()
		}
		if f.halted {
			break
		}
		f.start(h.fork(siblings*width), child)
	}
	for f.running > 0 {
		f.awaitOne()
	}
}

func (f *forks) start(h *Hop, child record.Record) {
	k, out, index, ended := &fork{hop: h}, f.Out, f.count+len(f.line), f.ended
	f.line = append(f.line, k)
	f.running++
	go func() {
		k.returned, k.err = out.sendChild(h, child, index)
		ended <- k
	}()
}

// awaitOne waits for any child to end, and joins those whose turn has come.
func (f *forks) awaitOne() {
	k := <-f.ended
	k.ended = true
	f.running--
	f.size, f.writes = f.size+k.size(), f.writes+k.hop.unit.writes()
	if exceedsLimit(f.parent.unit.Size+f.size, f.parent.unit.writes()+f.writes) {
		k.err = errOverLimit
	}
	f.halted = f.halted || k.err != nil && !k.hop.Takes(record.AsError(k.err))
	for len(f.line) > 0 && f.line[0].ended {
		k, f.line[0], f.line = f.line[0], nil, f.line[1:]
		f.size, f.writes = f.size-k.size(), f.writes-k.hop.unit.writes()
		f.parent.join(k.hop)
		f.settled = f.settled || !f.note(f.parent, k.returned, k.err)
	}
	f.halted = f.halted || f.settled
}

func (k *fork) size() int { return k.hop.unit.Size + len(k.returned) }

// fork begins a hop that goes on from where this one stands, and has staged nothing.
func (h *Hop) fork(siblings int) *Hop {
	child := h.graph.Begin(h.ctx)
	child.delivery, child.origin, child.repeat, child.manual, child.siblings = h.delivery, h.origin, h.repeat, h.manual, siblings
	child.unit.Claimed = h.unit.Claimed
	child.scope.ConcealAs(h.scope)
	child.scope.SetState(h.scope.KnownState())
	return child
}

// join takes over what a forked hop has staged, and ends it.
func (h *Hop) join(child *Hop) {
	h.unit.absorb(child.unit)
	h.reply, h.sentBack = cmp.Or(h.reply, child.reply), cmp.Or(child.sentBack, h.sentBack)
	h.interrupted = h.interrupted || child.interrupted
	h.results, h.finders = append(h.results, child.results...), appendNew(h.finders, child.finders)
	h.scope.ConcealAs(child.scope)
	h.followState(child)
	child.release(nil)
}

func (u *Unit) absorb(part *Unit) {
	u.Taken, u.Once = append(u.Taken, part.Taken...), cmp.Or(part.Once, u.Once)
	u.Attempts = append(u.Attempts, part.Attempts...)
	u.Verdicts = append(u.Verdicts, part.Verdicts...)
	u.Entries = append(u.Entries, part.Entries...)
	u.Actions = append(u.Actions, part.Actions...)
	u.Marks = append(u.Marks, part.Marks...)
	u.Lines = append(u.Lines, part.Lines...)
	u.Counts = append(u.Counts, part.Counts...)
	u.Conditions = append(u.Conditions, part.Conditions...)
	u.After = append(u.After, part.After...)
	u.Await, u.Files, u.Size = u.Await || part.Await, appendNew(u.Files, part.Files), u.Size+part.Size
}

func appendNew[T comparable](list, more []T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
