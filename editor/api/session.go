package api

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"pinflow/flows"
	"pinflow/runtime/audit"
	"pinflow/runtime/auth"
)

// maxSessionBody bounds what anyone may send without being signed in.
const maxSessionBody = 8 << 10

// IsSessionCall reports whether a path is for signing in or out. Those calls need WithBrowser, and no credential.
func IsSessionCall(path string) bool {
	return path == "/api/session" || strings.HasPrefix(path, "/api/session/")
}

// Browser is what the session calls know of their caller.
type Browser struct {
	// Session is nil unless it is signed in.
	Session *auth.Session
	// Cookie is its session cookie, without a value.
	Cookie http.Cookie
	// Source is the network that it calls from.
	Source string
}

type browserKey struct{}

// WithBrowser hands a Browser to the session calls.
func WithBrowser(ctx context.Context, b Browser) context.Context {
	return context.WithValue(ctx, browserKey{}, b)
}

// Session says who is signed in.
type Session struct {
	SignedIn             bool              `json:"signedIn"`
	Name                 string            `json:"name,omitempty"`
	User                 string            `json:"user,omitempty" doc:"The user's id."`
	Role                 auth.Role         `json:"role,omitempty" enum:"Admin,Member,Viewer"`
	Permissions          []auth.Permission `json:"permissions,omitempty"`
	HasPassword          bool              `json:"hasPassword" doc:"Without one, only a link signs in."`
	NeedsCurrentPassword bool              `json:"needsCurrentPassword,omitempty" doc:"Changing the account takes currentPassword."`
}

// SignIn is a name and its password.
type SignIn struct {
	Name     string `json:"name"`
	Password string `json:"password"`
}

// SignInLink is a one-time link.
type SignInLink struct {
	Token string `json:"token" doc:"What follows # in the link."`
}

// Joining accepts an invitation.
type Joining struct {
	SignInLink
	SignIn
}

// Invited is what an invitation's link tells its holder.
type Invited struct {
	Name string    `json:"name"`
	Role auth.Role `json:"role" enum:"Admin,Member,Viewer"`
	By   string    `json:"by"`
}

// Account changes the signed-in user.
type Account struct {
	Name            string `json:"name"`
	Password        string `json:"password,omitempty" doc:"A new one, which signs all other browsers out."`
	CurrentPassword string `json:"currentPassword,omitempty"`
}

type sessionAnswer struct {
	SetCookie string `header:"Set-Cookie"`
	Body      Session
}

func (s *server) sessionRoutes() {
	s.api.OpenAPI().Components.SecuritySchemes["session"] = &huma.SecurityScheme{
		Type: "apiKey", In: "cookie", Name: "pinflow-*", Description: "The cookie that signing in sets. Its name depends on the server's address.",
	}
	open, signedIn := []map[string][]string{{}}, []map[string][]string{{"session": {}}}
	sessionRoute(s, operation("getSession", "GET /api/session", "Say who is signed in"), s.getSession).Security = open
	sessionRoute(s, operation("signIn", "POST /api/session", "Sign in with a name and password"), s.signIn).Security = open
	sessionRoute(s, operation("useSignInLink", "POST /api/session/link", "Sign in with a one-time link"), s.useLink).Security = open
	sessionRoute(s, operation("signOut", "DELETE /api/session", "Sign out"), s.signOut).Security = open
	sessionRoute(s, operation("changeAccount", "PUT /api/session/account", "Set the name and password"), s.changeAccount).Security = signedIn
	sessionRoute(s, operation("previewInvitation", "POST /api/session/invitation/preview", "Read an invitation without spending it"), s.previewInvitation).Security = open
	sessionRoute(s, operation("acceptInvitation", "POST /api/session/invitation", "Become a user by invitation, and sign in"), s.acceptInvitation).Security = open
}

func sessionRoute[In, Out any](s *server, op huma.Operation, handle func(context.Context, Browser, *In) (*Out, error)) *huma.Operation {
	op.MaxBodyBytes = maxSessionBody
	return route(s, op, func(ctx context.Context, in *In) (*Out, error) {
		browser, _ := ctx.Value(browserKey{}).(Browser)
		return handle(ctx, browser, in)
	})
}

// accessRefusal knows the errors of package auth.
func accessRefusal(err error) *Failure {
	if errors.Is(err, auth.ErrLastAdmin) {
		return coded(http.StatusConflict, "LAST_ADMIN", err.Error())
	}
	if e, ok := errors.AsType[*auth.InvalidError](err); ok {
		return invalid(flows.Problem{Field: e.Field, Message: e.Message})
	}
	if e, ok := errors.AsType[*auth.TooManyGuessesError](err); ok {
		return failure(http.StatusTooManyRequests, e.Error())
	}
	for cause, code := range map[error]string{
		auth.ErrNoSession: "UNAUTHORIZED", auth.ErrWrongPassword: "WRONG_PASSWORD",
		auth.ErrLinkInvalid: "LINK_INVALID", auth.ErrLinkExpired: "LINK_EXPIRED", auth.ErrLinkUsed: "LINK_USED",
		auth.ErrInvitationInvalid: "LINK_INVALID", auth.ErrInvitationExpired: "LINK_EXPIRED",
	} {
		if errors.Is(err, cause) {
			return coded(http.StatusUnauthorized, code, err.Error())
		}
	}
	return nil
}

func describeSession(s auth.Session) Session {
	caller := s.Caller()
	return Session{
		SignedIn: true, Name: caller.Name, User: caller.User, Role: caller.Role, Permissions: caller.Role.Permissions(),
		HasPassword: s.HasPassword(), NeedsCurrentPassword: s.NeedsCurrentPassword(),
	}
}

func (s *server) getSession(ctx context.Context, b Browser, _ *nothing) (*sessionAnswer, error) {
	if b.Session != nil {
		return &sessionAnswer{Body: describeSession(*b.Session)}, nil
	}
	hasPassword, err := s.auth.HasPassword(ctx)
	return &sessionAnswer{Body: Session{HasPassword: hasPassword}}, err
}

func (s *server) signIn(ctx context.Context, b Browser, in *struct{ Body SignIn }) (*sessionAnswer, error) {
	session, err := s.auth.SignIn(ctx, in.Body.Name, in.Body.Password, b.Source)
	if errors.Is(err, auth.ErrWrongPassword) {
		// The name stays out, as it is often a password in the wrong field.
		s.log.Warn().Str("from", b.Source).Msg("A sign-in had the wrong name or password")
	}
	if err != nil {
		return nil, err
	}
	return s.handOver(b, session, "Signed in with a password"), nil
}

func (s *server) useLink(ctx context.Context, b Browser, in *struct{ Body SignInLink }) (*sessionAnswer, error) {
	session, err := s.auth.UseLink(ctx, in.Body.Token)
	if err != nil {
		return nil, err
	}
	return s.handOver(b, session, "Signed in with a link"), nil
}

func (s *server) changeAccount(ctx context.Context, b Browser, in *struct{ Body Account }) (*sessionAnswer, error) {
	if b.Session == nil {
		return nil, auth.ErrNoSession
	}
	session, err := s.auth.ChangeAccount(ctx, *b.Session, auth.Account(in.Body), b.Source)
	if err != nil {
		return nil, err
	}
	what := "the name " + session.Caller().Name
	if in.Body.Password != "" {
		what += " and a new password"
	}
	s.Audit.Record(ctx, audit.Entry{Action: audit.ChangeAccount, What: what})
	return s.handOver(b, session, "An account was changed"), nil
}

func (s *server) previewInvitation(ctx context.Context, _ Browser, in *struct{ Body SignInLink }) (*answer[Invited], error) {
	found, err := s.auth.Invitation(ctx, in.Body.Token)
	return &answer[Invited]{Invited{Name: found.Name, Role: found.Role, By: found.CreatedBy}}, err
}

func (s *server) acceptInvitation(ctx context.Context, b Browser, in *struct{ Body Joining }) (*sessionAnswer, error) {
	session, invitation, err := s.auth.Accept(ctx, in.Body.Token, in.Body.Name, in.Body.Password)
	if err != nil {
		return nil, err
	}
	s.Audit.Record(auth.WithCaller(ctx, session.Caller()), teamEntry(audit.Join, "the invitation for "+invitation.Name, invitation.Role, ""))
	return s.handOver(b, session, "Joined by invitation"), nil
}

// handOver gives a browser its session's cookie, and logs why.
func (s *server) handOver(b Browser, session auth.Session, event string) *sessionAnswer {
	s.log.Info().Str("user", session.Caller().Name).Str("from", b.Source).Msg(event)
	b.Cookie.Value, b.Cookie.MaxAge = session.Token, int(time.Until(session.Expires()).Seconds())
	return &sessionAnswer{SetCookie: b.Cookie.String(), Body: describeSession(session)}
}

func (s *server) signOut(ctx context.Context, b Browser, _ *nothing) (*sessionAnswer, error) {
	if b.Session != nil {
		if err := s.auth.SignOut(ctx, *b.Session); err != nil {
			return nil, err
		}
	}
	out, err := s.getSession(ctx, Browser{}, nil)
	b.Cookie.MaxAge = -1
	out.SetCookie = b.Cookie.String()
	return out, err
}
