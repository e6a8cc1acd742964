package mail

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"net"
	"net/textproto"
	"strings"

	gomail "github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/nodes/breaker"
)

const (
	maxReplyText = 2000
	// closingCode is the reply of a server that is going down.
	closingCode = 421
)

// TestConnection signs in and sends nothing.
func (s *sender) TestConnection(ctx context.Context, scope *expression.Scope) (string, error) {
	via, err := s.connection(scope)
	if err != nil {
		return "", err
	}
	if _, failure := s.converse(ctx, &letter{server: via, scope: scope}, func(*smtp.Client) (string, error) { return "", nil }); failure != nil {
		return "", failure
	}
	if via.user == "" {
		return "Reached " + via.String() + ".", nil
	}
	return "Signed in to " + via.String() + ".", nil
}

// converse runs talk on a connection of its own to a letter's server, and says what that showed of the server.
func (s *sender) converse(parent context.Context, l *letter, talk func(*smtp.Client) (step string, err error)) (breaker.Outcome, *record.Error) {
	ctx, end := context.WithTimeout(parent, s.timeout)
	defer end()
	// A server may quote the login as it was sent.
	for _, sent := range []string{l.server.password, "\x00" + l.server.user + "\x00" + l.server.password} {
		l.scope.Conceal(base64.StdEncoding.EncodeToString([]byte(sent)))
	}
	step := "the connection"
	session, err := s.connect(ctx, l.server)
	if err == nil {
		step, err = talk(session)
	}
	if err == nil {
		// The server has the mail, whatever becomes of the goodbye.
		_ = session.Quit()
		return breaker.Answered, nil
	}
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		if strings.Contains(err.Error(), "AUTH failed") {
			step = "the login"
		}
		// One full mailbox says nothing of the server.
		if reply.Code >= 500 || strings.HasPrefix(step, recipientStep) && reply.Code != closingCode {
			return breaker.Answered, l.refusal(step, reply)
		}
		return breaker.Failed, l.refusal(step, reply)
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() || errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return breaker.Failed, record.Failed(record.TypeTimeout, "%s did not answer within %s", l.server, s.timeout)
	}
	return breaker.Failed, record.Failed(record.TypeSMTP, "the connection to %s failed: %v%s", l.server, err, advice(err))
}

// connect gives a session that is encrypted and signed in as the server's settings ask. It is closed when ctx ends.
func (s *sender) connect(ctx context.Context, to server) (*smtp.Client, error) {
	encryption := &tls.Config{ServerName: to.host, RootCAs: s.authorities, MinVersion: tls.VersionTLS12}
	dial := func(context.Context, string, string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", to.address())
		if err != nil {
			return nil, err
		}
		// go-mail heeds a context only while it dials, and leaves a failed session open.
		context.AfterFunc(ctx, func() { conn.Close() })
		if to.scheme == "smtps" {
			return tls.Client(conn, encryption), nil
		}
		return conn, nil
	}
	options := []gomail.Option{gomail.WithDialContextFunc(dial), gomail.WithTimeout(s.timeout), gomail.WithTLSConfig(encryption)}
	if to.unencrypted || to.scheme == "smtps" {
		options = append(options, gomail.WithTLSPolicy(gomail.NoTLS))
	}
	if to.user != "" {
		options = append(options, gomail.WithUsername(to.user), gomail.WithPassword(to.password),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin))
	}
	client, err := gomail.NewClient(to.host, options...)
	if err != nil {
		return nil, err
	}
	return client.DialToSMTPClientWithContext(ctx)
}

const recipientStep = "the recipient "

// transmit also names the step that failed. go-mail's own Send keeps only the last of several replies' codes.
func (l *letter) transmit(session *smtp.Client) (step string, err error) {
	from, _ := l.GetSender(false)
	if err := session.Mail(from); err != nil {
		return "the sender " + from, err
	}
	recipients, _ := l.GetRecipients()
	taken := 0
	for i, to := range recipients {
		err := session.Rcpt(to)
		reply, refused := errors.AsType[*textproto.Error](err)
		switch {
		case err == nil:
			taken++
		case refused && reply.Code != closingCode && l.skip != nil && (taken > 0 || i < len(recipients)-1):
			l.skip(l.refusal(recipientStep+to, reply))
		default:
			return recipientStep + to, err
		}
	}
	content, err := session.Data()
	if err == nil {
		_, err = l.WriteTo(content)
	}
	if err == nil {
		err = content.Close()
	}
	return "the message", err
}

// refusal is a BadResult for a permanent reply, and an Error for one that asks to try later.
func (l *letter) refusal(step string, reply *textproto.Error) *record.Error {
	text := record.Cut(l.scope.Redact(reply.Msg), maxReplyText)
	failure := record.Failed(record.TypeSMTP, "%d: %s refused %s: %s", reply.Code, l.server, l.scope.Redact(step), text)
	failure.Status, failure.Body = reply.Code, text
	if reply.Code >= 500 {
		failure.Kind, failure.Type = record.KindBadResult, record.TypeBadResult
	}
	return failure
}

func advice(err error) string {
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return "; if its certificate comes from a private authority, set CaCertificate"
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return "; this port may want smtp:// in place of smtps://"
	}
	if strings.Contains(err.Error(), "does not support STARTTLS") {
		return "; to send unencrypted and with no login, add ?tls=off"
	}
	return ""
}
