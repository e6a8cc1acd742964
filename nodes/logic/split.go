package logic

import (
	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
)

type splitConfig struct {
	Items expression.Expression `default:"payload" example:"payload.items" help:"The list to take apart. Each of its items becomes the payload of a record of its own."`
}

// Check refuses Items that were emptied, since the default covers only absent ones.
func (c *splitConfig) Check() []flows.Problem {
	if c.Items.IsZero() {
		return []flows.Problem{{Field: "Items", Message: "must name a list, such as payload.items"}}
	}
	return nil
}

// Split is the node type that turns each item of a list into a record.
func Split() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "split", Title: "Split", Group: "Logic", Icon: "split",
		Summary: "Makes one record of each item in a list.",
		Help: "Name the list in Items, such as `payload.items`. Its items go to Output one after another, each with the meta of the whole record. " +
			"To keep an order's number with its items, put it into Meta with a Set node first.\n\n" +
			"If an item fails, the others still run, and then the whole record fails. " +
			"Put a Retry after the Split, so that only the failed items are tried again.\n\n" +
			"An empty list sends nothing. A missing list is an error, unless you write `payload.items ?? []`.",
		Outputs: []flows.Pin{{Name: engine.OutputPin, Help: "One record for each item."}},
		Traits:  flows.Traits{Splits: true},
	}, func(cfg splitConfig, setup *engine.Setup) (engine.Node, error) {
		return &splitter{items: cfg.Items, out: setup.Output(engine.OutputPin)}, nil
	})
}

type splitter struct {
	items expression.Expression
	out   *engine.Output
}

func (n *splitter) Handle(h *engine.Hop, r record.Record) error {
	list, err := n.items.AppendJSON(nil, h.Scope(r))
	if err != nil {
		return err
	}
	if list[0] != '[' {
		return record.Failed(record.TypeExpression, "Items must give a list, but %s gave %s", n.items, jsonedit.Kind(list))
	}
	r.JSON, r.ContentType = true, record.JSONType
	var first error
	index := 0
	for _, item := range jsonedit.Members(list) {
		r.Payload = item
		err := n.out.SendChild(h, r, index)
		if err != nil && !h.Takes(record.AsError(err)) {
			return err
		}
		if first == nil {
			first = err
		}
		index++
	}
	return first
}
