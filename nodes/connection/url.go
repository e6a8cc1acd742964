// Package connection reads the settings by which a node reaches a server that
// does not speak HTTP: a URL with the login in it, and the authority to trust.
package connection

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"pinflow/engine/expression"
)

// Check finds what is wrong with a Connection before its expressions have values. It gives
// the URL with 1 for each of them, or nil if one stands at the start, where it may be the whole.
func Check(text expression.Text, schemes ...string) (*url.URL, error) {
	parts := text.Parts()
	if slices.ContainsFunc(parts, expression.Part.FromRecord) {
		return nil, errors.New("a connection cannot come from record data; type it, or take it from globals, partner or secrets")
	}
	written, _ := text.Fill(func(dst []byte, _ int) ([]byte, error) { return append(dst, '1'), nil })
	if len(written) == 0 || len(parts) > 0 && parts[0].IsExpression() {
		return nil, nil
	}
	return parse(string(written), schemes)
}

// Build gives the URL of a Connection that has passed Check, and has the scope conceal its password.
func Build(text expression.Text, scope *expression.Scope, schemes ...string) (*url.URL, error) {
	parts := text.Parts()
	written, err := text.Fill(func(dst []byte, i int) ([]byte, error) {
		value, err := parts[i].Eval(scope)
		inLogin := slices.ContainsFunc(parts[i+1:], func(p expression.Part) bool { return strings.Contains(p.Literal, "@") })
		if len(dst) > 0 && inLogin || slices.Contains(dst, '?') {
			value = strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		}
		return append(dst, value...), err
	})
	if err != nil {
		return nil, err
	}
	u, err := parse(string(written), schemes)
	if err != nil {
		return nil, err
	}
	password, _ := u.User.Password()
	scope.Conceal(password)
	return u, nil
}

// hostAndPort matches a start of a login that could as well be a whole address, with the @ in its path.
var hostAndPort = regexp.MustCompile(`^([^/?#]*@)?[^:@/?#]*(:\d*)?[/?#]`)

// parse takes a password as people type it. It quotes nothing in its errors.
func parse(text string, schemes []string) (*url.URL, error) {
	scheme, rest, found := strings.Cut(strings.TrimSpace(text), "://")
	if !found || !slices.Contains(schemes, strings.ToLower(scheme)) {
		return nil, fmt.Errorf("the connection must start with %s://", strings.Join(schemes, ":// or "))
	}
	at := strings.LastIndexByte(rest, '@')
	login := rest[:max(at, 0)]
	u, err := url.Parse(scheme + "://" + rest[at+1:])
	switch {
	case hostAndPort.MatchString(login):
		return nil, errors.New("it is unclear where the login ends; in a password write / ? # as %2F %3F %23")
	case err != nil || u.Hostname() == "":
		return nil, errors.New("the connection is not well formed; check its host and port")
	case login != "":
		user, password, _ := strings.Cut(login, ":")
		u.User = url.UserPassword(unescape(user), unescape(password))
	}
	return u, nil
}

// unescape lets a % that starts no escape mean itself.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
