package web

import (
	"encoding/base64"
	"net/http"

	"golang.org/x/net/http/httpguts"

	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
)

type clientAuth struct {
	Type         string          `default:"None" choices:"None,ApiKey,Bearer,Basic,OAuth2" help:"The other system's manual says which it wants. OAuth2 means its client credentials flow."`
	Header       string          `for:"ApiKey" default:"X-Api-Key" help:"The header that carries the key."`
	Key          expression.Text `for:"ApiKey" required:"true" secret:"value" help:"The API key."`
	Token        expression.Text `for:"Bearer" required:"true" secret:"value" help:"The token, without the word Bearer."`
	User         expression.Text `for:"Basic" required:"true" help:"The user name."`
	Password     expression.Text `for:"Basic" secret:"value" help:"The password."`
	TokenURL     expression.Text `name:"TokenUrl" for:"OAuth2" required:"true" secret:"url" example:"https://login.example.com/oauth/token" help:"The address that hands out tokens."`
	ClientID     expression.Text `name:"ClientId" for:"OAuth2" required:"true" help:"The id that the other system gave you."`
	ClientSecret expression.Text `for:"OAuth2" required:"true" secret:"value" help:"The secret that goes with the id."`
	Scopes       []string        `for:"OAuth2" help:"The permissions to ask for, if the other system wants any named."`
}

func (a *clientAuth) problems() []flows.Problem {
	if a.Type == authAPIKey && !httpguts.ValidHeaderFieldName(a.Header) {
		return []flows.Problem{{Field: "Auth.Header", Message: badHeaderName(a.Header)}}
	}
	if a.Type != authOAuth2 {
		return nil
	}
	if address, err := newURLTemplate(a.TokenURL); err != nil {
		return []flows.Problem{{Field: "Auth.TokenUrl", Message: err.Error()}}
	} else if address.recordHost {
		return []flows.Problem{{Field: "Auth.TokenUrl", Message: "the host that gets the client secret cannot come from record data"}}
	}
	return nil
}

// credential gives the secret field of the chosen type.
func (a *clientAuth) credential() textField {
	switch a.Type {
	case authAPIKey:
		return textField{"Auth.Key", a.Key}
	case authBearer:
		return textField{"Auth.Token", a.Token}
	case authBasic:
		return textField{"Auth.Password", a.Password}
	case authOAuth2:
		return textField{"Auth.ClientSecret", a.ClientSecret}
	default:
		return textField{}
	}
}

// header gives the name of the header that carries the credential.
func (a *clientAuth) header() string {
	if a.Type == authAPIKey {
		return http.CanonicalHeaderKey(a.Header)
	}
	return "Authorization"
}

// authorize puts a call's credential into its header, or for OAuth2 notes what a token is to be fetched with.
func (n *httpClient) authorize(c *call) error {
	auth := &n.cfg.Auth
	if user := c.url.User; user != nil {
		password, _ := user.Password()
		c.set("Authorization", "Basic "+basic(c.scope, user.Username(), password))
	}
	credential := auth.credential()
	if credential.name == "" {
		return nil
	}
	secret, err := credential.text.Eval(c.scope)
	if err != nil {
		return err
	}
	if secret == "" && auth.Type != authBasic {
		return record.Failed(record.TypeExpression, "%s is empty", credential.name)
	}
	conceal(c.scope, secret)
	switch auth.Type {
	case authBasic:
		var user string
		user, err = auth.User.Eval(c.scope)
		secret = "Basic " + basic(c.scope, user, secret)
	case authOAuth2:
		c.grant, err = n.tokens.grant(c.scope, secret)
		return err
	case authBearer:
		secret = "Bearer " + conceal(c.scope, oneLine(secret))
	default:
		secret = conceal(c.scope, oneLine(secret))
	}
	c.set(n.authHeader, secret)
	return err
}

func basic(scope *expression.Scope, user, password string) string {
	return conceal(scope, base64.StdEncoding.EncodeToString([]byte(user+":"+conceal(scope, password))))
}

// conceal keeps a credential out of the hop's errors and logs, and gives it back.
func conceal(scope *expression.Scope, credential string) string {
	if credential != "" {
		scope.Conceal(credential)
	}
	return credential
}
