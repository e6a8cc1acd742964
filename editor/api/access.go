package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"pinflow/runtime/auth"
)

// statePermissions puts each operation's permissions in the document, and notes them by route. It comes after all routes.
func (s *server) statePermissions() {
	s.needed = map[string]needs{}
	for _, item := range s.api.OpenAPI().Paths {
		for _, op := range []*huma.Operation{item.Get, item.Head, item.Post, item.Put, item.Patch, item.Delete} {
			if op == nil {
				continue
			}
			if needed, stated := permissions[op.OperationID]; stated {
				op.Extensions = map[string]any{"x-permissions": needed}
				s.needed[op.Method+" "+op.Path] = needed
			}
		}
	}
	choices := s.api.OpenAPI().Components.Schemas.Map()["Session"].Properties["permissions"].Items
	for _, permission := range auth.Admin.Permissions() {
		choices.Enum = append(choices.Enum, permission)
	}
}

// refusal gives nil if the caller may use a route.
func (s *server) refusal(ctx context.Context, pattern string) *Failure {
	needed, stated := s.needed[pattern]
	if !stated {
		needed = needs{auth.ManageServer}
	}
	for _, permission := range needed {
		if !may(ctx, permission) {
			return forbidden(ctx, "this call", permission)
		}
	}
	return nil
}

func may(ctx context.Context, permission auth.Permission) bool {
	return auth.CallerOf(ctx).Role.May(permission)
}

func forbidden(ctx context.Context, what string, permission auth.Permission) *Failure {
	return failure(http.StatusForbidden, fmt.Sprintf("%s needs the permission %s, which the role %s does not have", what, permission, auth.CallerOf(ctx).Role))
}
