package policy

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// regex tries a pattern on an error's text, its bare message and a refusal's body.
func (c *checker) regex(at, pattern, flags string) matcher {
	compiled := c.pattern(at+".pattern", pattern, flags)
	if compiled == nil {
		return nil
	}
	parsed, _ := syntax.Parse(compiled.String(), syntax.Perl) // it has compiled
	// Most patterns name words that must be there, and looking for those is many times faster.
	possible := mentioned(parsed)
	anchored := strings.ContainsAny(pattern, "^$") || strings.Contains(pattern, `\A`) || strings.Contains(pattern, `\z`)
	return func(s *subject) bool {
		if !possible(s) {
			return false
		}
		return anchored && compiled.MatchString(s.Message) || compiled.MatchString(s.text) || s.body != "" && compiled.MatchString(s.body)
	}
}

func (c *checker) pattern(field, pattern, flags string) *regexp.Regexp {
	if pattern == "" {
		c.fail(field, "needs a pattern")
		return nil
	}
	if strings.Trim(flags, "ims") != "" {
		c.fail(strings.TrimSuffix(field, "pattern")+"flags", "may hold only i, m and s")
		return nil
	}
	if flags != "" {
		pattern = "(?" + flags + ")" + pattern
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		c.fail(field, "is no pattern in RE2 syntax, which has no look-around and no back-references: %s", strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return compiled
}

// mentioned gives a test that a subject passes if it has the words that every match of a pattern holds.
func mentioned(re *syntax.Regexp) matcher {
	parts := make([]matcher, len(re.Sub))
	for i, sub := range re.Sub {
		parts[i] = mentioned(sub)
	}
	switch re.Op {
	case syntax.OpLiteral:
		return contains(string(re.Rune), false)
	case syntax.OpCapture, syntax.OpPlus:
		return parts[0]
	case syntax.OpAlternate:
		return func(s *subject) bool { return slices.ContainsFunc(parts, s.passes) }
	case syntax.OpConcat:
		return func(s *subject) bool { return !slices.ContainsFunc(parts, func(part matcher) bool { return !part(s) }) }
	default:
		return func(*subject) bool { return true }
	}
}
