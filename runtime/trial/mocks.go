package trial

import (
	"pinflow/engine"
	"pinflow/engine/record"
)

// build makes a node of the flow. One that could reach outside is never built, unless its type can be mocked from within.
func (r *run) build(about *engine.NodeType, setup *engine.Setup, build func() (engine.Node, error)) (engine.Node, error) {
	traits := about.Traits
	switch {
	case traits.Mockable:
		setup.Mock = r.mockOf(setup.Node)
	case traits.Delivers || traits.Connects || traits.Source && !traits.Injects && !traits.Holder:
		return standIn(r.mockOf(setup.Node), setup.Output(engine.OutputPin)), nil
	}
	node, err := build()
	if err != nil {
		return brokenNode(err.Error()), nil // it matters only to a record that gets there
	}
	return node, nil
}

func (r *run) mockOf(node string) engine.Mock {
	answers := r.Mocks[node]
	return func(call engine.MockCall) (answer engine.MockAnswer) {
		r.add(Step{Kind: Called, Node: node, Text: call.Summary}, &record.Record{Payload: call.Body})
		if len(answers) > 0 {
			answer = answers[0]
		}
		if len(answers) > 1 {
			answers = answers[1:]
		}
		return answer
	}
}

// standIn passes a record on, with the answer as its payload if there is one.
func standIn(mock engine.Mock, out *engine.Output) engine.HandlerFunc {
	return func(h *engine.Hop, r record.Record) error {
		answer := mock(engine.MockCall{Body: r.Payload})
		if answer.Failure != "" {
			failure := record.Failed(record.TypeFlow, "%s", answer.Failure)
			failure.Status, failure.Body = answer.Status, answer.Body
			return failure
		}
		if answer.Body != "" {
			r = withPayload(r, []byte(answer.Body))
		}
		return out.Send(h, r)
	}
}

func brokenNode(problem string) engine.HandlerFunc {
	return func(*engine.Hop, record.Record) error {
		return record.Unrecoverable("the node cannot run until its problem is fixed: %s", problem)
	}
}
