package mail

import (
	"bytes"
	"cmp"
	"html"
	"net/textproto"
	"strings"
	"unicode/utf8"

	gomail "github.com/wneessen/go-mail"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/nodes/breaker"
)

type smtpConfig struct {
	Route
	Subject expression.Text `default:"Message from Pinflow" example:"Order {{ payload.id }} has shipped" help:"One line; line breaks become spaces."`
	Body    expression.Text `help:"The text. Leave it out to send the payload."`
	Attach  expression.Text `example:"order-{{ payload.id }}.json" help:"Attaches the payload as a file of this name."`
	HTML    bool            `name:"Html" advanced:"true" help:"Body is HTML. Values from the record are escaped for you."`
}

// SMTP is the node type smtp.
func SMTP(breakers *breaker.Set) *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "smtp", Title: "Send mail", Group: "Destinations", Icon: "mail",
		Summary: "Sends a mail through an SMTP server.",
		Help: "With only `Connection` and `To` set, it mails the payload as text. A value from the record can stand for one recipient, never for several.\n\n" +
			"The node fails if the server cannot be reached or refuses the mail or any recipient; then nobody gets it. Put a Retry before it to try again. " +
			"Each attempt has the same `Message-ID`, so a mailbox can tell a repeat.\n\n" +
			"To tell people of failures without flooding them, use a Notifier.",
		Outputs: []flows.Pin{{Name: engine.OutputPin, Help: "Gets the record, unchanged, once the server has the mail."}},
		Traits:  flows.Traits{Delivers: true, Connects: true, Mockable: true, Testable: true},
	}, func(cfg smtpConfig, setup *engine.Setup) (engine.Node, error) {
		s, err := newSender(cfg.Route, breakers)
		return &smtpNode{s, cfg, setup.Output(engine.OutputPin), setup.Mock}, err
	})
}

type smtpNode struct {
	*sender
	cfg  smtpConfig
	out  *engine.Output
	mock engine.Mock
}

func (n *smtpNode) Handle(h *engine.Hop, r record.Record) error {
	scope := h.Scope(r)
	via, err := n.connection(scope)
	if err != nil && n.mock != nil && len(n.cfg.Connection.Reads().Secrets) > 0 {
		// A dry run lacks the secret's value.
		via, err = server{scheme: "smtp", host: "***", port: "587"}, nil
	}
	if err != nil {
		return err
	}
	subject, err := n.cfg.Subject.Eval(scope)
	if err != nil {
		return err
	}
	l, err := n.address(h, scope, via, subject)
	if err != nil {
		return err
	}
	body, err := n.fill(l, r)
	if err != nil {
		return err
	}
	if n.mock != nil {
		err = n.pretend(l, subject, body)
	} else {
		err = n.send(h, l)
	}
	if err != nil {
		return err
	}
	return n.out.Send(h, r)
}

// fill gives a letter its attachment and its body, which it returns.
func (n *smtpNode) fill(l *letter, r record.Record) (body []byte, err error) {
	name, err := n.attachmentName(l.scope, r)
	if err != nil {
		return nil, err
	}
	kind := gomail.TypeTextPlain
	switch {
	case !n.cfg.Body.IsZero():
		if body, err = n.body(l.scope); err != nil {
			return nil, err
		}
		if n.cfg.HTML {
			kind = gomail.TypeTextHTML
		}
	case name != "":
		body = []byte("Attached: " + name)
	case utf8.Valid(r.Payload):
		body = r.Payload
	default:
		return nil, record.Failed(record.TypeFormat, "the payload is not UTF-8 text, so it cannot be the mail's body; set Attach to send it as a file")
	}
	l.SetBodyString(kind, strings.ToValidUTF8(string(body), "\ufffd"))
	if name != "" {
		l.AttachReadSeeker(name, bytes.NewReader(r.Payload))
	}
	return body, nil
}

func (n *smtpNode) body(scope *expression.Scope) ([]byte, error) {
	return n.cfg.Body.Fill(func(dst []byte, i int) ([]byte, error) {
		value, err := n.cfg.Body.Parts()[i].Eval(scope)
		if n.cfg.HTML {
			value = html.EscapeString(value)
		}
		return append(dst, value...), err
	})
}

// attachmentName is empty if nothing is attached. Attach may also be a plain true or false.
func (n *smtpNode) attachmentName(scope *expression.Scope, r record.Record) (string, error) {
	usual := "payload.txt"
	if r.JSON {
		usual = "payload.json"
	}
	switch written, _ := n.cfg.Attach.Literal(); {
	case n.cfg.Attach.IsZero(), written == "false":
		return "", nil
	case written == "true":
		return usual, nil
	}
	name, err := n.cfg.Attach.Eval(scope)
	return cmp.Or(oneLine(name), usual), err
}

func (n *smtpNode) pretend(l *letter, subject string, body []byte) error {
	given := n.mock(engine.MockCall{Summary: "Mail to " + strings.Join(l.GetToString(), ", ") + ": " + oneLine(subject), Body: body})
	switch {
	case given.Failure != "":
		return record.Failed(record.TypeSMTP, "the connection to %s failed: %s", l.server, given.Failure)
	case given.Status >= 400:
		return l.refusal("the message", &textproto.Error{Code: given.Status, Msg: given.Body})
	}
	return nil
}
