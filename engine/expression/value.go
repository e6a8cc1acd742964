package expression

import (
	"bytes"
	"encoding/json"
	"fmt"

	"pinflow/engine/jsonedit"
	"pinflow/flows"
)

// Value is any JSON, with {{ expressions }} in its strings. A string that is one expression keeps that value's type.
type Value struct {
	// around is the JSON before, between and after the templates.
	around    [][]byte
	templates []Text
	texts     []Text
}

// UnmarshalJSON compiles the value's strings. Keys stay as they are.
func (v *Value) UnmarshalJSON(data []byte) error {
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		return err
	}
	*v, data = Value{}, compact.Bytes()
	copied := 0
	for i := 0; i < len(data); {
		if data[i] != '"' {
			i++
			continue
		}
		start := i
		if i = jsonedit.End(data, i); i < len(data) && data[i] == ':' {
			continue
		}
		text, err := ParseText(rawText(data[start:i]))
		if err != nil {
			return err
		}
		v.texts = append(v.texts, text)
		if _, literal := text.Literal(); !literal {
			v.around, v.templates, copied = append(v.around, data[copied:start]), append(v.templates, text), i
		}
	}
	v.around = append(v.around, data[copied:])
	return nil
}

// IsZero reports whether the value is not configured.
func (v Value) IsZero() bool { return v.around == nil }

// Texts lists the value's strings.
func (v Value) Texts() []Text { return v.texts }

// Template gives the value if it is text with more in it than one expression.
func (v Value) Template() (Text, bool) {
	if len(v.texts) != 1 || len(v.around[0]) > 0 && v.around[0][0] != '"' {
		return Text{}, false
	}
	return v.texts[0], !v.texts[0].IsZero() && v.texts[0].only() == nil
}

// Reads says what the value's expressions read.
func (v Value) Reads() (reads flows.Reads) {
	for _, text := range v.templates {
		reads = union(reads, text.Reads())
	}
	return reads
}

// AppendJSON appends the value as JSON.
func (v Value) AppendJSON(dst []byte, s *Scope) (_ []byte, err error) {
	if v.IsZero() {
		return append(dst, "null"...), nil
	}
	for i := range v.templates {
		if dst, err = v.templates[i].appendJSON(append(dst, v.around[i]...), s); err != nil {
			return nil, err
		}
	}
	return append(dst, v.around[len(v.templates)]...), nil
}

// EvalPayload gives the value as new bytes: text as it is, and all else as JSON.
func (v Value) EvalPayload(s *Scope) (payload []byte, isJSON bool, err error) {
	if len(v.templates) == 1 && len(v.around[0]) == 0 {
		if only := v.templates[0].only(); only != nil {
			return only.payload(s)
		}
		text, err := v.templates[0].Eval(s)
		return []byte(text), false, err
	}
	if payload, err = v.AppendJSON(nil, s); err != nil {
		return nil, false, err
	}
	payload, isJSON = asPayload(payload)
	return payload, isJSON, nil
}

func asPayload(raw []byte) (payload []byte, isJSON bool) {
	if raw[0] == '"' {
		return jsonedit.Unquote(raw), false
	}
	return raw, true
}

// Pair is one member of a Map.
type Pair[T any] struct {
	Key   string
	Value T
}

// Map is a JSON object whose keys are the designer's, in the order written.
type Map[T interface{ Reads() flows.Reads }] []Pair[T]

// UnmarshalJSON compiles each value.
func (m *Map[T]) UnmarshalJSON(data []byte) error {
	if *m = nil; isNull(data) {
		return nil
	}
	if data[0] != '{' {
		return fmt.Errorf("must be an object, not %s", jsonedit.Kind(data))
	}
	for key, raw := range jsonedit.Members(data) {
		pair := Pair[T]{Key: string(key)}
		if err := json.Unmarshal(raw, &pair.Value); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		*m = append(*m, pair)
	}
	return nil
}

// IsZero reports whether the map is empty.
func (m Map[T]) IsZero() bool { return len(m) == 0 }

// Reads says what the map's expressions read.
func (m Map[T]) Reads() (reads flows.Reads) {
	for _, pair := range m {
		reads = union(reads, pair.Value.Reads())
	}
	return reads
}
