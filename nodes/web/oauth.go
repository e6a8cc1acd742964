package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"pinflow/engine/expression"
	"pinflow/engine/record"
)

// maxGrants bounds the tokens of one node, whose credentials can differ by partner or record.
const maxGrants = 256

// tokens keeps a node's OAuth2 tokens.
type tokens struct {
	auth    *clientAuth
	address *urlTemplate
	client  *http.Client

	mu     sync.Mutex
	grants map[grantKey]*grant
}

type grantKey struct{ url, id, secret string }

// grant is one set of credentials with its current token.
type grant struct {
	config clientcredentials.Config
	url    *url.URL
	client *http.Client
	// held has the token while nobody is using or replacing it, so that one call fetches and the others wait.
	held chan *oauth2.Token
}

func newTokens(auth *clientAuth, transport http.RoundTripper) (*tokens, error) {
	address, err := newURLTemplate(auth.TokenURL)
	// A redirect would carry the client secret along.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &tokens{auth: auth, address: address, client: &http.Client{Transport: transport, CheckRedirect: stay}, grants: map[grantKey]*grant{}}, err
}

func (t *tokens) grant(scope *expression.Scope, secret string) (*grant, error) {
	address, err := t.address.build(scope)
	if err != nil {
		return nil, err
	}
	id, err := t.auth.ClientID.Eval(scope)
	if err != nil {
		return nil, err
	}
	key := grantKey{address.String(), id, secret}
	t.mu.Lock()
	defer t.mu.Unlock()
	g := t.grants[key]
	if g == nil {
		if len(t.grants) == maxGrants {
			clear(t.grants)
		}
		g = &grant{url: address, client: t.client, held: make(chan *oauth2.Token, 1),
			config: clientcredentials.Config{TokenURL: key.url, ClientID: id, ClientSecret: secret, Scopes: t.auth.Scopes}}
		g.held <- nil
		t.grants[key] = g
	}
	return g, nil
}

// token gives a valid token other than the refused one.
func (g *grant) token(ctx context.Context, refused string) (string, error) {
	var token *oauth2.Token
	select {
	case token = <-g.held:
	case <-ctx.Done():
		return "", ctx.Err()
	}
	defer func() { g.held <- token }()
	if !token.Valid() || token.AccessToken == refused {
		var err error
		if token, err = g.config.Token(context.WithValue(ctx, oauth2.HTTPClient, g.client)); err != nil {
			return "", err
		}
	}
	return token.AccessToken, nil
}

// tokenFailure words a failed fetch of a token as a call's own failure would be.
func (n *httpClient) tokenFailure(ctx context.Context, c *call, err error) *record.Error {
	g := c.grant
	basic(c.scope, url.QueryEscape(g.config.ClientID), url.QueryEscape(g.config.ClientSecret))
	concealQuery(c.scope, g.url)
	var failure *record.Error
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		failure = statusFailure(refusal.Response, errorText(c.scope, refusal.Body))
	} else {
		failure = networkFailure(ctx, g.url, n.timeouts.timeout, err)
	}
	failure.Causes = append(failure.Causes, failure.Type+": no OAuth2 token from "+destination(g.url))
	return failure
}
