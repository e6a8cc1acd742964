package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"pinflow/engine/expression"
	"pinflow/flows"
)

// The values of Auth.Type.
const (
	authLocal     = "Local"
	authPublic    = "Public"
	authBearer    = "Bearer"
	authBasic     = "Basic"
	authSignature = "Signature"
	authAPIKey    = "ApiKey"
	authOAuth2    = "OAuth2"
)

// inAuth is evaluated for each request, so that a changed secret holds at once.
type inAuth struct {
	Type     string          `default:"Local" choices:"Local,Public,Bearer,Basic,Signature" help:"Local admits only programs on this machine, and Public admits anyone. Bearer asks for a token, Basic for a user and password, and Signature checks a signed webhook, as from Stripe, Shopify or GitHub."`
	Token    expression.Text `for:"Bearer" required:"true" secret:"value" help:"What callers must send as Authorization: Bearer …"`
	User     expression.Text `for:"Basic" required:"true" help:"The user name that callers must give."`
	Password expression.Text `for:"Basic" required:"true" secret:"value" help:"The password that callers must give."`
	Scheme   string          `for:"Signature" default:"StandardWebhooks" choices:"StandardWebhooks,Stripe,Shopify,GitHub,Hmac" help:"How the sender signs. Hmac fits most senders that are not listed."`
	Secret   expression.Text `for:"Signature" required:"true" secret:"value" help:"The signing secret that the sender gave you."`
	signing
}

func (a *inAuth) problems() (problems []flows.Problem) {
	for _, field := range []textField{{"Auth.Token", a.Token}, {"Auth.User", a.User}, {"Auth.Password", a.Password}, {"Auth.Secret", a.Secret}} {
		if field.text.Reads().Record {
			problems = append(problems, flows.Problem{Field: field.name, Message: "cannot come from the request that it is to check; use secrets or globals"})
		}
	}
	if a.Type == authSignature {
		problems = append(problems, a.signatureProblems()...)
	}
	return problems
}

// admit checks all that can be checked before the body is read.
func (n *httpIn) admit(r *http.Request) *problem {
	auth := &n.cfg.Auth
	switch auth.Type {
	case authPublic, authSignature:
		return nil
	case authBearer:
		scheme, token, _ := strings.Cut(first(r.Header, "Authorization"), " ")
		if strings.EqualFold(scheme, authBearer) && n.matches(auth.Token, strings.TrimSpace(token)) {
			return nil
		}
		return unauthorized("Send the right token as Authorization: Bearer TOKEN.").with("WWW-Authenticate", authBearer)
	case authBasic:
		user, password, _ := r.BasicAuth()
		if userRight, passwordRight := n.matches(auth.User, user), n.matches(auth.Password, password); userRight && passwordRight {
			return nil
		}
		return unauthorized("Send the right user and password.").with("WWW-Authenticate", `Basic realm="Pinflow", charset="UTF-8"`)
	}
	if why := notLocal(r); why != "" {
		return refuse(http.StatusForbidden, "LOCAL_ONLY", "This path takes only direct requests from its own machine, and this one "+why+
			". To admit it, set the HTTP in node's Auth to Bearer, Basic, Signature or Public.")
	}
	return nil
}

func unauthorized(detail string) *problem {
	return refuse(http.StatusUnauthorized, "UNAUTHORIZED", detail)
}

// expected gives a credential, or nothing if it is not there.
func (n *httpIn) expected(credential expression.Text) string {
	scope := n.scopes.Get()
	defer scope.Release()
	value, err := credential.Eval(scope)
	if err != nil {
		n.log.Error().Msg("nobody is admitted: " + scope.Redact(err.Error()))
		return ""
	}
	return value
}

// matches compares hashes, so that its time gives away neither text nor length. Nothing matches an empty credential.
func (n *httpIn) matches(credential expression.Text, given string) bool {
	expected := n.expected(credential)
	want, got := sha256.Sum256([]byte(expected)), sha256.Sum256([]byte(given))
	return subtle.ConstantTimeCompare(want[:], got[:]) == 1 && expected != ""
}

// notLocal says why a request is not a direct one from this machine, or nothing if it is.
func notLocal(r *http.Request) string {
	if peer, err := netip.ParseAddrPort(r.RemoteAddr); err != nil || !peer.Addr().IsLoopback() {
		return "came from another machine"
	}
	// A site can point its own name at this machine, and its pages then count as the same origin.
	if !isLocalHost((&url.URL{Host: r.Host}).Hostname()) {
		return "was sent to a name other than localhost"
	}
	for name := range r.Header {
		if isProxyHeader(name) {
			return "came through a proxy"
		}
	}
	origin, site := first(r.Header, "Origin"), first(r.Header, "Sec-Fetch-Site")
	_, originHost, _ := strings.Cut(origin, "://")
	if origin != "" && !strings.EqualFold(originHost, r.Host) || site != "" && site != "same-origin" && site != "none" {
		return "came from another site's page"
	}
	return ""
}

func isProxyHeader(name string) bool {
	switch name {
	case "Forwarded", "Via", "X-Real-Ip", "X-Client-Ip", "True-Client-Ip", "Cf-Connecting-Ip", "Fly-Client-Ip", "X-Original-Forwarded-For", "X-Envoy-External-Address":
		return true
	}
	return strings.HasPrefix(name, "X-Forwarded")
}

func isLocalHost(host string) bool {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		return true
	}
	addr, err := netip.ParseAddr(host)
	return err == nil && (addr.IsLoopback() || addr.IsUnspecified())
}

func publicURLIsLocal(publicURL string) bool {
	u, err := url.Parse(publicURL)
	return publicURL == "" || err == nil && isLocalHost(u.Hostname())
}
