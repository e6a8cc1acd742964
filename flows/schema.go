package flows

import (
	"encoding/json"
	"maps"
)

// schemaKey lets a flow or test file name its JSON Schema.
const schemaKey = "$schema"

// schema is a JSON Schema, of draft 7, which is the one that text editors know best.
type schema = map[string]any

var schemaTypes = map[jsonKind]string{jsonBoolean: "boolean", jsonNumber: "number", jsonText: "string", jsonList: "array", jsonObject: "object"}

// Schema gives the JSON Schema of a flow file in canonical letter case. Expressions and wiring are beyond it.
func Schema(types []NodeType) []byte {
	node := keysSchema(nodeKeys)
	var names, configs []any
	for _, t := range types {
		names = append(names, schema{"const": t.Name, "description": t.Summary})
		config := fieldsSchema(t.Fields)
		then := schema{"properties": schema{"config": config}}
		if config["required"] != nil {
			then["required"] = []string{"config"}
		}
		configs = append(configs, schema{"if": schema{"properties": schema{"type": schema{"const": t.Name}}, "required": []string{"type"}}, "then": then})
	}
	node["allOf"] = configs
	refine(node, "id", schema{"pattern": simpleName.String(), "maxLength": MaxIDLength})
	refine(node, "type", schema{"anyOf": names})

	wire := keysSchema(wireKeys)
	for _, end := range wireKeys {
		refine(wire, end.name, schema{"pattern": `^[^.]+\..+$`, "description": "node.Pin"})
	}
	flow := keysSchema(flowKeys)
	refine(flow, "format", schema{"const": FormatVersion})
	refine(flow, "id", schema{"pattern": slug.String(), "maxLength": MaxIDLength})
	refine(flow, "properties", schema{"additionalProperties": schema{"type": "string"}, "maxProperties": MaxProperties})
	refine(flow, notificationsKey, schema{"items": keysSchema(notificationKeys()), "maxItems": MaxNotifications})
	refine(flow, "nodes", schema{"items": node, "maxItems": MaxNodes})
	refine(flow, "wires", schema{"items": wire, "maxItems": MaxWires})
	refine(flow, "layout", schema{"additionalProperties": schema{"type": "array", "items": schema{"type": "number"}, "minItems": 2, "maxItems": 2}})
	return publish("Pinflow flow", flow)
}

// TestSchema gives the JSON Schema of a test file.
func TestSchema() []byte { return publish("Pinflow flow tests", testFileShape.schema()) }

func publish(title string, s schema) []byte {
	s[schemaKey], s["title"] = "http://json-schema.org/draft-07/schema#", title
	encoded, _ := json.MarshalIndent(s, "", "  ") // it holds only what has a JSON form
	return append(encoded, '\n')
}

func refine(object schema, key string, more schema) {
	maps.Copy(object["properties"].(schema)[key].(schema), more)
}

// closedSchema is an object that has no keys but those described.
func closedSchema[T any](keys []T, describe func(T) (name string, required bool, s schema)) schema {
	properties, needed := schema{}, []string{}
	for _, key := range keys {
		name, required, s := describe(key)
		if properties[name] = s; required {
			needed = append(needed, name)
		}
	}
	object := schema{"type": "object", "properties": properties, "additionalProperties": false}
	if len(needed) > 0 {
		object["required"] = needed
	}
	return object
}

func keysSchema(keys []key) schema {
	return closedSchema(keys, func(k key) (string, bool, schema) { return k.name, k.required, schema{"type": schemaTypes[k.kind]} })
}

func fieldsSchema(fields []Field) schema {
	return closedSchema(fields, func(f Field) (string, bool, schema) {
		s := f.schema()
		if s["description"] = f.Help; f.Default != nil {
			s["default"] = f.Default
		}
		return f.Name, f.Required && len(f.For) == 0, s
	})
}

func (f *Field) schema() schema {
	expression := schema{"type": "string", "pattern": `\{\{`}
	var literal schema
	switch f.Kind {
	case KindValue:
		return schema{}
	case KindText, KindCondition, KindExpression:
		return schema{"type": []string{"string", "number", "boolean"}}
	case KindMap:
		return schema{"type": "object", "additionalProperties": f.Items.schema()}
	case KindObject:
		return f.objectSchema()
	case KindList:
		if literal = (schema{"type": "array", "items": f.Items.schema()}); !f.IsPlain() {
			return literal
		}
	case KindChoice:
		var choices []any
		for _, choice := range f.Choices {
			if choices = append(choices, choice.Name); choice.Alias != "" {
				choices = append(choices, json.Number(choice.Alias), choice.Alias)
			}
		}
		literal = schema{"enum": choices}
	default:
		literal = schema{"type": string(f.Kind)}
		if f.Min != nil {
			literal["minimum"] = *f.Min
		}
		if f.Max != nil {
			literal["maximum"] = *f.Max
		}
	}
	return schema{"anyOf": []any{literal, expression}}
}

func (f *Field) objectSchema() schema {
	object := fieldsSchema(f.Fields)
	if !f.HasType() {
		return object
	}
	return schema{"anyOf": []any{object, schema{"type": "string", "allOf": []any{object["properties"].(schema)[TypeKey]}}}}
}

func (s shape) schema() schema {
	described := schema{}
	var forms []any
	for _, kind := range s.kinds {
		forms = append(forms, s.schemaAs(kind))
	}
	if len(forms) == 1 {
		described = forms[0].(schema)
	} else if forms != nil {
		described["anyOf"] = forms
	}
	if s.help != "" {
		described["description"] = s.help
	}
	return described
}

func (s shape) schemaAs(kind jsonKind) schema {
	described := schema{"type": schemaTypes[kind]}
	switch {
	case kind == jsonNumber:
		return schema{"type": "integer", "minimum": s.least, "maximum": s.most}
	case s.form == durationForm:
		described["pattern"] = `^(0|([0-9.]+(ms|s|m|h))+)$`
	case s.form == timeForm:
		described["format"] = s.form
	case s.keys != nil:
		described = closedSchema(s.keys, func(key shape) (string, bool, schema) { return key.name, key.required, key.schema() })
	case s.each == nil:
	case kind == jsonList:
		described["items"] = s.each.schema()
	case s.takes(jsonList):
		described = s.each.schema()
	default:
		described["additionalProperties"] = s.each.schema()
	}
	if s.filled {
		described[map[jsonKind]string{jsonText: "minLength", jsonList: "minItems", jsonObject: "minProperties"}[kind]] = 1
	}
	return described
}
