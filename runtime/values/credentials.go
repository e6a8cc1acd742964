package values

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"pinflow/engine/credential"
	"pinflow/engine/expression"
	"pinflow/flows"
)

var (
	authScheme  = regexp.MustCompile(`(?i)^(bearer|basic|token|digest|api-?key|key|oauth|bot|ssws|splunk)( +|$)`)
	scopeName   = regexp.MustCompile(`^\{\{\s*(secrets|globals|partner|payload|meta)\b`)
	hostAndPort = regexp.MustCompile(`^(\[.*\]|[^:]*)(:[0-9\x00]*)?$`)
)

// longCode tells an access code in a query from a country's or a product's.
const longCode = 20

type span struct{ start, end int }

// typedPart is a credential in a text, and what it means.
type typedPart struct {
	span
	value string
}

// template is a config text beside a copy of the same length in which
// expressions are zero bytes, so that their signs do not count as structure.
type template struct{ text, shape string }

func newTemplate(text string) template {
	shape := []byte(text)
	for start := 0; ; {
		open := strings.Index(text[start:], "{{")
		if open < 0 {
			break
		}
		start += open
		length := expression.Length(text[start:])
		if length == 0 {
			// Open braces are part of a password, unless they are clearly a reference that is not finished.
			if scopeName.MatchString(text[start:]) {
				clear(shape[start:])
			}
			break
		}
		clear(shape[start : start+length])
		start += length
	}
	return template{text, string(shape)}
}

// credentialsIn finds what was typed into a secret field, in order.
func credentialsIn(text string, kind flows.SecretKind) []typedPart {
	if kind == "" {
		return nil
	}
	t := newTemplate(text)
	if kind == flows.SecretURL {
		return t.urlCredentials()
	}
	whole := span{0, len(text)}
	if kind == flows.SecretHeaders {
		// The scheme stays, so that the token is redacted where it is quoted alone.
		whole.start = len(authScheme.FindString(t.shape))
	}
	return t.literals(whole, func(text string) (string, error) { return text, nil })
}

// literals gives the text between the expressions in a span, except for the
// mere punctuation that joins them.
func (t template) literals(in span, unescape func(string) (string, error)) []typedPart {
	var found []typedPart
	start := in.start
	for part := range strings.SplitSeq(t.shape[in.start:in.end], "\x00") {
		alone := len(part) == in.end-in.start
		if part != "" && (alone || strings.ContainsFunc(part, isLetterOrDigit)) {
			value, err := unescape(part)
			if err != nil { // a % that starts no escape means itself
				value = part
			}
			found = append(found, typedPart{span{start, start + len(part)}, value})
		}
		start += len(part) + 1
	}
	return found
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// urlCredentials gives them unescaped, since a node escapes what it puts into a URL.
func (t template) urlCredentials() []typedPart {
	user, host := t.authority()
	// A user name with no password is a token, except where a key signs in.
	switch name, password, _ := strings.Cut(t.shape[user.start:user.end], ":"); {
	case password != "":
		user.start += len(name) + 1
	case strings.EqualFold(t.shape[:user.start], "sftp://"):
		user.end = user.start
	default:
		user.end = user.start + len(name)
	}
	found := t.literals(user, url.PathUnescape)

	end := t.find(host.end, "#")
	for start := t.find(host.end, "?") + 1; start < end; {
		stop := min(t.find(start, "&"), end)
		name, value, _ := strings.Cut(t.shape[start:stop], "=")
		if credential.Named(name) || name == "code" && len(value) >= longCode {
			found = append(found, t.literals(span{stop - len(value), stop}, url.QueryUnescape)...)
		}
		start = stop + 1
	}
	return found
}

// find gives the place of the first of some signs from start on, or the text's end.
func (t template) find(start int, signs string) int {
	if i := strings.IndexAny(t.shape[start:], signs); i >= 0 {
		return start + i
	}
	return len(t.shape)
}

// authority locates a URL's user information, which may be empty, and its host and port.
func (t template) authority() (user, host span) {
	start := 0
	if slash := t.find(0, "/?#"); strings.HasSuffix(t.shape[:slash], ":") && strings.HasPrefix(t.shape[slash:], "//") {
		start = slash + 2
	}
	end := t.find(start, "/?#")
	if start == 0 && strings.HasPrefix(t.shape, "\x00") { // that expression may give a whole URL, whatever follows it
		return span{}, span{0, end}
	}
	if head := t.shape[start:end]; !hostAndPort.MatchString(head[strings.LastIndex(head, "@")+1:]) {
		// What follows the colon is no port, but a password with an unescaped / ? or #.
		if at := t.find(end, "@"); at < len(t.shape) {
			end = t.find(at, "/?#")
		}
	}
	at := strings.LastIndex(t.shape[start:end], "@")
	return span{start, start + max(at, 0)}, span{start + at + 1, end}
}

// destination gives a URL's scheme, host and port as they are written.
func destination(address string) string {
	t := newTemplate(address)
	user, host := t.authority()
	written := address[:user.start] + address[host.start:host.end]
	if strings.Contains(written, "{{") {
		return written
	}
	return strings.ToLower(written)
}
