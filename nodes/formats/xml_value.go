package formats

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"slices"

	"pinflow/engine/jsonedit"
)

const (
	attributeMark = "@"
	textKey       = "#text"
)

// object gathers an element's fields in the order in which they first occur.
type object struct {
	fields []field
	index  map[string]int
}

type field struct {
	name string
	// values are JSON, with commas between them.
	values []byte
	isList bool
}

// add reports whether the name is new.
func (o *object) add(name string, value []byte, isList bool) bool {
	if at, repeated := o.index[name]; repeated {
		known := &o.fields[at]
		known.values, known.isList = append(append(known.values, ','), value...), true
		return false
	}
	if o.index == nil {
		o.index = map[string]int{}
	}
	o.index[name], o.fields = len(o.fields), append(o.fields, field{name, value, isList})
	return true
}

func (o *object) json() []byte {
	json, before := []byte(nil), byte('{')
	for _, f := range o.fields {
		json, before = append(jsonedit.AppendString(append(json, before), f.name), ':'), ','
		if f.isList {
			json = append(append(append(json, '['), f.values...), ']')
		} else {
			json = append(json, f.values...)
		}
	}
	return append(json, '}')
}

// element reads up to an element's end, and gives it as JSON: its text if that is all it has, else an object.
func (r *xmlReader) element(start xml.StartElement, depth int) ([]byte, error) {
	if depth > maxXMLDepth {
		return nil, errTooDeep
	}
	var fields object
	for _, attribute := range start.Attr {
		name := qualified(attribute.Name)
		if name != "xmlns" && attribute.Name.Space != "xmlns" && !fields.add(attributeMark+name, jsonedit.AppendString(nil, attribute.Value), false) {
			return nil, fmt.Errorf("not valid XML: <%s> has the attribute %s twice", qualified(start.Name), name)
		}
	}
	var text []byte
	for {
		token, err := r.decoder.RawToken()
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.CharData:
			text = append(text, token...)
		case xml.StartElement:
			child, err := r.element(token, depth+1)
			if err != nil {
				return nil, err
			}
			fields.add(token.Name.Local, child, slices.Contains(r.rules.Lists, token.Name.Local))
		case xml.EndElement:
			return fields.with(text), checkClosing(start.Name, token.Name)
		}
	}
}

func (o *object) with(text []byte) []byte {
	if o.fields == nil {
		return jsonedit.AppendString(nil, string(text))
	}
	if text = bytes.TrimSpace(text); len(text) > 0 {
		o.add(textKey, jsonedit.AppendString(nil, string(text)), false)
	}
	return o.json()
}
