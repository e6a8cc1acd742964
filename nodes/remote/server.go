// Package remote reaches the files on SFTP and FTP servers. It owns the settings of
// such a connection, the sessions, their time limit, and what their failures mean.
package remote

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"pinflow/engine/expression"
	"pinflow/flows"
)

// Session is one signed-in connection. A relative name starts at the login's own folder.
type Session interface {
	// List gives the entries of a folder whose names are wanted. It follows no link.
	List(dir string, wanted func(name string) bool) ([]fs.FileInfo, error)
	Stat(name string) (fs.FileInfo, error)
	Download(name string, to io.Writer) error
	Upload(name string, content []byte) error
	// Rename replaces a file of the new name on servers that can.
	Rename(from, to string) error
	Remove(name string) error
	MakeDir(name string) error
	// Close says goodbye.
	Close() error
}

// Settings are the part of a node's config that says how to reach a server.
type Settings interface {
	// Server works out their values, and has the scope conceal the credentials.
	Server(scope *expression.Scope) (Server, error)
}

// Server is where to connect and how to sign in. Equal servers share sessions.
type Server struct {
	scheme, host, port string
	user, password     string
	// folder is where relative paths start.
	folder  string
	timeout time.Duration
	// protocol is comparable.
	protocol protocol
}

type protocol interface {
	connect(to Server, wires *wires) (Session, error)
}

// Patience is the setting that all protocols share.
type Patience struct {
	TimeoutSeconds float64 `default:"30" min:"0.001" max:"86400" advanced:"true" help:"How long the server may stay silent. A transfer that keeps moving may take longer."`
}

func readServer(u *url.URL, usualPort string, patience Patience) (Server, error) {
	s := Server{
		scheme: u.Scheme, host: strings.ToLower(u.Hostname()), port: cmp.Or(u.Port(), usualPort), user: u.User.Username(),
		folder: strings.TrimRight(u.Path, "/"), timeout: time.Duration(patience.TimeoutSeconds * float64(time.Second)),
	}
	s.password, _ = u.User.Password()
	switch _, badPort := strconv.ParseUint(s.port, 10, 16); {
	case badPort != nil:
		return s, errors.New("the port must be 65535 at most")
	case u.Fragment != "":
		return s, errors.New("write # as %23")
	case strings.ContainsFunc(s.user+s.password+s.folder, unicode.IsControl):
		return s, errors.New("the login or the folder has a line break or another control character in it")
	}
	return s, nil
}

func (s Server) address() string { return net.JoinHostPort(s.host, s.port) }

// String is all of a connection that is fit to show.
func (s Server) String() string { return s.scheme + "://" + s.address() }

// Account tells apart the logins of one server, whose relative paths lead to different folders.
func (s Server) Account() string { return s.user + "@" + s.address() + " " }

// Locate gives a path as the server is to get it.
func (s Server) Locate(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(s.folder, name)
}

// PlainName reports whether a name from a server stays within its folder and within one command.
func PlainName(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.ContainsAny(name, `/\`) && !strings.ContainsFunc(name, unicode.IsControl)
}

// problems gathers what is wrong with settings.
type problems []flows.Problem

func (p *problems) note(field string, err error) {
	if err != nil {
		*p = append(*p, flows.Problem{Field: field, Message: err.Error()})
	}
}

func notFromRecord(text expression.Text) error {
	if slices.ContainsFunc(text.Parts(), expression.Part.FromRecord) {
		return errors.New("it cannot come from record data; type it, or take it from globals, partner or secrets")
	}
	return nil
}
