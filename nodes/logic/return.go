package logic

import (
	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
)

type returnConfig struct {
	Value expression.Value `example:"{{ payload.price * payload.quantity }}" help:"The result. Leave it out to return the payload."`
}

// Return is the node type that hands a child's result to the node that made the child.
func Return() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "return", Title: "Return", Group: "Logic", Icon: "corner-down-left",
		Summary: "Hands an item's result back to its Split.",
		Help: "Put it at the end of the way that a Split's items take, or the pages of an HTTP client. " +
			"Behind that node's Done pin, `meta.results` lists the results in order, so `sum(meta.results)` gives a total.\n\n" +
			"An item that reaches no Return gives `null`, and if it reaches several, the first one counts. " +
			"Done does not wait for an item that is in a Queue or Retry.",
		Traits: flows.Traits{Returns: true},
	}, func(cfg returnConfig, _ *engine.Setup) (engine.Node, error) {
		return engine.HandlerFunc(func(h *engine.Hop, r record.Record) error {
			result, err := cfg.result(h, r)
			if err == nil {
				h.Return(result)
			}
			return err
		}), nil
	})
}

func (c *returnConfig) result(h *engine.Hop, r record.Record) ([]byte, error) {
	switch {
	case !c.Value.IsZero():
		return c.Value.AppendJSON(nil, h.Scope(r))
	case r.JSON:
		return jsonedit.Trim(r.Payload), nil
	}
	return jsonedit.AppendString(nil, string(r.Payload)), nil
}
