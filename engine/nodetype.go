package engine

import (
	"encoding/json"
	"time"

	"github.com/rs/zerolog"

	"pinflow/engine/config"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
)

// NodeType describes a kind of node and builds its nodes.
type NodeType struct {
	flows.NodeType
	check func(raw json.RawMessage) []flows.Problem
	build func(raw json.RawMessage, setup *Setup) (Node, error)
}

// Define makes a node type whose fields, defaults and validation all come from
// the struct C (see package config). Every type but a source gets the pin Input.
//
// build runs at deploy, and also for a deploy that is previewed or then fails, so
// it must change nothing outside the node. It can return a flows.Problem to name a field.
func Define[C any](about flows.NodeType, build func(cfg C, setup *Setup) (Node, error)) *NodeType {
	about.Fields, about.PinsFrom = config.Describe[C]()
	if about.Inputs == nil && !about.Traits.Source {
		about.Inputs = []flows.Pin{{Name: InputPin}}
	}
	about.Inputs = append([]flows.Pin{}, about.Inputs...)
	about.Outputs = append([]flows.Pin{}, about.Outputs...)
	return &NodeType{
		NodeType: about,
		check:    config.Check[C],
		build: func(raw json.RawMessage, setup *Setup) (Node, error) {
			scope := setup.Scopes.Get()
			defer scope.Release()
			cfg, err := config.Decode[C](raw, scope)
			if err != nil {
				return nil, err
			}
			return build(cfg, setup)
		},
	}
}

// Limits are the server's settings that nodes keep to.
type Limits struct {
	// MaxRetryAfter caps the wait that an error can ask for; zero ignores such requests.
	MaxRetryAfter time.Duration
}

// Asked gives the wait that an error asks for. Only the breaker's, which is our own, has no cap.
func (l Limits) Asked(failure *record.Error) time.Duration {
	if _, marked := record.WaitIn(failure.Message); failure.Type == record.TypeCircuitOpen && marked == 0 {
		return failure.RetryAfter
	}
	return min(failure.RetryAfter, l.MaxRetryAfter)
}

// Setup is what a node is given when it is built.
type Setup struct {
	Flow, Node string
	// Log carries the flow's and the node's id.
	Log zerolog.Logger
	// Scopes evaluates expressions outside a hop.
	Scopes *expression.Pool
	// Inlet starts hops at the node's Output.
	Inlet  Inlet
	State  *NodeState
	Limits Limits
	// Mock is set in a dry run, for a type with the trait Mockable. The node then calls it and nothing outside.
	Mock Mock

	graph    *Graph
	node     *graphNode
	services []any
}

// Output gives one of the node's output pins.
func (s *Setup) Output(pin string) *Output { return s.node.output(pin) }
