package flows

import (
	"fmt"
	"slices"
	"strings"
)

// configReader checks one node's config, and makes its keys, their order and its choices canonical.
type configReader struct {
	*reader
	node *vertex
}

func (r *reader) readConfig(node *vertex, config *value) {
	errorsBefore := r.errors
	configReader{r, node}.object(node.about.Fields, config, node.at)
	if r.errors > errorsBefore {
		return
	}
	for _, p := range r.catalogue.CheckConfig(node.about.Name, config.compact()) {
		at := node.at
		at.field = joinFilled(".", at.field, p.Field)
		p.Node, p.Field, p.Line = at.node, at.field, r.flow.line(at)
		r.report(p)
	}
}

func (c configReader) object(fields []Field, object *value, at place) {
	names := namesOf(fields, func(f Field) string { return f.Name })
	given := make([]*value, len(fields))
	var rest []member
	for _, m := range object.members {
		switch i := indexFold(names, m.key); {
		case i < 0:
			c.fail(m.value.line, at.key(m.key), "unknown key "+quoted(m.key)+c.hint(m.key, names))
			rest = append(rest, m)
		case given[i] != nil:
			c.fail(m.value.line, at.key(names[i]), repeatedKey(m.key, given[i]))
			rest = append(rest, m)
		default:
			given[i] = m.value
		}
	}
	written := *object
	object.members = nil
	for i, v := range given {
		field := &fields[i]
		chosen, isKnown := chosenAt(field.Chooser, fields, &written)
		applies := len(field.For) == 0 || isKnown && field.AppliesTo(chosen)
		switch {
		case v == nil && field.Required && applies:
			c.fail(object.line, at.key(field.Name), isRequired)
		case v == nil:
		case v.isEmpty() && field.Required && applies && field.Kind != KindValue:
			c.fail(v.line, at.key(field.Name), "is required and cannot be empty")
		case !v.isEmpty() && !applies && isKnown:
			c.fail(v.line, at.key(field.Name), fmt.Sprintf("applies only when %s is %s", field.Chooser, strings.Join(field.For, " or ")))
		default:
			c.value(field, v, at.key(field.Name))
		}
		if v != nil {
			object.add(field.Name, v)
		}
	}
	object.members = append(object.members, rest...)
}

// chosenAt gives an object's choice under a key, unless that is wrong, or an expression that only a deploy can tell.
func chosenAt(key string, fields []Field, object *value) (name string, isKnown bool) {
	i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == key })
	if i < 0 {
		return "", false
	}
	v := object.get(key)
	if v == nil && fields[i].Default == nil {
		return "", !fields[i].Required
	}
	if v == nil {
		v = parseOrQuote(fields[i].Default)
	}
	if fields[i].Kind != KindChoice {
		return v.text, !v.holdsExpression()
	}
	return fields[i].choose(v)
}

func (c configReader) value(field *Field, v *value, at place) {
	c.flow.lines[at] = v.line
	switch field.Kind {
	case KindValue:
		if field.PerRecord {
			c.anyValue(field, v, at)
		}
	case KindObject:
		c.objectOrName(field, v, at)
	case KindList:
		c.list(field, v, at)
	case KindMap:
		c.userMap(field, v, at)
	case KindCondition, KindExpression:
		if v.text == "" && v.kind == jsonText {
			return // not configured
		}
		if !v.isScalar() || v.kind == jsonNull {
			c.fail(v.line, at, mustBe("an expression in quotes", v))
			return
		}
		c.expressions(field, v, at, true)
	default:
		c.scalar(field, v, at)
	}
}

func (c configReader) scalar(field *Field, v *value, at place) {
	if v.holdsExpression() {
		c.expressions(field, v, at, false)
		return
	}
	literal, err := field.literal(v, &c.suggester)
	switch {
	case err != nil:
		c.fail(v.line, at, err.Error())
	case field.Kind == KindChoice && strings.EqualFold(literal.text, v.text):
		v.text = literal.text // an alias stays as written
	}
}

func (c configReader) objectOrName(field *Field, v *value, at place) {
	switch {
	case v.kind == jsonObject:
		c.object(field.Fields, v, at)
	case v.kind == jsonText && field.HasType():
		c.object(field.Fields, &value{kind: jsonObject, line: v.line, members: []member{{TypeKey, v}}}, at)
	default:
		c.fail(v.line, at, mustBe(jsonObject, v))
	}
}

func (c configReader) list(field *Field, v *value, at place) {
	switch {
	case v.kind == jsonList:
		for i, item := range v.members {
			c.value(field.Items, item.value, at.item(i))
		}
	case v.holdsExpression() && field.IsPlain():
		c.expressions(field, v, at, false)
	default:
		c.fail(v.line, at, mustBe(jsonList, v))
	}
}

func (c configReader) userMap(field *Field, v *value, at place) {
	if v.kind != jsonObject {
		c.fail(v.line, at, mustBe(jsonObject, v))
		return
	}
	c.userKeys(v, at)
	for _, m := range v.members {
		c.value(field.Items, m.value, at.key(m.key))
	}
}

func (c configReader) userKeys(object *value, at place) {
	seen := make(map[string]*value, len(object.members))
	for _, m := range object.members {
		if first := seen[m.key]; first != nil {
			c.fail(m.value.line, at.key(m.key), repeatedKey(m.key, first))
			continue
		}
		seen[m.key] = m.value
		if HoldsExpression(m.key) {
			c.fail(m.value.line, at.key(m.key), "a key cannot hold {{ }}; only values can")
		}
	}
}

func (c configReader) anyValue(field *Field, v *value, at place) {
	switch {
	case v.holdsExpression():
		c.expressions(field, v, at, false)
	case v.kind == jsonObject:
		c.userKeys(v, at)
		for _, m := range v.members {
			c.anyValue(field, m.value, at.key(m.key))
		}
	case v.kind == jsonList:
		for i, item := range v.members {
			c.anyValue(field, item.value, at.item(i))
		}
	}
}

// expressions compiles a string and checks that what it reads is in scope for the field.
func (c configReader) expressions(field *Field, v *value, at place, bare bool) {
	reads, err := c.inspect(v.text, bare)
	if err != nil {
		c.fail(v.line, at, strings.Join(strings.Fields(err.Error()), " "))
		return
	}
	if len(reads.Secrets) > 0 && !c.node.about.Traits.Connects {
		c.fail(v.line, at, fmt.Sprintf("secrets.%s is out of scope: only nodes that connect or authenticate can read secrets, and %s does neither",
			clip(reads.Secrets[0]), c.node.about.Name))
	}
	switch {
	case reads.Record && !field.PerRecord:
		c.fail(v.line, at, "is worked out once, at deploy, so it can read globals but not payload, meta, id, error, state or partner")
	case reads.Error:
		c.node.readsError = append(c.node.readsError, errorUse{at, v.line})
	}
}
