package api

import (
	"context"

	"pinflow/runtime/store"
)

func (s *server) processRoute() {
	route(s, operation("listProcesses", "GET /api/processes", "List the live processes that share the store, oldest first"),
		func(ctx context.Context, _ *nothing) (*answer[List[store.Process]], error) {
			alive, err := s.Store.Processes(ctx)
			return wholeList(alive, same), err
		})
}
