package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
)

// The limits of a policy.
const (
	MaxGroups   = 100
	MaxMatchers = 50
	maxPerError = 10_000
	maxText     = 2000
)

// Decode reads JSON in which an unknown key is a mistake. Its error is a flows.Problems that names the field.
func Decode(data []byte, field string, into any) error {
	if err := jsonedit.Explain(data); err != nil {
		return flows.Problems{{Field: field, Message: "is not valid JSON: " + err.Error()}}
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		wanted := cmp.Or(map[reflect.Kind]string{
			reflect.String: "text", reflect.Bool: "true or false", reflect.Slice: "a list", reflect.Struct: "an object", reflect.Float64: "a number",
		}[wrong.Type.Kind()], "a whole number")
		// The path also names embedded structs, and no key starts as their names do.
		keys := slices.DeleteFunc(strings.Split(wrong.Field, "."), func(key string) bool { return strings.IndexFunc(key, unicode.IsUpper) == 0 })
		return flows.Problems{{Field: strings.Trim(field+"."+strings.Join(keys, "."), "."), Message: "must be " + wanted}}
	}
	if err != nil {
		return flows.Problems{{Field: field, Message: strings.Replace(err.Error(), "json: unknown field", "unknown key", 1)}}
	}
	return nil
}

// checker gathers the problems of groups while it fills in their defaults.
type checker struct {
	problems flows.Problems
	// draft lets groups through that could not be saved, but can be tried.
	draft bool
}

func (c *checker) fail(field, format string, args ...any) {
	c.problems = append(c.problems, flows.Problem{Field: field, Message: fmt.Sprintf(format, args...)})
}

// choose puts a choice in its own letter case.
func (c *checker) choose(field string, value *string, choices ...string) {
	if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, *value) }); i >= 0 {
		*value = choices[i]
	} else {
		c.fail(field, "must be one of %s, not %.80q", strings.Join(choices, ", "), *value)
	}
}

// Compile applies the rules for saving, fills in the groups' defaults and makes their evaluator.
// Its error is a flows.Problems, whose fields start with the given one.
func Compile(field string, groups []Group) (*Evaluator, error) {
	return new(checker).compile(field, groups)
}

// CompileDraft is Compile for groups that may still lack matchers or a budget.
func CompileDraft(field string, groups []Group) (*Evaluator, error) {
	return (&checker{draft: true}).compile(field, groups)
}

func (c *checker) compile(field string, groups []Group) (*Evaluator, error) {
	if len(groups) > MaxGroups {
		return nil, flows.Problems{{Field: field, Message: fmt.Sprintf("%d groups are more than the limit of %d", len(groups), MaxGroups)}}
	}
	e := &Evaluator{}
	for i := range groups {
		at := fmt.Sprintf("%s[%d]", field, i)
		compiled := c.group(at, &groups[i])
		if slices.ContainsFunc(groups[:i], func(other Group) bool { return other.ID == compiled.ID }) {
			c.fail(at+".id", "another group has the id %q; give this one another name or id", compiled.ID)
		}
		if *compiled.Enabled {
			e.groups = append(e.groups, compiled)
		}
	}
	slices.SortStableFunc(e.groups, func(a, b *group) int { return cmp.Compare(*a.Priority, *b.Priority) })
	if c.problems != nil {
		return nil, c.problems
	}
	return e, nil
}

func (c *checker) group(at string, g *Group) *group {
	c.identity(at, g)
	g.Enabled, g.Priority = cmp.Or(g.Enabled, new(true)), cmp.Or(g.Priority, new(10))
	g.Action, g.AlertMode = cmp.Or(g.Action, Allow), cmp.Or(g.AlertMode, Inherit)
	c.choose(at+".action", &g.Action, Allow, Block)
	c.route(at+".", &g.AlertMode, g.AlertChannelID)
	if g.AlertHandlerID != "" {
		c.fail(at+".alertHandlerId", "alerts go through channels; give alertChannelId instead")
	}

	if len(g.AppliesTo) == 0 {
		c.fail(at+".appliesTo", "needs Error, BadResult or both")
	}
	for i := range g.AppliesTo {
		c.choose(fmt.Sprintf("%s.appliesTo[%d]", at, i), &g.AppliesTo[i], string(record.KindError), string(record.KindBadResult))
	}
	compiled := &group{
		Group: g, onError: slices.Contains(g.AppliesTo, string(record.KindError)), onBadResult: slices.Contains(g.AppliesTo, string(record.KindBadResult)),
	}
	switch {
	case len(g.Matchers) > MaxMatchers:
		c.fail(at+".matchers", "%d matchers are more than the limit of %d", len(g.Matchers), MaxMatchers)
		return compiled
	case len(g.Matchers) == 0 && !c.draft:
		c.fail(at+".matchers", `needs at least one matcher; for any failure, use {"type": "regex", "pattern": ".*"}`)
	}
	for i := range g.Matchers {
		compiled.matchers = append(compiled.matchers, c.matcher(fmt.Sprintf("%s.matchers[%d]", at, i), &g.Matchers[i], compiled))
	}
	if g.Budget != nil {
		c.budget(at+".budget", g.Budget)
	} else if g.Action == Allow && !c.draft {
		c.fail(at+".budget", "is required in a group that allows retries")
	}
	return compiled
}

func (c *checker) route(prefix string, mode *string, channel string) {
	c.choose(prefix+"alertMode", mode, Inherit, Send, Silent)
	if *mode == Send && channel == "" && !c.draft {
		c.fail(prefix+"alertChannelId", "is required when alertMode is Send")
	}
}

func (c *checker) identity(at string, g *Group) {
	if g.Name = strings.TrimSpace(g.Name); g.Name == "" || len(g.Name) > 200 {
		c.fail(at+".name", "is required, and has at most 200 characters")
	}
	if g.ID = cmp.Or(g.ID, Slug(g.Name)); g.Name != "" && (g.ID == "" || g.ID != Slug(g.ID)) {
		c.fail(at+".id", "needs up to %d lower-case letters and digits, with - or _ between them", flows.MaxIDLength)
	}
}

// Slug makes an id of a name.
func Slug(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	slug := []rune(strings.Join(words, "-"))
	return strings.TrimRight(string(slug[:min(len(slug), flows.MaxIDLength)]), "-")
}

func (c *checker) budget(at string, b *Budget) {
	if n := b.MaxAttemptsPerError; n == nil || *n < 0 || *n > maxPerError {
		c.fail(at+".maxAttemptsPerError", "needs a number from 0 to %d", maxPerError)
	}
	if total := b.MaxAttemptsTotal; !total.Given || total.Limit != nil && *total.Limit < 0 {
		c.fail(at+".maxAttemptsTotal", "needs a number of retries for the whole flow, or null for no limit")
	}
	b.DelayStrategy = cmp.Or(b.DelayStrategy, &Delay{Type: fixed})
	c.delay(at+".delayStrategy", b.DelayStrategy)
}
