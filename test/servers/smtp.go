package servers

import (
	"io"
	"log"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-smtp"
)

// Mail is a plain-text mail that has arrived.
type Mail struct{ Subject, Body string }

// Mailbox is an SMTP server that takes all mail, over STARTTLS.
type Mailbox struct {
	// URL and Authority are a node's Connection and CaCertificate.
	URL, Authority string

	mu    sync.Mutex
	mails []Mail
}

// SMTP starts a mail server.
func SMTP(t testing.TB) *Mailbox {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	box := &Mailbox{URL: "smtp://" + listener.Addr().String()}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return mailSession{box}, nil }))
	server.ErrorLog = log.New(io.Discard, "", 0)
	server.TLSConfig, box.Authority = certificate()
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return box
}

// Mails gives what has arrived, oldest first.
func (m *Mailbox) Mails() []Mail {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.mails)
}

type mailSession struct{ box *Mailbox }

func (mailSession) Mail(string, *smtp.MailOptions) error { return nil }
func (mailSession) Rcpt(string, *smtp.RcptOptions) error { return nil }
func (mailSession) Reset()                               {}
func (mailSession) Logout() error                        { return nil }

func (s mailSession) Data(r io.Reader) error {
	message, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
	s.box.mu.Lock()
	defer s.box.mu.Unlock()
	s.box.mails = append(s.box.mails, Mail{message.Header.Get("Subject"), strings.ReplaceAll(string(body), "\r\n", "\n")})
	return err
}
