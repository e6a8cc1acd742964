package logic

import (
	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
)

type filterConfig struct {
	When expression.Condition `required:"true" example:"payload.total > 50" help:"What must be true of a record for it to go on. Compare with ==, !=, > and <, and combine with and, or and not."`
}

// Filter is the node type that lets a record through if a condition holds.
func Filter() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "filter", Title: "Filter", Group: "Logic", Icon: "filter",
		Summary: "Lets through only the records that meet a condition.",
		Help: "Write the condition in When, such as `payload.country == \"DE\" and payload.total > 50`. " +
			"Records that meet it go to Output, and the others to Else. With nothing wired to Else, they end here, which is no error.\n\n" +
			"Asking whether a missing field is larger or smaller than something is an error. " +
			"If a field may be missing, say what to use in its place: `(payload.total ?? 0) > 50`.",
		Outputs: []flows.Pin{
			{Name: engine.OutputPin, Help: "Records that meet the condition."},
			{Name: elsePin, Help: "All other records."},
		},
	}, func(cfg filterConfig, setup *engine.Setup) (engine.Node, error) {
		return &router{routes: []route{{cfg.When, setup.Output(engine.OutputPin)}}, otherwise: setup.Output(elsePin)}, nil
	})
}

// router sends a record down the first route whose condition holds.
type router struct {
	routes    []route
	otherwise *engine.Output
}

type route struct {
	when expression.Condition
	out  *engine.Output
}

func (n *router) Handle(h *engine.Hop, r record.Record) error {
	scope := h.Scope(r)
	for i := range n.routes {
		holds, err := n.routes[i].when.Eval(scope)
		if err != nil {
			return err
		}
		if holds {
			return n.routes[i].out.Send(h, r)
		}
	}
	return n.otherwise.Send(h, r)
}
