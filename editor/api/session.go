package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"pinflow/flows"
	"pinflow/runtime/auth"
)

// maxSessionBody bounds what anyone may send without being signed in.
const maxSessionBody = 8 << 10

// IsSessionCall reports whether a path is for signing in or out. Those calls need WithBrowser, and no credential.
func IsSessionCall(path string) bool {
	return path == "/api/session" || path == "/api/session/link" || path == "/api/session/account"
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
	SignedIn             bool   `json:"signedIn"`
	Name                 string `json:"name,omitempty"`
	HasPassword          bool   `json:"hasPassword" doc:"Without one, only a link signs in."`
	NeedsCurrentPassword bool   `json:"needsCurrentPassword,omitempty" doc:"Changing the account takes currentPassword."`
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
}

func sessionRoute[In any](s *server, op huma.Operation, handle func(context.Context, Browser, *In) (*sessionAnswer, error)) *huma.Operation {
	op.MaxBodyBytes = maxSessionBody
	return route(s, op, func(ctx context.Context, in *In) (*sessionAnswer, error) {
		browser, _ := ctx.Value(browserKey{}).(Browser)
		out, err := handle(ctx, browser, in)
		return out, sessionProblem(err)
	})
}

func sessionProblem(err error) error {
	if e, ok := errors.AsType[*auth.InvalidError](err); ok {
		return invalid(flows.Problem{Field: e.Field, Message: e.Message})
	}
	if e, ok := errors.AsType[*auth.TooManyGuessesError](err); ok {
		return failure(http.StatusTooManyRequests, e.Error())
	}
	for cause, code := range map[error]string{
		auth.ErrNoSession: "UNAUTHORIZED", auth.ErrWrongPassword: "WRONG_PASSWORD",
		auth.ErrLinkInvalid: "LINK_INVALID", auth.ErrLinkExpired: "LINK_EXPIRED", auth.ErrLinkUsed: "LINK_USED",
	} {
		if errors.Is(err, cause) {
			return coded(http.StatusUnauthorized, code, err.Error())
		}
	}
	return err
}

func describeSession(s auth.Session) Session {
	return Session{SignedIn: true, Name: s.Caller().Name, HasPassword: s.HasPassword(), NeedsCurrentPassword: s.NeedsCurrentPassword()}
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
	return s.handOver(b, session, "An account was changed"), nil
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
