package trial

import (
	"fmt"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
)

// build makes a node of the flow. One that could reach outside is never built, unless its type can be mocked from within.
func (r *run) build(about *engine.NodeType, setup *engine.Setup, build func() (engine.Node, error)) (engine.Node, error) {
	traits := about.Traits
	switch {
	case traits.Mockable || traits.Scheduled && r.Test != nil:
		setup.Mock = r.mockOf(setup.Node)
	case traits.Source && len(about.Inputs) > 0 && r.Test != nil:
		return r.receiver(setup.Node, setup.Output(engine.OutputPin)), nil
	case Reaches(traits) || traits.Source && !traits.Injects && !traits.Holder:
		return r.standIn(setup.Node, setup.Output(engine.OutputPin)), nil
	}
	node, err := build()
	if err != nil && (!traits.Source || r.Test == nil) {
		return r.brokenNode(setup.Node, err.Error()), nil // it matters only to a record that gets there
	}
	return node, err
}

// call notes what a node would have sent, once its rate allows. The rest of the hop is then that much later.
func (r *run) call(node string, call engine.MockCall) flows.Answer {
	r.now = r.turn(node, call.PerSecond)
	r.add(Step{Kind: Called, Node: node, Text: call.Summary}, &record.Record{Payload: call.Body})
	if !Reaches(r.types[node].Traits) {
		return flows.Answer{}
	}
	return r.answer(node)
}

func (r *run) mockOf(node string) engine.Mock {
	return func(call engine.MockCall) engine.MockAnswer {
		answer := r.call(node, call)
		return engine.MockAnswer{Status: answer.Status, Headers: answer.Headers, Body: answer.Body, Failure: answer.Error}
	}
}

// standIn passes a record on, with the answer as its payload if there is one.
func (r *run) standIn(node string, out *engine.Output) engine.HandlerFunc {
	return func(h *engine.Hop, rec record.Record) error {
		r.add(Step{Kind: Called, Node: node}, &record.Record{Payload: rec.Payload})
		answer := r.answer(node)
		if failure := failureOf(answer, ""); failure != nil {
			return failure
		}
		if answer.Body != "" {
			rec = withPayload(rec, []byte(answer.Body))
		}
		return out.Send(h, rec)
	}
}

// brokenNode ends a test, which could otherwise pass for the wrong reason.
func (r *run) brokenNode(node, problem string) engine.HandlerFunc {
	return func(*engine.Hop, record.Record) error {
		if r.Test != nil {
			r.stop(fmt.Errorf("the node %s cannot run: %s", node, problem))
		}
		return record.Unrecoverable("the node cannot run until its problem is fixed: %s", problem)
	}
}
