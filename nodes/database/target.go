package database

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"pinflow/engine/expression"
	"pinflow/nodes/connection"
)

var (
	schemes  = []string{"postgres", "postgresql", "mysql", "mariadb", "sqlite"}
	dialects = map[string]*dialect{"postgres": postgres, "postgresql": postgres, "mysql": mysql, "mariadb": mysql}
)

// The values of sslmode.
const (
	unencrypted = "disable"
	unverified  = "require"
	verified    = "verify-full"
)

// target is what a Connection says. Nodes with equal targets share a pool.
type target struct {
	dialect            *dialect
	host               string
	port               uint16
	user, password     string
	sslmode, authority string
	// database is, for SQLite, the file as it was written, and path is where that lies.
	database, path string
	readOnly       bool
}

// sqliteFile reads an SQLite connection, which has a path where the others have a host.
func sqliteFile(text string) (t target, is bool, err error) {
	scheme, path, _ := strings.Cut(strings.TrimSpace(text), ":")
	if !strings.EqualFold(scheme, sqlite.scheme) {
		return t, false, nil
	}
	t = target{dialect: sqlite, database: strings.TrimPrefix(path, "//")}
	if t.database == "" || t.database == ":memory:" || strings.Contains(path, "?") {
		err = errors.New("sqlite:// takes a file's path and nothing else, as in sqlite://data/shop.db")
	}
	return t, true, err
}

// sampleTarget checks a Connection before its expressions have values. The dialect is nil if that depends on them.
func sampleTarget(text expression.Text) (target, error) {
	if !slices.ContainsFunc(text.Parts(), expression.Part.FromRecord) {
		written, _ := text.Fill(func(dst []byte, _ int) ([]byte, error) { return append(dst, '1'), nil })
		if t, is, err := sqliteFile(string(written)); is {
			return t, err
		}
	}
	u, err := connection.Check(text, schemes...)
	if u == nil {
		return target{}, err
	}
	return server(u, "")
}

func readTarget(text expression.Text, authority string, scope *expression.Scope) (target, error) {
	written, err := text.Eval(scope)
	if err != nil {
		return target{}, err
	}
	if t, is, err := sqliteFile(written); is {
		return t, err
	}
	u, err := connection.Build(text, scope, schemes...)
	if err != nil {
		return target{}, err
	}
	return server(u, authority)
}

func server(u *url.URL, authority string) (target, error) {
	t := target{
		dialect: dialects[u.Scheme], host: strings.ToLower(u.Hostname()), user: u.User.Username(),
		database: strings.TrimPrefix(u.Path, "/"), sslmode: verified, authority: authority,
	}
	t.password, _ = u.User.Password()
	if authority == "" && (t.host == "localhost" || net.ParseIP(t.host).IsLoopback()) {
		t.sslmode = unencrypted
	}
	if u.RawQuery != "" {
		t.sslmode = strings.TrimPrefix(strings.ToLower(u.RawQuery), "sslmode=")
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), t.dialect.port), 10, 16)
	t.port = uint16(port)
	switch {
	case err != nil:
		return t, errors.New("the port must be 65535 at most")
	case t.user == "" || t.database == "" || u.Fragment != "":
		return t, errors.New("the connection needs a user and a database: " + u.Scheme + "://user:password@host/database")
	case !slices.Contains([]string{unencrypted, unverified, verified}, t.sslmode):
		return t, errors.New("nothing may follow the database, except ?sslmode= with verify-full, require or disable")
	}
	return t, nil
}

func (t target) tls() (*tls.Config, error) {
	if t.sslmode == unencrypted {
		return nil, nil
	}
	roots, err := connection.Authorities(t.authority)
	return &tls.Config{ServerName: t.host, RootCAs: roots, InsecureSkipVerify: t.sslmode == unverified && roots == nil}, err
}

func (t target) address() string { return net.JoinHostPort(t.host, strconv.Itoa(int(t.port))) }

// String names the server, or the file. It is fit to show.
func (t target) String() string {
	if t.dialect == sqlite {
		return "sqlite://" + t.database
	}
	return t.dialect.scheme + "://" + t.address()
}
