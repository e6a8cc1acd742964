package engine

// InnerPin names the branch that a node runs itself, where no wire leads.
const InnerPin = "Inner"

// Inner gives a holder a pin with its own handler behind it. That branch is recorded and retried as any
// other is, so the record must say all that the handler needs. The holder's entries run it, and not Output.
func (s *Setup) Inner(handler HandlerFunc) *Output {
	behind := &graphNode{id: s.node.id, about: s.node.about, handler: handler, state: &NodeState{}}
	out := s.node.output(InnerPin)
	out.wires = []wire{{to: behind}}
	return out
}

func (o *Output) inner() bool { return o.pin == InnerPin && o.node.about.Traits.Holder }

// Destination gives the track that an inner branch was run for, or nothing for an exchange of another pin.
func (x *Exchange) Destination() string {
	if x.Pin != InnerPin {
		return ""
	}
	return x.Group
}

// Await keeps the hop's worker from its next entry until the hop has committed.
func (h *Hop) Await() { h.unit.Await = true }
