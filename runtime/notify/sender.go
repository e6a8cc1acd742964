package notify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime/values"
)

// A channel runs as a flow of two nodes. Problems are placed by the node's id, so that is the key which holds its config.
const channelNode, startNode = "config", "start"

// sender runs channels, with the checks, expressions and redaction that any flow has.
type sender struct {
	catalogue *engine.Catalogue
	// types are those of channels, the ones that write a message first.
	types  []flows.NodeType
	values *values.Values
	env    engine.Environment
}

func newSender(o Options) *sender {
	s := &sender{values: o.Values, env: engine.Environment{
		Scopes: expression.NewPool(o.Values), Log: o.Log, Limits: o.Limits, Services: o.Services,
		Attach: func(flows.Node) (*engine.NodeState, engine.Inlet) { return new(engine.NodeState), forgetful{} },
	}}
	start := flows.NodeType{Name: startNode, Outputs: []flows.Pin{{Name: engine.OutputPin}}, Traits: flows.Traits{Source: true}}
	usable := []*engine.NodeType{engine.Define(start, func(struct{}, *engine.Setup) (engine.Node, error) { return struct{}{}, nil })}
	var plain []flows.NodeType
	for _, t := range o.Types {
		switch {
		case t.Traits.ChannelOnly:
			s.types = append(s.types, t.NodeType)
		case delivers(t.NodeType):
			plain = append(plain, t.NodeType)
		default:
			continue
		}
		allowed := *t
		allowed.Traits.ChannelOnly = false
		usable = append(usable, &allowed)
	}
	s.catalogue, s.types = engine.NewCatalogue(usable...), append(s.types, plain...)
	return s
}

// delivers reports whether a node has delivered when its call returns.
func delivers(t flows.NodeType) bool {
	return t.Traits.Delivers && !t.Traits.Holder && !t.Traits.Source
}

// forgetful is the inlet of a channel's node, which starts no hop and is in no run.
type forgetful struct{ engine.Inlet }

func (forgetful) Recall(string) ([]byte, error) { return nil, nil }

// Types lists what a channel can be.
func (s *sender) Types() []flows.NodeType { return s.types }

func (s *sender) writesMessage(channelType string) bool {
	return slices.ContainsFunc(s.types, func(t flows.NodeType) bool { return t.Name == channelType && t.Traits.ChannelOnly })
}

func (c *Channel) file() []byte {
	config := c.Config
	if len(config) == 0 {
		config = []byte("{}")
	}
	return fmt.Appendf(nil, `{"format":1,"id":"channel","name":"Channel","nodes":[{"id":%[1]q,"type":%[3]s,"config":%[4]s},{"id":%[2]q,"type":%[2]q}],`+
		`"wires":[{"from":"%[2]s.Output","to":"%[1]s.Input"}]}`, channelNode, startNode, jsonedit.AppendString(nil, c.Type), config)
}

// read gives the errors of a channel's file, named as the fields of a Channel.
func (s *sender) read(file []byte, cleaned values.Cleaned) (*flows.Flow, flows.Problems) {
	flow, problems := s.catalogue.Read("", file)
	if flow != nil {
		problems = append(problems, s.values.CheckCleaned(flow, s.types, cleaned)...)
	}
	return flow, ownFields(problems)
}

func ownFields(problems flows.Problems) (own flows.Problems) {
	for _, p := range problems {
		if field := strings.TrimSuffix(channelNode+"."+p.Field, "."); !p.Warning {
			own = append(own, flows.Problem{Field: strings.Replace(field, "config.config", "config", 1), Message: p.Message})
		}
	}
	return own
}

// receipt is what a channel's node says of a send, if it is Paced or Partial.
type receipt struct {
	perSecond float64
	shortfall string
}

// send builds a channel's node anew, so that it has today's globals and secrets, and gives it one record.
func (s *sender) send(ctx context.Context, channel *Channel, r record.Record) (told receipt, failure *record.Error) {
	flow, problems := s.read(channel.file(), values.Cleaned{})
	if problems != nil {
		return told, record.AsError(problems)
	}
	graph, err := s.catalogue.Compile(flow, s.env)
	if err != nil {
		problems, _ = errors.AsType[flows.Problems](err)
		return told, record.AsError(ownFields(problems))
	}
	defer graph.Close()
	if paced, ok := graph.Node(channelNode).(Paced); ok {
		told.perSecond = paced.MessagesPerSecond()
	}
	h := graph.Begin(ctx)
	failure = h.RunSource(graph.Output(startNode), r).Error
	_, files := h.End(nil)
	for _, file := range files {
		if err := file.Sync(); err != nil && failure == nil {
			failure = record.Failed(record.TypeIO, "%v", err)
		}
	}
	if partial, ok := graph.Node(channelNode).(Partial); ok {
		told.shortfall = partial.Shortfall()
	}
	return told, failure
}
