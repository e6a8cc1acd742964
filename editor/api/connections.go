package api

import (
	"context"

	"pinflow/runtime"
)

func (s *server) connectionRoute() {
	route(s, operation("testNode", "POST /api/flows/{id}/nodes/{node}/test", "Try the connection of a draft's node, and change nothing there"), s.testNode)
}

func (s *server) testNode(ctx context.Context, in *NodePath) (*answer[runtime.ConnectionTest], error) {
	result, err := s.TestConnection(ctx, in.ID, in.Node)
	return &answer[runtime.ConnectionTest]{result}, err
}
