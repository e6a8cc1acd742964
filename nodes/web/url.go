package web

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"unicode"

	"pinflow/engine/expression"
	"pinflow/engine/record"
)

// place is where in a URL a value lands.
type place uint8

const (
	atStart place = iota
	inUser
	inHost
	inPath
	inQuery
)

// placeAfter gives the place that follows the beginning of a URL.
func placeAfter(begun string) place {
	_, rest := splitOrigin(begun)
	switch {
	case begun == "":
		return atStart
	case rest == "":
		return inHost
	case strings.ContainsAny(rest, "?#"):
		return inQuery
	default:
		return inPath
	}
}

// splitOrigin cuts a URL, or the beginning of one, where its host and port end.
func splitOrigin(text string) (origin, rest string) {
	start := 0
	if i := strings.IndexAny(text, "/?#"); i > 0 && strings.HasPrefix(text[i-1:], "://") {
		start = i + len("//")
	}
	if end := strings.IndexAny(text[start:], "/?#"); end >= 0 {
		return text[:start+end], text[start+end:]
	}
	return text, ""
}

// urlTemplate builds a URL in which each value is escaped for where it lands.
type urlTemplate struct {
	parts []urlPart
	// fixed is set if the URL has no values in it.
	fixed *url.URL
	// recordHost says that record data has a say in the scheme, host or port.
	recordHost bool
}

type urlPart struct {
	expression.Part
	// beforeAt says that an @ follows before the next slash, so that a host's place is the user's or password's.
	beforeAt bool
}

func newURLTemplate(text expression.Text) (*urlTemplate, error) {
	t := &urlTemplate{}
	var err error
	if literal, ok := text.Literal(); ok {
		t.fixed, err = parseURL(literal)
		return t, err
	}
	parts, sample := text.Parts(), ""
	for i, part := range parts {
		p := urlPart{Part: part, beforeAt: atFollows(parts[i+1:])}
		t.parts = append(t.parts, p)
		if !part.IsExpression() {
			sample += part.Literal
			continue
		}
		if at := p.place(sample); p.FromRecord() && (at == atStart || at == inHost) {
			t.recordHost = true
		}
		sample += "1"
	}
	if start := strings.TrimSpace(parts[0].Literal); strings.ContainsAny(start, "/.") {
		_, err = parseURL(start[:strings.IndexAny(start, "/.")] + "//host")
	}
	return t, err
}

func atFollows(parts []expression.Part) bool {
	for _, part := range parts {
		if i := strings.IndexAny(part.Literal, "@/?#"); i >= 0 {
			return part.Literal[i] == '@'
		}
	}
	return false
}

func (p *urlPart) place(begun string) place {
	at := placeAfter(begun)
	if at == inHost && p.beforeAt {
		return inUser
	}
	return at
}

// build gives the URL for the scope's record.
func (t *urlTemplate) build(scope *expression.Scope) (*url.URL, error) {
	if t.fixed != nil {
		return t.fixed, nil
	}
	var text strings.Builder
	var pathValues []int
	for i := range t.parts {
		part := &t.parts[i]
		if !part.IsExpression() {
			text.WriteString(part.Literal)
			continue
		}
		value, err := part.Eval(scope)
		if err != nil {
			return nil, err
		}
		at := part.place(text.String())
		if _, rest := splitOrigin(value); at == atStart && len(rest) > 1 && len(part.Reads().Secrets) > 0 {
			// Of a secret address, a server's error page quotes only this much.
			scope.Conceal(rest)
		}
		if at == inPath && part.FromRecord() {
			pathValues = append(pathValues, text.Len())
		}
		if value, err = t.escape(part, value, at); err != nil {
			return nil, badURL(err)
		}
		text.WriteString(value)
	}
	for _, offset := range pathValues {
		if err := checkSegment(text.String(), offset); err != nil {
			return nil, badURL(err)
		}
	}
	u, err := parseURL(text.String())
	if err != nil {
		return nil, badURL(err)
	}
	return u, nil
}

func badURL(err error) error {
	return record.Failed(record.TypeExpression, "cannot build the URL: %v", err)
}

func (t *urlTemplate) escape(part *urlPart, value string, at place) (string, error) {
	switch {
	case at == atStart || at == inHost:
		if part.FromRecord() && !t.recordHost {
			return "", errors.New("the text before a value from the record has no host")
		}
		if part.FromRecord() && at == inHost && strings.ContainsFunc(value, notInHost) {
			return "", errors.New("a value from the record stands in the host's place and is no host name; if it belongs to the path, put a / before it")
		}
		return value, nil
	case at == inPath && !part.FromRecord():
		// A setting may hold several parts of a path.
		return strings.ReplaceAll(escapeAll(value), "%2F", "/"), nil
	default:
		return escapeAll(value), nil
	}
}

func notInHost(c rune) bool {
	return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune(".-_:[]", c)
}

func escapeAll(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }

// checkSegment refuses a part of a path that would make the URL name another resource. No escape helps there: %2E is a dot too.
func checkSegment(text string, offset int) error {
	segment := text[strings.LastIndexByte(text[:offset], '/')+1:]
	if end := strings.IndexAny(segment, "/?#"); end >= 0 {
		segment = segment[:end]
	}
	if segment == "" || segment == "." || segment == ".." {
		return fmt.Errorf("a value from the record makes a part of the path %q, which would call another address", segment)
	}
	return nil
}

// parseURL reads a URL as people type it. Its errors quote nothing, since a URL can hold secrets.
func parseURL(text string) (*url.URL, error) {
	origin, rest := splitOrigin(strings.TrimSpace(text))
	u, err := url.Parse(origin + escapeStray(rest))
	switch {
	case err != nil:
		return nil, errors.New("the address is not well formed; check its host, its port and any % in it")
	case u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("the address must start with http:// or https://")
	case u.Hostname() == "":
		return nil, errors.New("the address has no host")
	}
	return u, nil
}

// escapeStray escapes what a URL cannot hold. Left to net/url, one such character would undo the other escapes of the path.
func escapeStray(text string) string {
	stray := func(c rune) bool { return c <= ' ' || c >= 0x7f || strings.ContainsRune("\"<>\\^`{|}", c) }
	if !strings.ContainsFunc(text, stray) {
		return text
	}
	var escaped strings.Builder
	for _, c := range []byte(text) {
		if stray(rune(c)) {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

// destination is a URL's scheme, host and port: all of it that is fit to show.
func destination(u *url.URL) string {
	port := u.Port()
	if port == "" {
		if port = "80"; u.Scheme == "https" {
			port = "443"
		}
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), port)
}
