package policy

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/theory/jsonpath"
)

// document is a refusal's body as JSON.
type document struct {
	root  any
	valid bool
}

func (s *subject) json() *document {
	if s.document == nil {
		s.document = &document{valid: json.Valid([]byte(s.body))}
		decoder := json.NewDecoder(strings.NewReader(s.body))
		decoder.UseNumber()
		_ = decoder.Decode(&s.document.root) // valid says that already
	}
	return s.document
}

// jsonPath never matches a body that is no JSON.
func (c *checker) jsonPath(at string, m *Matcher) matcher {
	path, err := jsonpath.Parse(m.Path)
	if err != nil {
		c.fail(at+".path", "needs a JSONPath such as $.error.code: %s", strings.TrimPrefix(err.Error(), "jsonpath: "))
	}
	m.Op = cmp.Or(m.Op, "Eq")
	c.choose(at+".op", &m.Op, "Eq", "Neq", "Contains", "Regex", "Exists", "NotExists")
	holds := c.comparison(at, m)
	return func(s *subject) bool { return s.json().valid && holds(path.Select(s.json().root)) }
}

func (c *checker) comparison(at string, m *Matcher) func(selected []any) bool {
	if m.Op == "Exists" || m.Op == "NotExists" {
		exists := m.Op == "Exists"
		return func(selected []any) bool { return len(selected) > 0 == exists }
	}
	wanted, isScalar := scalarText(m.Value)
	if !isScalar {
		c.fail(at+".value", "needs a text, a number, true, false or null")
	}
	test := func(value any) bool { return equals(value, wanted) }
	switch m.Op {
	case "Neq":
		return func(selected []any) bool { return len(selected) > 0 && !slices.ContainsFunc(selected, test) }
	case "Contains":
		folded := fold(wanted)
		return func(selected []any) bool {
			return slices.ContainsFunc(selected, func(value any) bool { return strings.Contains(fold(textOf(value)), folded) })
		}
	case "Regex":
		pattern := c.pattern(at+".value", wanted, "i")
		test = func(value any) bool { return pattern.MatchString(textOf(value)) }
	}
	return func(selected []any) bool { return slices.ContainsFunc(selected, test) }
}

func textOf(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return strings.TrimSpace(encoded.String())
}

// floatDigits is how many digits a float is sure to tell apart.
const floatDigits = 15

func equals(value any, wanted string) bool {
	if number, isNumber := value.(json.Number); isNumber && max(len(number), len(wanted)) <= floatDigits {
		got, err := number.Float64()
		want, notANumber := strconv.ParseFloat(wanted, 64)
		if err == nil && notANumber == nil {
			return got == want
		}
	}
	return strings.EqualFold(textOf(value), wanted)
}
