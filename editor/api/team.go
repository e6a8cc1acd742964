package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"pinflow/runtime/audit"
	"pinflow/runtime/auth"
)

func (s *server) teamRoutes() {
	creating := func(op huma.Operation) huma.Operation {
		op.DefaultStatus = http.StatusCreated
		return op
	}
	route(s, operation("listUsers", "GET /api/users", "List the users, in the order in which they joined"), whole(s.auth.Users))
	route(s, operation("setRole", "PUT /api/users/{id}/role", "Change a user's role"), s.setRole)
	route(s, operation("removeUser", "DELETE /api/users/{id}", "Remove a user, and sign them out"), s.removeUser)
	route(s, operation("listInvitations", "GET /api/invitations", "List the open invitations"), whole(s.auth.Invitations))
	route(s, creating(operation("invite", "POST /api/invitations", "Make a link with which one person can join")), s.invite)
	route(s, operation("withdrawInvitation", "DELETE /api/invitations/{id}", "Withdraw an invitation"), s.withdraw)
	route(s, operation("listTokens", "GET /api/tokens", "List the API tokens, without their secrets"), whole(s.auth.Tokens))
	route(s, creating(operation("createToken", "POST /api/tokens", "Make an API token")), s.createToken)
	route(s, operation("revokeToken", "DELETE /api/tokens/{id}", "Revoke an API token"), s.revokeToken)
}

func whole[T any](list func(context.Context) ([]T, error)) func(context.Context, *nothing) (*answer[List[T]], error) {
	return func(ctx context.Context, _ *nothing) (*answer[List[T]], error) {
		items, err := list(ctx)
		return wholeList(items, same), err
	}
}

type editorURLKey struct{}

// WithEditorURL says where the caller's colleagues find the editor.
func WithEditorURL(ctx context.Context, url string) context.Context {
	return context.WithValue(ctx, editorURLKey{}, url)
}

// TeamChange names a user, an invitation or a token.
type TeamChange struct {
	ID string `path:"id"`
	Because
}

// NewRole is a user's role.
type NewRole struct {
	Role auth.Role `json:"role" enum:"Admin,Member,Viewer"`
}

// NewGrant asks for an invitation or a token.
type NewGrant struct {
	Name string `json:"name" doc:"Who or what it is for."`
	NewRole
}

// CreatedInvitation is the only answer that has an invitation's link.
type CreatedInvitation struct {
	auth.Invitation
	Link string `json:"link"`
}

// CreatedToken is the only answer that has a token's secret.
type CreatedToken struct {
	auth.Token
	Secret string `json:"secret" doc:"What follows Authorization: Bearer."`
}

func teamEntry(action audit.Action, name string, role auth.Role, reason string) audit.Entry {
	return audit.Entry{Action: action, What: fmt.Sprintf("%s (%s)", name, role), Reason: reason}
}

func (s *server) setRole(ctx context.Context, in *struct {
	TeamChange
	Body NewRole
},
) (*nothing, error) {
	before, err := s.auth.SetRole(ctx, in.ID, in.Body.Role)
	what := fmt.Sprintf("%s, from %s to %s", before.Name, before.Role, in.Body.Role)
	return nil, s.audited(ctx, err, audit.Entry{Action: audit.ChangeRole, What: what, Reason: in.Reason})
}

func (s *server) removeUser(ctx context.Context, in *TeamChange) (*nothing, error) {
	gone, err := s.auth.Remove(ctx, in.ID)
	return nil, s.audited(ctx, err, teamEntry(audit.RemoveUser, gone.Name, gone.Role, in.Reason))
}

func (s *server) invite(ctx context.Context, in *struct{ Body NewGrant }) (*answer[CreatedInvitation], error) {
	made, secret, err := s.auth.Invite(ctx, in.Body.Name, in.Body.Role)
	editor, _ := ctx.Value(editorURLKey{}).(string)
	// No browser sends a fragment, so no log or link preview gets the secret.
	out := &answer[CreatedInvitation]{CreatedInvitation{made, editor + "/invite#" + secret}}
	return out, s.audited(ctx, err, teamEntry(audit.Invite, made.Name, made.Role, ""))
}

func (s *server) withdraw(ctx context.Context, in *TeamChange) (*nothing, error) {
	gone, err := s.auth.Withdraw(ctx, in.ID)
	return nil, s.audited(ctx, err, teamEntry(audit.WithdrawInvitation, gone.Name, gone.Role, in.Reason))
}

func (s *server) createToken(ctx context.Context, in *struct{ Body NewGrant }) (*answer[CreatedToken], error) {
	made, secret, err := s.auth.NewToken(ctx, in.Body.Name, in.Body.Role)
	return &answer[CreatedToken]{CreatedToken{made, secret}}, s.audited(ctx, err, teamEntry(audit.CreateToken, made.Name, made.Role, ""))
}

func (s *server) revokeToken(ctx context.Context, in *TeamChange) (*nothing, error) {
	gone, err := s.auth.Revoke(ctx, in.ID)
	return nil, s.audited(ctx, err, teamEntry(audit.RevokeToken, gone.Name, gone.Role, in.Reason))
}
