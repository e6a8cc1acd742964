package engine

import (
	"errors"
	"hash/fnv"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/rs/zerolog"

	"pinflow/engine/expression"
	"pinflow/flows"
)

// Graph is one revision of a flow, ready to run.
type Graph struct {
	Flow     string
	Revision int

	nodes     map[string]*graphNode
	promoted  []promoted
	observers []Observer
	scopes    *expression.Pool
	log       zerolog.Logger
	hops      sync.Pool

	oneAtATime bool
}

type graphNode struct {
	id      string
	about   *flows.NodeType
	built   Node
	handler Handler
	state   *NodeState
	outputs map[string]*Output
	called  bool
}

func (n *graphNode) output(pin string) *Output {
	if n.outputs[pin] == nil {
		n.outputs[pin] = &Output{node: n, pin: pin}
	}
	return n.outputs[pin]
}

// signal gives the name of a further input pin, in any letter case, and "" for any other.
func (n *graphNode) signal(name string) string {
	for _, pin := range n.about.Inputs {
		if pin.Name != InputPin && strings.EqualFold(pin.Name, name) {
			return pin.Name
		}
	}
	return ""
}

// Environment is what a graph is compiled with.
type Environment struct {
	Revision int
	Scopes   *expression.Pool
	Log      zerolog.Logger
	Limits   Limits
	// Services are what nodes can ask for by Service.
	Services []any
	// OneAtATime keeps each hop on one goroutine, whatever a Split asks for.
	OneAtATime bool
	// Attach gives the lasting parts of a node.
	Attach func(node flows.Node) (*NodeState, Inlet)
}

// Compile builds every node of a valid flow. Its error is a flows.Problems.
func (c *Catalogue) Compile(flow *flows.Flow, env Environment) (*Graph, error) {
	g := &Graph{
		Flow: flow.ID, Revision: env.Revision, scopes: env.Scopes, oneAtATime: env.OneAtATime,
		nodes: make(map[string]*graphNode, len(flow.Nodes)),
		log:   env.Log.With().Str("flow", flow.ID).Logger(),
	}
	for _, node := range flow.Nodes {
		g.nodes[node.ID] = &graphNode{id: node.ID, about: &c.byName[node.Type].NodeType, outputs: map[string]*Output{}}
	}
	for _, w := range flow.Wires {
		out := g.nodes[w.From.Node].output(w.From.Pin)
		g.nodes[w.To.Node].called = true
		out.wires = append(out.wires, wire{to: g.nodes[w.To.Node], signal: g.nodes[w.To.Node].signal(w.To.Pin), step: wireStep(flow.ID, w)})
	}
	var problems flows.Problems
	g.promoted, problems = compileProperties(flow.Properties)
	for _, node := range flow.Nodes {
		if err := g.build(c.byName[node.Type], node, env); err != nil {
			problem, ok := errors.AsType[flows.Problem](err)
			if !ok {
				problem.Message = err.Error()
			}
			problem.Node = node.ID
			problems = append(problems, problem)
		}
	}
	if problems != nil {
		g.Close()
		return nil, problems
	}
	return g, nil
}

func (g *Graph) build(nodeType *NodeType, node flows.Node, env Environment) error {
	n := g.nodes[node.ID]
	state, inlet := env.Attach(node)
	built, err := nodeType.build(node.Config, &Setup{
		Flow: g.Flow, Node: node.ID, Log: g.log.With().Str("node", node.ID).Logger(),
		Scopes: env.Scopes, Inlet: inlet, State: state, Limits: env.Limits, graph: g, node: n, services: env.Services,
	})
	if err != nil {
		return err
	}
	n.state, n.built = state, built
	n.handler, _ = built.(Handler)
	if observer, observes := built.(Observer); observes {
		g.AddObserver(observer)
	}
	if n.handler == nil && len(nodeType.Inputs) > 0 {
		return errors.New("the node type has an input pin but no Handle method")
	}
	if _, handles := built.(PinHandler); !handles && slices.ContainsFunc(nodeType.Inputs, func(pin flows.Pin) bool { return pin.Name != InputPin }) {
		return errors.New("the node type has further input pins but no HandlePin method")
	}
	n.output(OutputPin) // made now, since hops only read the map
	n.joinTraffic()
	return nil
}

// wireStep follows from names alone, so that idempotency keys outlast deploys.
func wireStep(flow string, w flows.Wire) uint64 {
	hash := fnv.New64a()
	_, _ = io.WriteString(hash, flow+" "+w.From.String()+" "+w.To.String())
	return hash.Sum64()
}

// Node gives the built node of that id, or nil.
func (g *Graph) Node(id string) Node {
	if n := g.nodes[id]; n != nil {
		return n.built
	}
	return nil
}

// Output gives the pin Output of a node of the graph.
func (g *Graph) Output(id string) *Output { return g.nodes[id].outputs[OutputPin] }

// Close releases what the nodes hold. No hop may be running.
func (g *Graph) Close() {
	for _, n := range g.nodes {
		if closer, ok := n.built.(io.Closer); ok {
			if err := closer.Close(); err != nil {
				g.log.Error().Err(err).Str("node", n.id).Msg("cannot close the node")
			}
		}
	}
}

// Traits gives the traits of a node of the graph.
func (g *Graph) Traits(id string) flows.Traits { return g.nodes[id].about.Traits }
