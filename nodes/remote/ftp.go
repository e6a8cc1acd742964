package remote

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"

	"github.com/jlaffaye/ftp"

	"pinflow/engine/expression"
	"pinflow/flows"
	"pinflow/nodes/connection"
)

var ftpSchemes = []string{"ftp", "ftps"}

// FTP says how to reach an FTP server.
type FTP struct {
	Connection    expression.Text `required:"true" secret:"url" example:"ftp://user:password@files.example.com" help:"The server and the login; a folder may follow the host. ftp:// insists on TLS, and ftps:// is encrypted from the start (port 990). ?tls=off sends all in the clear, the password too."`
	CaCertificate string          `advanced:"true" help:"For a server whose certificate is self-signed or comes from a private authority: that certificate or the authority's, in PEM form."`
	Patience
}

// ftpSecurity is how an FTP connection is protected.
type ftpSecurity struct {
	off       bool
	authority string
}

// Check leaves to each connection only what depends on an expression's value.
func (c FTP) Check() []flows.Problem {
	var found problems
	sample, err := connection.Check(c.Connection, ftpSchemes...)
	if sample != nil {
		_, err = c.read(sample)
	}
	found.note("Connection", err)
	_, err = connection.Authorities(c.CaCertificate)
	found.note("CaCertificate", err)
	return found
}

func (c FTP) read(u *url.URL) (Server, error) {
	usualPort, off := "21", u.Scheme == "ftp" && strings.EqualFold(u.RawQuery, "tls=off")
	if u.Scheme == "ftps" {
		usualPort = "990"
	}
	s, err := readServer(u, usualPort, c.Patience)
	if err == nil && u.RawQuery != "" && !off {
		err = errors.New("nothing may follow the folder, except ?tls=off with ftp://")
	}
	if s.user == "" {
		s.user, s.password = "anonymous", "anonymous"
	}
	s.protocol = ftpSecurity{off, c.CaCertificate}
	return s, err
}

// Server implements Settings.
func (c FTP) Server(scope *expression.Scope) (Server, error) {
	u, err := connection.Build(c.Connection, scope, ftpSchemes...)
	if err != nil {
		return Server{}, err
	}
	return c.read(u)
}

func (f ftpSecurity) connect(to Server, wires *wires) (Session, error) {
	authorities, err := connection.Authorities(f.authority)
	if err != nil {
		return nil, err
	}
	// Servers ask that a data connection resume the TLS session of the control connection.
	encryption := &tls.Config{ServerName: to.host, RootCAs: authorities, MinVersion: tls.VersionTLS12, ClientSessionCache: tls.NewLRUClientSessionCache(1)}
	var greeted bool
	// The library dials data connections at the control connection's host, whatever the server names.
	options := []ftp.DialOption{ftp.DialWithDialFunc(func(_, address string) (net.Conn, error) {
		wire, err := wires.dial(address)
		switch conn := (livelyConn{wire, wires}); {
		case err != nil:
			return nil, err
		case f.off, !greeted && to.scheme == "ftp":
			return conn, nil
		case !greeted:
			return tls.Client(conn, encryption), nil
		default:
			return &dataConn{Conn: tls.Client(conn, encryption), raw: wire.Conn.(*net.TCPConn)}, nil
		}
	})}
	if to.scheme == "ftps" {
		options = append(options, ftp.DialWithTLS(encryption))
	} else if !f.off {
		options = append(options, ftp.DialWithExplicitTLS(encryption))
	}
	conn, err := ftp.Dial(to.address(), options...)
	if no, ok := errors.AsType[*refusal](ftpError(err)); ok && !no.passing && !f.off {
		return nil, fmt.Errorf("%w; if the server has no TLS, ?tls=off sends all in the clear, the password too", no)
	}
	if greeted = true; err == nil {
		err = conn.Login(to.user, to.password)
	}
	return ftpSession{conn}, withAdvice(ftpError(err))
}

func withAdvice(err error) error {
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Errorf("%w; if its certificate is self-signed or comes from a private authority, set CaCertificate", err)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return fmt.Errorf("%w; this port may want ftp:// in place of ftps://, which is encrypted too", err)
	}
	return err
}

// livelyConn counts bytes in both directions as a sign of life.
type livelyConn struct {
	net.Conn
	wires *wires
}

func (c livelyConn) Read(into []byte) (int, error) { return moving{c.Conn, c.wires}.Read(into) }

func (c livelyConn) Write(data []byte) (int, error) {
	defer c.wires.touch()
	return c.Conn.Write(data)
}

// dataConn is an encrypted transfer.
type dataConn struct {
	*tls.Conn
	raw     *net.TCPConn
	receive bool
}

func (c *dataConn) Read(into []byte) (int, error) {
	c.receive = true
	return c.Conn.Read(into)
}

// Close ends an upload in good order. Closing with the server's session tickets unread resets the connection, which cuts the file short.
func (c *dataConn) Close() error {
	if !c.receive && cmp.Or(c.CloseWrite(), c.raw.CloseWrite()) == nil {
		_, _ = io.Copy(io.Discard, c.Conn)
	}
	// The server's reply says whether all arrived.
	_ = c.Conn.Close()
	return nil
}
