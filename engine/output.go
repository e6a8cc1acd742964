package engine

import (
	"runtime/debug"
	"sync/atomic"
	"time"

	"pinflow/engine/record"
)

// The names of a node's main pins.
const (
	InputPin  = "Input"
	OutputPin = "Output"
)

// Output is an output pin with its wires.
type Output struct {
	node  *graphNode
	pin   string
	wires []wire
	sent  *atomic.Int64
}

type wire struct {
	to *graphNode
	// signal names the pin that it ends at, unless that is Input.
	signal string
	step   uint64
	tap    *Tap
}

// Wired reports whether anything is behind the pin.
func (o *Output) Wired() bool { return len(o.wires) > 0 }

// Send calls each node behind the pin, in wire order, and stops at the first
// error, which is a *record.Error. It rebinds the hop's scope.
func (o *Output) Send(h *Hop, r record.Record) error {
	if o.Wired() {
		o.sent.Add(1)
	}
	delivery := h.delivery
	for i := range o.wires {
		w := &o.wires[i]
		if w.tap.allowance.Load() > 0 {
			w.tap.take(h, &r)
		}
		h.delivery = delivery.Derive(w.step)
		if failure := h.call(w, &r); failure != nil {
			h.delivery = delivery
			return failure
		}
	}
	h.delivery = delivery
	return nil
}

// Try sends a record and gives the branch with its result.
func (o *Output) Try(h *Hop, r record.Record) Branch {
	branch := Branch{Output: o, Record: r, Started: time.Now()}
	if err := o.Send(h, r); err != nil {
		branch.Error = record.AsError(err)
	}
	return branch
}

// SendFailure calls a failure pin with the failed branch's record and its error.
func (o *Output) SendFailure(h *Hop, failure *Failure) error {
	caught := h.caught
	h.caught = failure
	r := failure.Record
	r.Error = failure.Error
	err := o.Send(h, r)
	h.caught = caught
	return err
}

func (h *Hop) call(w *wire, r *record.Record) *record.Error {
	n := w.to
	counted := !n.about.Traits.Holder
	if counted {
		n.state.Entered.Add(1)
	}
	err := h.handle(n, w.signal, r)
	if err == nil && h.overLimit() {
		err = errOverLimit
	}
	var failure *record.Error
	if err != nil {
		if failure = h.raise(n.id, err); n.about.Traits.Source {
			failure = new(*failure)
			failure.Receiving = true
		}
	}
	if counted {
		h.count(n.state, failure)
	}
	return failure
}

func (h *Hop) handle(n *graphNode, signal string, r *record.Record) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = record.Unrecoverable("the node panicked: %v", cause)
			h.graph.log.Error().Str("node", n.id).Bytes("stack", debug.Stack()).Msg(h.scope.Redact(err.Error()))
		}
	}()
	if signal != "" {
		return n.built.(PinHandler).HandlePin(h, signal, *r)
	}
	return n.handler.Handle(h, *r)
}

func (h *Hop) count(state *NodeState, failure *record.Error) {
	switch {
	case failure == nil:
		state.Succeeded.Add(1)
	case h.interrupted:
		state.Entered.Add(-1)
	default:
		state.Failed.Add(1)
	}
}

// raise signs a new error with its node, and takes out the secrets that the hop has read.
func (h *Hop) raise(node string, err error) *record.Error {
	h.interrupted = h.ctx.Err() != nil
	failure := record.AsError(err)
	if failure.Node != "" {
		return failure
	}
	signed := *failure
	signed.Node = node
	signed.Message, signed.Body = h.scope.Redact(failure.Message), h.scope.Redact(failure.Body)
	if wait, marked := record.WaitIn(failure.Message); marked > 0 {
		signed.RetryAfter = wait
	}
	signed.Causes = nil
	for _, cause := range failure.Causes {
		signed.Causes = append(signed.Causes, h.scope.Redact(cause))
	}
	return &signed
}
