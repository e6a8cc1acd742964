package mail

import (
	"crypto/x509"
	"errors"
	netmail "net/mail"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"
	"golang.org/x/net/idna"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/nodes/breaker"
	"pinflow/nodes/connection"
)

// Route is the part of a config that says how a mail gets to whom.
type Route struct {
	Connection expression.Text `required:"true" secret:"url" example:"smtp://user:password@mail.example.com:587" help:"The mail server. smtp:// insists on STARTTLS, and smtps:// is encrypted from the start. For a relay with no login and no encryption, add ?tls=off."`
	From       expression.Text `example:"Orders <orders@example.com>" help:"The sender. Leave it out if that is the login's address."`
	To         expression.Text `required:"true" example:"ops@example.com, {{ partner.contact }}" help:"The recipients, with commas between them."`

	CaCertificate  string  `advanced:"true" help:"For a server whose certificate comes from a private authority: that authority's certificate, in PEM form."`
	TimeoutSeconds float64 `default:"30" min:"0.001" max:"86400" advanced:"true" help:"How long one mail may take."`
	breaker.Config
}

// Check leaves to each mail only what depends on an expression's value.
func (c Route) Check() (problems []flows.Problem) {
	note := func(field string, err error) {
		if err != nil {
			problems = append(problems, flows.Problem{Field: field, Message: err.Error()})
		}
	}
	sample, err := connection.Check(c.Connection, schemes...)
	if sample != nil {
		_, err = readServer(sample)
	}
	note("Connection", err)
	if _, fixed := c.From.Literal(); fixed && !c.From.IsZero() {
		_, err = c.from(nil)
		note("From", err)
	}
	if _, fixed := c.To.Literal(); fixed && !c.To.IsZero() {
		_, err = addresses(c.To, nil)
		note("To", err)
	}
	_, err = connection.Authorities(c.CaCertificate)
	note("CaCertificate", err)
	return problems
}

func (c *Route) from(scope *expression.Scope) (*netmail.Address, error) {
	found, err := addresses(c.From, scope)
	if err != nil {
		return nil, err
	}
	if len(found) > 1 {
		return nil, errors.New("a mail has one sender; put a name with a comma in quotes")
	}
	return found[0], nil
}

// sender addresses and sends one node's mail.
type sender struct {
	*breaker.Gate
	route       Route
	authorities *x509.CertPool
	timeout     time.Duration
}

func newSender(route Route, breakers *breaker.Set) (*sender, error) {
	authorities, err := connection.Authorities(route.CaCertificate)
	timeout := time.Duration(route.TimeoutSeconds * float64(time.Second))
	return &sender{breakers.Gate(route.Config), route, authorities, timeout}, err
}

// letter is one mail, with every value worked out.
type letter struct {
	*gomail.Msg
	server server
	scope  *expression.Scope
	// skip, if it is set, is told of each recipient that is refused, and the others still get the mail.
	skip func(refusal *record.Error)
}

func (s *sender) connection(scope *expression.Scope) (found server, err error) {
	u, err := connection.Build(s.route.Connection, scope, schemes...)
	if err == nil {
		found, err = readServer(u)
	}
	return found, inField("Connection", err)
}

// address begins a letter that has everything but its content.
func (s *sender) address(h *engine.Hop, scope *expression.Scope, via server, subject string) (*letter, error) {
	to, err := addresses(s.route.To, scope)
	if err != nil {
		return nil, inField("To", err)
	}
	from := via.sender()
	if !s.route.From.IsZero() {
		if from, err = s.route.from(scope); err != nil {
			return nil, inField("From", err)
		}
	}
	l := &letter{Msg: gomail.NewMsg(gomail.WithNoDefaultUserAgent()), server: via, scope: scope}
	l.FromMailAddress(from)
	l.ToMailAddress(to...)
	l.Subject(oneLine(subject))
	domain, _ := idna.ToASCII(from.Address[strings.LastIndexByte(from.Address, '@')+1:])
	l.SetMessageIDWithValue(h.Delivery().String() + "@" + domain)
	// It keeps out-of-office replies away.
	l.SetGenHeader("Auto-Submitted", "auto-generated")
	return l, nil
}

func (s *sender) send(h *engine.Hop, l *letter) error {
	return s.Call(h, l.server.String(), func() (breaker.Outcome, *record.Error) { return s.converse(h.Context(), l, l.transmit) })
}

// inField names the field whose value is of no use. An expression's own failure names the expression.
func inField(field string, err error) error {
	if _, named := errors.AsType[*record.Error](err); err == nil || named {
		return err
	}
	return record.Failed(record.TypeExpression, "%s: %v", field, err)
}
