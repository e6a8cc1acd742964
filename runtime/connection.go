package runtime

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime/store"
)

// maxTestTime bounds a test whatever the node's own time limit is.
const maxTestTime = time.Minute

// ConnectionTest is what a node's Test button found.
type ConnectionTest struct {
	OK      bool   `json:"ok"`
	Message string `json:"message" doc:"What was reached, or why not."`
}

// TestConnection tries the connection of a draft's node. The error is flows.Problems if the node cannot be built.
func (r *Runtime) TestConnection(ctx context.Context, flow, id string) (ConnectionTest, error) {
	draft, err := r.Drafts.Get(ctx, flow)
	if err != nil {
		return ConnectionTest{}, err
	}
	// Among them is a typed secret that has been pointed at another destination.
	problems := slices.DeleteFunc(draft.Problems, func(p flows.Problem) bool { return p.Node != id })
	if err := problems.Err(); err != nil {
		return ConnectionTest{}, err
	}
	at := slices.IndexFunc(draft.Flow.Nodes, func(n flows.Node) bool { return n.ID == id })
	if at < 0 {
		return ConnectionTest{}, fmt.Errorf("node %q: %w", id, store.ErrNotFound)
	}
	node, untestable := draft.Flow.Nodes[at], flows.Problems{{Node: id, Message: "this type of node has no connection to test"}}
	if !slices.ContainsFunc(r.Catalogue.Types(), func(t flows.NodeType) bool { return t.Name == node.Type && t.Traits.Testable }) {
		return ConnectionTest{}, untestable
	}
	scopes := expression.NewPool(r.Values)
	graph, err := r.Catalogue.Compile(&flows.Flow{ID: flow, Nodes: []flows.Node{node}}, engine.Environment{
		Scopes: scopes, Log: r.log, Limits: r.Limits,
		Attach: func(flows.Node) (*engine.NodeState, engine.Inlet) { return &engine.NodeState{}, blankInlet{} },
	})
	if err != nil {
		return ConnectionTest{}, err
	}
	defer graph.Close()
	tester, ok := graph.Node(id).(engine.ConnectionTester)
	if !ok {
		return ConnectionTest{}, untestable
	}
	ctx, cancel := context.WithTimeout(ctx, maxTestTime)
	defer cancel()
	scope := scopes.Get()
	defer scope.Release()
	message, err := tester.TestConnection(ctx, scope)
	if err != nil {
		message = record.AsError(err).Message
	}
	return ConnectionTest{OK: err == nil, Message: scope.Redact(message)}, nil
}

// blankInlet is for a node that is built and never run.
type blankInlet struct{ engine.Inlet }

func (blankInlet) Recall(string) ([]byte, error) { return nil, nil }
