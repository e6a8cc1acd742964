package logic

import (
	"strconv"
	"sync/atomic"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
)

type splitConfig struct {
	Items       expression.Expression `default:"payload" example:"payload.items" help:"The list to take apart. Each of its items becomes the payload of a record of its own."`
	Concurrency int                   `default:"1" min:"1" max:"1024" help:"How many items run at the same time. With 1, they run in order."`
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
		Help: "Name the list in Items, such as `payload.items`. Its items go to Output, each with the meta of the whole record. " +
			"To keep an order's number with its items, put it into Meta with a Set node first.\n\n" +
			"After the last item, the whole record goes to Done. To bring the items' results together, end their way with a Return node: " +
			"behind Done, `meta.results` lists them in the order of the items.\n\n" +
			"If an item fails, the others still run, and then the whole record fails and Done is not called. " +
			"Put a Retry after the Split to try only the failed items again, or before it if you need every result.\n\n" +
			"An empty list goes straight to Done. A missing list is an error, unless you write `payload.items ?? []`.",
		Outputs: []flows.Pin{
			{Name: engine.OutputPin, Help: "One record for each item."},
			{Name: engine.DonePin, Help: "The whole record after its last item, with meta.results.", Joins: true},
		},
		Traits: flows.Traits{Splits: true},
	}, func(cfg splitConfig, setup *engine.Setup) (engine.Node, error) {
		return &splitter{splitConfig: cfg, out: setup.Output(engine.OutputPin), done: setup.Output(engine.DonePin)}, nil
	})
}

type splitter struct {
	splitConfig
	out, done *engine.Output
	// lists counts those whose items are running at once.
	lists atomic.Int64
}

func (n *splitter) Handle(h *engine.Hop, r record.Record) error {
	list, err := n.Items.AppendJSON(nil, h.Scope(r))
	if err != nil {
		return err
	}
	if list[0] != '[' {
		return record.Failed(record.TypeExpression, "Items must give a list, but %s gave %s", n.Items, jsonedit.Kind(list))
	}
	child := r
	child.JSON, child.ContentType = true, record.JSONType
	if n.Concurrency > 1 {
		return n.sendAtOnce(h, child, list).Finish(h, r)
	}
	children := engine.Children{Out: n.out, Done: n.done}
	for _, child.Payload = range jsonedit.Members(list) {
		if !children.Send(h, child) {
			break
		}
	}
	return children.Finish(h, r)
}

func (n *splitter) sendAtOnce(h *engine.Hop, child record.Record, list []byte) *engine.Children {
	n.lists.Add(1)
	defer n.lists.Add(-1)
	children := &engine.Children{Out: n.out, Done: n.done}
	children.SendAtOnce(h, func(yield func(record.Record) bool) {
		for _, child.Payload = range jsonedit.Members(list) {
			if !yield(child) {
				return
			}
		}
	}, n.Concurrency)
	return children
}

func (n *splitter) Details() []engine.Detail {
	if n.Concurrency == 1 {
		return nil
	}
	return []engine.Detail{{Label: "Lists in progress", Value: strconv.FormatInt(n.lists.Load(), 10)}}
}
