package logic

import (
	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/flows"
)

type switchConfig struct {
	Cases []switchCase `required:"true" pins:"true" help:"The ways that a record can take, tried from the top. Each one gets a pin."`
}

type switchCase struct {
	Name string               `required:"true" example:"Large" help:"The name of this case's pin."`
	When expression.Condition `required:"true" example:"payload.total > 1000" help:"What must be true of a record for it to take this way."`
}

// Switch is the node type that sends a record to the first of several cases that holds.
func Switch() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "switch", Title: "Switch", Group: "Logic", Icon: "git-fork",
		Summary: "Sends each record one of several ways.",
		Help: "Add a case for each way, with a name and a condition such as `payload.type == \"refund\"`. Each case becomes a pin.\n\n" +
			"The cases are tried from the top, and the record takes only the first that fits, so put the narrowest first. " +
			"A record that fits none goes to Else. If nothing is wired to its pin, a record ends here, which is no error.",
		Outputs: []flows.Pin{{Name: elsePin, Help: "Records that fit no case."}},
	}, func(cfg switchConfig, setup *engine.Setup) (engine.Node, error) {
		n := &router{otherwise: setup.Output(elsePin)}
		for _, c := range cfg.Cases {
			n.routes = append(n.routes, route{c.When, setup.Output(c.Name)})
		}
		return n, nil
	})
}
