package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"pinflow/engine/record"
)

// subject is a failure with what matchers work out of it, each part once.
type subject struct {
	*record.Error
	text string
	// body is empty unless the failure is a BadResult.
	body string

	// folded is the text and the body, in one letter case.
	folded   *[2]string
	document *document
}

func newSubject(failure *record.Error) subject {
	s := subject{Error: failure, text: failure.Error()}
	if failure.Kind == record.KindBadResult {
		// A refusal that no HTTP call raised has only its message.
		if s.body = failure.Body; failure.Status == 0 {
			s.body = cmp.Or(failure.Body, failure.Message)
		}
	}
	return s
}

func fold(text string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
}

// mentions reports whether the text or the body holds a folded text.
func (s *subject) mentions(folded string) bool {
	if s.folded == nil {
		s.folded = &[2]string{fold(s.text), fold(s.body)}
	}
	return strings.Contains(s.folded[0], folded) || strings.Contains(s.folded[1], folded)
}

type matcher func(*subject) bool

func (s *subject) passes(m matcher) bool { return m(s) }

func (c *checker) matcher(at string, m *Matcher, g *group) matcher {
	before := len(c.problems)
	if c.choose(at+".type", &m.Type, "contains", "regex", "exceptionType", "jsonPath"); len(c.problems) > before {
		return nil
	}
	if len(m.Value)+len(m.Pattern)+len(m.Path) > maxText {
		c.fail(at, "has more than %d characters", maxText)
		return nil
	}
	c.ownFields(at, m)
	switch m.Type {
	case "contains":
		return contains(c.text(at, m), m.CaseSensitive)
	case "regex":
		m.Flags = cmp.Or(m.Flags, new("i"))
		return c.regex(at, m.Pattern, *m.Flags)
	case "exceptionType":
		if !g.onError {
			c.fail(at+".type", "exceptionType applies only to Error, and this group does not")
		}
		m.IncludeInner = cmp.Or(m.IncludeInner, new(true))
		return exceptionType(c.text(at, m), *m.IncludeInner)
	}
	if !g.onBadResult {
		c.fail(at+".type", "jsonPath applies only to BadResult, and this group does not")
	}
	return c.jsonPath(at, m)
}

// ownFields refuses a field that the matcher's type would pass over.
func (c *checker) ownFields(at string, m *Matcher) {
	only := func(name string, given bool, types ...string) {
		if given && !slices.Contains(types, m.Type) {
			c.fail(at+"."+name, "does not apply to the type %s", m.Type)
		}
	}
	only("value", m.Value != nil, "contains", "exceptionType", "jsonPath")
	only("caseSensitive", m.CaseSensitive, "contains")
	only("pattern", m.Pattern != "", "regex")
	only("flags", m.Flags != nil, "regex")
	only("includeInner", m.IncludeInner != nil, "exceptionType")
	only("path", m.Path != "", "jsonPath")
	only("op", m.Op != "", "jsonPath")
}

// text gives a matcher's value, which must not be empty.
func (c *checker) text(at string, m *Matcher) string {
	text, isScalar := scalarText(m.Value)
	if !isScalar || text == "" || string(m.Value) == "null" {
		c.fail(at+".value", "needs a text")
	}
	return text
}

// scalarText gives a string's content, or a number, true, false or null as it is written.
func scalarText(value json.RawMessage) (text string, isScalar bool) {
	if bytes.HasPrefix(value, []byte(`"`)) {
		err := json.Unmarshal(value, &text)
		return text, err == nil
	}
	return string(value), len(value) > 0 && value[0] != '{' && value[0] != '['
}

func contains(text string, caseSensitive bool) matcher {
	if caseSensitive {
		return func(s *subject) bool { return strings.Contains(s.text, text) || strings.Contains(s.body, text) }
	}
	text = fold(text)
	return func(s *subject) bool { return s.mentions(text) }
}

// exceptionType passes over a namespace that only one side has.
func exceptionType(wanted string, includeInner bool) matcher {
	wanted = strings.TrimSpace(wanted)
	is := func(name string) bool {
		long, short := name, wanted
		if len(long) < len(short) {
			long, short = short, long
		}
		cut := len(long) - len(short)
		return strings.EqualFold(long[cut:], short) && (cut == 0 || long[cut-1] == '.')
	}
	return func(s *subject) bool {
		return s.Kind == record.KindError && (is(s.Type) || includeInner && slices.ContainsFunc(s.Causes, func(cause string) bool {
			name, _, _ := strings.Cut(cause, ":")
			return is(name)
		}))
	}
}
