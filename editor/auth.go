package editor

import (
	"bufio"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"strings"

	"github.com/gorilla/websocket"
	"github.com/rs/zerolog"

	"pinflow/editor/api"
	"pinflow/runtime/auth"
	"pinflow/runtime/store"
)

// guard lets a request through to the API with a token or a browser's session, and notes its caller.
type guard struct {
	next       http.Handler
	auth       *auth.Auth
	address    *address
	adminToken string
	log        zerolog.Logger
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r = r.WithContext(api.WithEditorURL(r.Context(), g.address.editorURL(r)))
	cookie := g.address.cookie(r)
	if api.IsSessionCall(r.URL.Path) {
		g.serveBrowser(w, r, cookie)
		return
	}
	ctx, secret := r.Context(), bearerOf(r)
	switch caller, err := g.bearer(ctx, secret); {
	case err == nil:
		if websocket.IsWebSocketUpgrade(r) && caller != auth.AdminToken {
			w = &sessionSocket{ResponseWriter: w, awaitEnd: func() bool { return g.auth.AwaitRevoked(ctx, secret) }}
		}
		// No page can make a browser send a token, so neither Host nor Origin matters.
		g.next.ServeHTTP(w, r.WithContext(auth.WithCaller(ctx, caller)))
	case !errors.Is(err, auth.ErrNoToken):
		g.fail(ctx, w, err)
	case r.URL.Path != metricsPath && len(r.CookiesNamed(cookie.Name)) > 0:
		g.serveBrowser(w, r, cookie)
	default:
		refuseStranger(w)
	}
}

func refuseStranger(w http.ResponseWriter) {
	w.Header().Set("WWW-Authenticate", `Bearer realm="pinflow"`)
	api.Refuse(w, http.StatusUnauthorized,
		"sign in, or send Authorization: Bearer with an API token that has not been revoked, or with the server's admin token (PINFLOW_ADMIN_TOKEN, or else admin-token in its data folder)")
}

func (g *guard) fail(ctx context.Context, w http.ResponseWriter, err error) {
	if errors.Is(err, store.ErrAway) {
		api.Refuse(w, http.StatusServiceUnavailable, store.ErrAway.Error())
		return
	}
	if ctx.Err() == nil {
		g.log.Error().Err(err).Msg("cannot tell who calls")
	}
	api.Refuse(w, http.StatusInternalServerError, "the session or token cannot be read; the server's log says why")
}

func bearerOf(r *http.Request) string {
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	return ""
}

func (g *guard) bearer(ctx context.Context, secret string) (auth.Caller, error) {
	if secret == "" {
		return auth.Caller{}, auth.ErrNoToken
	}
	// Digests are compared, so that the time taken does not tell the token's length either.
	want, got := sha256.Sum256([]byte(g.adminToken)), sha256.Sum256([]byte(secret))
	if subtle.ConstantTimeCompare(got[:], want[:]) == 1 {
		return auth.AdminToken, nil
	}
	return g.auth.Bearer(ctx, secret)
}

func (g *guard) serveBrowser(w http.ResponseWriter, r *http.Request, cookie http.Cookie) {
	if err := g.address.checkBrowser(r); err != nil {
		api.Refuse(w, http.StatusForbidden, err.Error())
		return
	}
	ctx := r.Context()
	session, err := g.session(ctx, r.CookiesNamed(cookie.Name))
	switch {
	case err != nil:
		g.fail(ctx, w, err)
		return
	case session != nil:
		ctx = auth.WithCaller(ctx, session.Caller())
		if websocket.IsWebSocketUpgrade(r) {
			w = &sessionSocket{ResponseWriter: w, awaitEnd: func() bool { return g.auth.AwaitEnd(r.Context(), *session) }}
		}
	case !api.IsSessionCall(r.URL.Path):
		refuseStranger(w)
		return
	}
	g.next.ServeHTTP(w, r.WithContext(api.WithBrowser(ctx, api.Browser{Session: session, Cookie: cookie, Source: g.address.source(r)})))
}

// maxCookiesTried bounds the reads that one request can cause.
const maxCookiesTried = 8

// session gives nil if no cookie has one. There may be several, if a neighbour on this host has set the same name.
func (g *guard) session(ctx context.Context, cookies []*http.Cookie) (*auth.Session, error) {
	for _, cookie := range cookies[:min(len(cookies), maxCookiesTried)] {
		if session, err := g.auth.Session(ctx, cookie.Value); !errors.Is(err, auth.ErrNoSession) {
			return &session, err
		}
	}
	return nil, nil
}

// sessionSocket closes a WebSocket when the session or token that opened it ends, or gets another role.
type sessionSocket struct {
	http.ResponseWriter
	awaitEnd func() bool
}

func (s *sessionSocket) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(s.ResponseWriter).Hijack()
	if err == nil {
		go func() {
			if s.awaitEnd() {
				conn.Close()
			}
		}()
	}
	return conn, buffered, err
}
