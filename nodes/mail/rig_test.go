package mail

import (
	"bytes"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net"
	"net/http/httptest"
	netmail "net/mail"
	"net/textproto"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"pinflow/engine/record"
	"pinflow/nodes/breaker"
	"pinflow/nodes/nodetest"
)

const (
	testUser     = "alerts@example.com"
	testPassword = "p#ss/w@rd 1"
)

type encryption int

const (
	startTLS encryption = iota
	implicitTLS
	noTLS
)

// mailServer is a real SMTP server. It refuses gone@… for good, full@… for now, and a message with "busy" or "spam" in it.
type mailServer struct {
	address, authority string

	mu      sync.Mutex
	offered []*received
	got     []*received
}

type received struct {
	from, user string
	to         []string
	encrypted  bool
	header     netmail.Header
	// parts are the decoded leaves, by file name or else by media type.
	parts map[string]string
}

func newMailServer(t *testing.T, kind encryption) *mailServer {
	t.Helper()
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	m := &mailServer{address: listener.Addr().String(), authority: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}))}
	s := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) {
		_, encrypted := c.TLSConnectionState()
		return &session{server: m, mail: received{encrypted: encrypted}}, nil
	}))
	s.ErrorLog, s.AllowInsecureAuth, s.MaxLineLength = log.New(io.Discard, "", 0), true, 1000
	if kind != noTLS {
		s.TLSConfig = &tls.Config{Certificates: certified.TLS.Certificates}
	}
	if kind == implicitTLS {
		listener = tls.NewListener(listener, s.TLSConfig)
	}
	go func() { _ = s.Serve(listener) }()
	t.Cleanup(func() { s.Close(); listener.Close() })
	return m
}

func (m *mailServer) last(t *testing.T, count int) *received {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.got) != count {
		t.Fatalf("the server has %d mails, not %d", len(m.got), count)
	}
	if count == 0 {
		return nil
	}
	return m.got[count-1]
}

type session struct {
	server *mailServer
	mail   received
}

func (s *session) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if password != testPassword {
			sent := base64.StdEncoding.EncodeToString([]byte("\x00" + user + "\x00" + password))
			return &smtp.SMTPError{Code: 535, Message: "wrong: " + password + " in " + sent}
		}
		s.mail.user = user
		return nil
	}), nil
}

func (s *session) Mail(from string, _ *smtp.MailOptions) error {
	s.mail.from = from
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	switch {
	case strings.HasPrefix(to, "gone@"):
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	case strings.HasPrefix(to, "full@"):
		return &smtp.SMTPError{Code: 452, Message: "mailbox full"}
	}
	s.mail.to = append(s.mail.to, to)
	return nil
}

func (s *session) Data(r io.Reader) error {
	raw, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	message, err := netmail.ReadMessage(bytes.NewReader(raw))
	if err != nil {
		return err
	}
	got := s.mail
	got.header, got.parts = message.Header, map[string]string{}
	if err := got.read(textproto.MIMEHeader(message.Header), message.Body); err != nil {
		return err
	}
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.server.offered = append(s.server.offered, &got)
	switch text := got.parts["text/plain"]; {
	case strings.Contains(text, "busy"):
		return &smtp.SMTPError{Code: 451, Message: "try later"}
	case strings.Contains(text, "spam"):
		return &smtp.SMTPError{Code: 554, Message: "not wanted"}
	}
	s.server.got = append(s.server.got, &got)
	return nil
}

func (s *session) Reset()        {}
func (s *session) Logout() error { return nil }

func (r *received) read(header textproto.MIMEHeader, body io.Reader) error {
	name, parameters, err := mime.ParseMediaType(header.Get("Content-Type"))
	if err != nil {
		return err
	}
	for parts := multipart.NewReader(body, parameters["boundary"]); strings.HasPrefix(name, "multipart/"); {
		part, err := parts.NextRawPart()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = r.read(part.Header, part)
		}
		if err != nil {
			return err
		}
	}
	if header.Get("Content-Transfer-Encoding") == "base64" {
		body = base64.NewDecoder(base64.StdEncoding, body)
	} else {
		body = quotedprintable.NewReader(body)
	}
	if file := parameters["name"]; file != "" {
		name = decoded(file)
	}
	content, err := io.ReadAll(body)
	r.parts[name] = string(content)
	return err
}

func decoded(header string) string {
	text, _ := new(mime.WordDecoder).DecodeHeader(header)
	return text
}

type settings = map[string]any

// rig is a flow of a source and one mail node.
type rig struct {
	*nodetest.Flow
	t *testing.T
}

func newRig(t *testing.T) *rig {
	breakers := &breaker.Set{}
	email := Email(breakers)
	email.Traits.ChannelOnly = false
	return &rig{nodetest.New(t, SMTP(breakers), email), t}
}

// login gives settings that reach a server.
func (m *mailServer) login(more settings) settings {
	all := settings{"Connection": fmt.Sprintf("smtp://%s:%s@%s", testUser, url.PathEscape(testPassword), m.address), "CaCertificate": m.authority, "To": "ops@example.com"}
	for key, value := range more {
		all[key] = value
	}
	return all
}

func flowOf(kind string, config settings) string {
	text, _ := json.Marshal(config)
	return fmt.Sprintf(`{"format":1,"id":"f","name":"F","nodes":[{"id":"in","type":"source"},{"id":"m","type":%q,"config":%s}],
		"wires":[{"from":"in.Output","to":"m.Input"}]}`, kind, text)
}

func (r *rig) with(kind string, config settings) *rig {
	r.t.Helper()
	must(r.t, r.Deploy(flowOf(kind, config)))
	return r
}

func (r *rig) send(payload string) {
	r.t.Helper()
	_, err := r.Call("in", payload)
	must(r.t, err)
}

func (r *rig) fails(payload string, parts ...string) record.Error {
	r.t.Helper()
	_, err := r.Call("in", payload)
	if err == nil {
		r.t.Fatalf("%s did not fail", payload)
	}
	contains(r.t, err.Error(), parts...)
	return *record.AsError(err)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in %q", part, text)
		}
	}
}
