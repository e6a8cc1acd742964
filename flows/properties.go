package flows

import (
	"fmt"
	"strings"
)

// MaxProperties is how many promoted properties a flow may have.
const MaxProperties = 16

// Property is a value that is worked out from each exchange's record, to be shown and searched.
type Property struct{ Name, Expression string }

func (r *reader) readProperties(object *value) {
	f, list := r.flow, place{field: "properties"}
	if len(object.members) > MaxProperties {
		r.fail(object.line, list, fmt.Sprintf("%d properties are more than the limit of %d", len(object.members), MaxProperties))
	}
	seen := map[string]*value{}
	for _, m := range object.members {
		if fault := r.propertyFault(m, seen[strings.ToLower(m.key)]); fault != "" {
			r.fail(m.value.line, list.key(m.key), fault)
		}
		seen[strings.ToLower(m.key)] = m.value
		if m.value.kind == jsonText {
			f.Properties = append(f.Properties, Property{m.key, m.value.text})
		} else {
			f.unreadProperties = append(f.unreadProperties, m)
		}
	}
}

func (r *reader) propertyFault(m member, earlier *value) string {
	switch {
	case earlier != nil:
		return repeatedKey(m.key, earlier)
	case !validNodeID(m.key):
		return fmt.Sprintf("a property's name has up to %d letters, digits, - and _", MaxIDLength)
	case m.value.kind != jsonText:
		return mustBe("an expression in quotes", m.value)
	case m.value.isEmpty():
		return "needs an expression, such as payload.id"
	}
	reads, err := r.inspect(m.value.text, true)
	if err != nil {
		return err.Error()
	}
	if len(reads.Secrets) > 0 {
		return "cannot read secrets, as its value is shown"
	}
	return ""
}

func (f *Flow) propertiesValue() *value {
	object := &value{kind: jsonObject}
	for _, property := range f.Properties {
		object.add(property.Name, textValue(property.Expression))
	}
	object.members = append(object.members, f.unreadProperties...)
	return object
}
