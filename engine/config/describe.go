// Package config turns a node type's config struct into its fields, its
// validation and its decoded value.
//
// A field is a string, bool, int, int64, float64, slice or struct, which is fixed
// at deploy, or one of package expression's types, which is evaluated for each
// record. A json.RawMessage takes any JSON as it is, without expressions. Embedded structs are flattened. The tags are:
//
//	help, example   shown in the form and the docs
//	name            the key, if it is not the Go name
//	default         text as it is, other kinds as JSON
//	required        "true"
//	min, max        the range of a number, or of a list's numbers
//	choices         "Append,Replace", or with aliases "Fixed=1,Progressive=2"
//	secret          "value", "headers" or "url"
//	advanced        "true" folds the field away in the form
//	for             the values of the sibling Type to which the field applies, or of another as in "Scheme=Hmac"
//	formats         the file formats for which the form shows the field
//	refers          the kind of thing whose id the field holds, such as "policy"
//	channels        the key under which the items of a json.RawMessage name channels
//	widget          the editor's own control for the field, where the usual one will not do
//	pins            "true" on a list whose items' Name are output pins
package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"pinflow/engine/expression"
	"pinflow/flows"
)

// Describe gives the fields of the struct C, and the name of the one that lists
// output pins. It panics on a struct that it cannot describe.
func Describe[C any]() (fields []flows.Field, pinsFrom string) {
	t := reflect.TypeFor[C]()
	fields = describeStruct(t)
	for i, member := range members(t) {
		if !flag(member, "pins") {
			continue
		}
		items := fields[i].Items
		if pinsFrom != "" || fields[i].Kind != flows.KindList || !slices.ContainsFunc(items.Fields, isPinName) {
			refuse(member, "pins belongs on one list, whose items have a Name of type string")
		}
		pinsFrom = fields[i].Name
	}
	return fields, pinsFrom
}

func isPinName(f flows.Field) bool {
	return f.Name == "Name" && f.Kind == flows.KindText && f.IsPlain()
}

func refuse(member reflect.StructField, reason string) {
	panic(fmt.Sprintf("config field %s (%s): %s", member.Name, member.Type, reason))
}

// members lists the struct fields that are config keys.
func members(t reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(t), func(member reflect.StructField) bool {
		if member.Anonymous && (member.Type.Kind() != reflect.Struct || perRecordKind(member.Type) != "") {
			refuse(member, "only a struct of config fields can be embedded")
		}
		return member.Anonymous || !member.IsExported()
	})
}

func describeStruct(t reflect.Type) []flows.Field {
	fields := []flows.Field{}
	all := members(t)
	for _, member := range all {
		field := describeMember(member)
		if slices.ContainsFunc(fields, func(other flows.Field) bool { return strings.EqualFold(other.Name, field.Name) }) {
			refuse(member, "another field has the same key")
		}
		fields = append(fields, field)
	}
	for i, field := range fields {
		chooser := slices.IndexFunc(fields, func(f flows.Field) bool { return f.Name == field.Chooser && f.IsPlain() })
		for _, name := range field.For {
			if chooser < 0 {
				refuse(all[i], "for needs a sibling "+field.Chooser+" of type string")
			}
			if _, err := fields[chooser].Literal(quote(name)); err != nil {
				refuse(all[i], "for: "+err.Error())
			}
		}
	}
	return fields
}

func describeMember(member reflect.StructField) flows.Field {
	tag := member.Tag
	field := describeType(member.Type, member)
	field.Name = cmp.Or(tag.Get("name"), member.Name)
	field.Help, field.Example = tag.Get("help"), tag.Get("example")
	field.Required, field.Advanced = flag(member, "required"), flag(member, "advanced")
	field.Refers, field.ChannelsAt, field.Widget = tag.Get("refers"), tag.Get("channels"), tag.Get("widget")
	field.Formats = list(tag.Get("formats"))
	if chooser, values, named := strings.Cut(tag.Get("for"), "="); named {
		field.Chooser, field.For = chooser, list(values)
	} else if chooser != "" {
		field.Chooser, field.For = flows.TypeKey, list(chooser)
	}
	field.Secret = flows.SecretKind(tag.Get("secret"))
	if !slices.Contains([]flows.SecretKind{"", flows.SecretValue, flows.SecretHeaders, flows.SecretURL}, field.Secret) {
		refuse(member, "secret must be value, headers or url")
	}
	if text := tag.Get("default"); text != "" {
		field.Default = describeDefault(&field, text, member)
	}
	return field
}

// describeType applies the member's range and choices to the scalars in t.
func describeType(t reflect.Type, member reflect.StructField) flows.Field {
	field := flows.Field{Kind: perRecordKind(t), PerRecord: true}
	if field.Kind == "" {
		field = flows.Field{Kind: plainKind(t)}
	}
	switch field.Kind {
	case "":
		refuse(member, "a config cannot hold this type")
	case flows.KindObject:
		field.Fields = describeStruct(t)
	case flows.KindList:
		items := describeType(t.Elem(), member)
		field.Items, field.PerRecord = &items, items.PerRecord
		return field
	case flows.KindMap:
		pairValue, _ := t.Elem().FieldByName("Value")
		items := describeType(pairValue.Type, member)
		field.Items = &items
		return field
	}
	field.Min, field.Max = bound(member, "min", field.Kind), bound(member, "max", field.Kind)
	for _, choice := range list(member.Tag.Get("choices")) {
		if field.Kind != flows.KindText && field.Kind != flows.KindChoice {
			refuse(member, "choices belongs on text")
		}
		name, alias, _ := strings.Cut(choice, "=")
		field.Kind, field.Choices = flows.KindChoice, append(field.Choices, flows.Choice{Name: name, Alias: alias})
	}
	return field
}

func perRecordKind(t reflect.Type) flows.FieldKind {
	switch t {
	case reflect.TypeFor[expression.Text]():
		return flows.KindText
	case reflect.TypeFor[expression.Int]():
		return flows.KindInteger
	case reflect.TypeFor[expression.Number]():
		return flows.KindNumber
	case reflect.TypeFor[expression.Condition]():
		return flows.KindCondition
	case reflect.TypeFor[expression.Expression]():
		return flows.KindExpression
	case reflect.TypeFor[expression.Value]():
		return flows.KindValue
	case reflect.TypeFor[expression.Map[expression.Text]](), reflect.TypeFor[expression.Map[expression.Value]]():
		return flows.KindMap
	}
	return ""
}

func plainKind(t reflect.Type) flows.FieldKind {
	if t == reflect.TypeFor[json.RawMessage]() {
		return flows.KindValue
	}
	switch t.Kind() {
	case reflect.String:
		return flows.KindText
	case reflect.Bool:
		return flows.KindBoolean
	case reflect.Int, reflect.Int64:
		return flows.KindInteger
	case reflect.Float64:
		return flows.KindNumber
	case reflect.Slice:
		return flows.KindList
	case reflect.Struct:
		return flows.KindObject
	}
	return ""
}

func describeDefault(field *flows.Field, text string, member reflect.StructField) json.RawMessage {
	raw := json.RawMessage(text)
	isText := slices.Contains([]flows.FieldKind{flows.KindText, flows.KindChoice, flows.KindCondition, flows.KindExpression}, field.Kind)
	if isText || !json.Valid(raw) {
		raw = quote(text)
	}
	if !isScalar(field) || flows.HoldsExpression(text) {
		return raw
	}
	raw, err := field.Literal(raw)
	if err != nil {
		refuse(member, "default: "+err.Error())
	}
	return raw
}

// isScalar reports whether flows.Field.Literal can check the field.
func isScalar(field *flows.Field) bool {
	return slices.Contains([]flows.FieldKind{flows.KindText, flows.KindChoice, flows.KindInteger, flows.KindNumber, flows.KindBoolean}, field.Kind)
}

func bound(member reflect.StructField, tag string, kind flows.FieldKind) *float64 {
	text := member.Tag.Get(tag)
	if text == "" {
		return nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || kind != flows.KindInteger && kind != flows.KindNumber {
		refuse(member, tag+" must be a number, on a number")
	}
	return &number
}

func flag(member reflect.StructField, tag string) bool {
	set, err := strconv.ParseBool(cmp.Or(member.Tag.Get(tag), "false"))
	if err != nil {
		refuse(member, tag+" must be true or false")
	}
	return set
}

func list(tag string) []string {
	if tag == "" {
		return nil
	}
	return strings.Split(strings.ReplaceAll(tag, ", ", ","), ",")
}

func quote(text string) json.RawMessage {
	raw, _ := json.Marshal(text) // a string cannot fail
	return raw
}
