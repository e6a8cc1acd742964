package expression

import (
	"reflect"

	"pinflow/engine/jsonedit"
)

// verbatim is JSON on its way into a result, untouched. It is never null, which is nil.
type verbatim []byte

// hugeNumber is a number that does not fit 64 bits. It keeps its digits until it is calculated with.
type hugeNumber string

// origin identifies a decoded object or list. Expressions never change one in place.
type origin struct {
	address any
	length  int
}

func originOf(container any) (origin, bool) {
	switch c := container.(type) {
	case map[string]any:
		return origin{reflect.ValueOf(c).UnsafePointer(), len(c)}, len(c) > 0
	case []any:
		if len(c) > 0 {
			return origin{&c[0], len(c)}, true
		}
	}
	return origin{}, false
}

// source gives the bytes that a value was decoded from, or nil.
func (s *Scope) source(value any) []byte {
	if from, ok := originOf(value); ok {
		return s.run.origins[from]
	}
	return nil
}

func isNull(raw []byte) bool { return len(raw) == 0 || raw[0] == 'n' }

// rawText is how JSON reads inside text: a string without its quotes, and null as nothing.
func rawText(raw []byte) string {
	switch {
	case isNull(raw):
		return ""
	case raw[0] == '"':
		return string(jsonedit.Unquote(raw))
	}
	return string(raw)
}

// decode turns the valid JSON at offset i into what expr calculates with.
func (s *Scope) decode(data []byte, i int) (value any, end int) {
	if data[i] == '{' || data[i] == '[' {
		value, end = s.decodeContainer(data, i)
		if from, ok := originOf(value); ok {
			if s.run.origins == nil {
				s.run.origins = map[origin][]byte{}
			}
			s.run.origins[from] = data[i:end]
		}
		return value, end
	}
	end = jsonedit.End(data, i)
	raw := data[i:end]
	switch raw[0] {
	case '"':
		return rawText(raw), end
	case 't', 'f':
		return raw[0] == 't', end
	case 'n':
		return nil, end
	}
	if n, ok := parseNumber(raw); ok {
		return n.boxed(), end
	}
	return hugeNumber(raw), end
}

func (s *Scope) decodeContainer(data []byte, i int) (any, int) {
	var object map[string]any
	if data[i] == '{' {
		object = map[string]any{}
	}
	list, closer := []any{}, data[i]+2
	for i = jsonedit.SkipSpace(data, i+1); data[i] != closer; {
		var item any
		if object == nil {
			item, i = s.decode(data, i)
			list = append(list, item)
		} else {
			keyEnd := jsonedit.End(data, i)
			key := rawText(data[i:keyEnd])
			object[key], i = s.decode(data, jsonedit.SkipSpace(data, jsonedit.SkipSpace(data, keyEnd)+1))
		}
		if i = jsonedit.SkipSpace(data, i); data[i] == ',' {
			i = jsonedit.SkipSpace(data, i+1)
		}
	}
	if object == nil {
		return list, i + 1
	}
	return object, i + 1
}
