// Package mail owns what goes out over SMTP: the smtp node and the email channel.
package mail

import (
	"cmp"
	"errors"
	"net"
	netmail "net/mail"
	"net/url"
	"strconv"
	"strings"
)

var schemes = []string{"smtp", "smtps"}

// server is what a Connection says.
type server struct {
	scheme, host, port string
	user, password     string
	unencrypted        bool
}

func readServer(u *url.URL) (server, error) {
	s := server{scheme: u.Scheme, host: strings.ToLower(u.Hostname()), user: u.User.Username()}
	s.password, _ = u.User.Password()
	s.unencrypted = s.scheme == "smtp" && strings.EqualFold(u.RawQuery, "tls=off")
	usual := "587"
	if s.unencrypted {
		usual = "25"
	} else if s.scheme == "smtps" {
		usual = "465"
	}
	s.port = cmp.Or(u.Port(), usual)
	_, badPort := strconv.ParseUint(s.port, 10, 16)
	switch {
	case badPort != nil:
		return s, errors.New("the port must be 65535 at most")
	case u.RawQuery != "" && !s.unencrypted, strings.Trim(u.Path, "/") != "", u.Fragment != "":
		return s, errors.New("nothing may follow the host and port, except ?tls=off with smtp://")
	case (s.user == "") != (s.password == ""):
		return s, errors.New("a login needs a user and a password: smtp://user:password@host")
	case s.unencrypted && s.password != "":
		return s, errors.New("a password is never sent unencrypted; take out either the login or ?tls=off")
	}
	return s, nil
}

func (s server) address() string { return net.JoinHostPort(s.host, s.port) }

// String is all of a connection that is fit to show.
func (s server) String() string { return s.scheme + "://" + s.address() }

// sender stands in for a From that is left out. Most servers take mail only from the login's own address.
func (s server) sender() *netmail.Address {
	from := &netmail.Address{Name: "Pinflow", Address: s.user}
	if !isBare(s.user) {
		from.Address = "pinflow@" + s.host
	}
	if !isBare(from.Address) {
		from.Address = "pinflow@localhost"
	}
	return from
}
