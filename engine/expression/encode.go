package expression

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"pinflow/engine/jsonedit"
)

var errTooLarge = fmt.Errorf("the result is larger than %d MiB", maxResultBytes>>20)

// object is an object literal in a result: its keys and values in turn, in the order written.
type object []any

// appendJSON writes a value that lies inside depth objects and lists.
func (s *Scope) appendJSON(dst []byte, value any, depth int) ([]byte, error) {
	if len(dst) > maxResultBytes {
		return nil, errTooLarge
	}
	if depth > jsonedit.MaxDepth {
		return nil, fmt.Errorf("the result nests deeper than %d levels", jsonedit.MaxDepth)
	}
	switch v := value.(type) {
	case nil:
		return append(dst, "null"...), nil
	case string:
		return jsonedit.AppendString(dst, v), nil
	case bool:
		return strconv.AppendBool(dst, v), nil
	case verbatim:
		return append(dst, v...), nil
	case hugeNumber:
		return append(dst, v...), nil
	case object:
		return s.appendObject(dst, v, depth)
	case []byte:
		return jsonedit.AppendString(dst, string(v)), nil
	case time.Time:
		return jsonedit.AppendString(dst, v.Format(time.RFC3339Nano)), nil
	case time.Duration, *time.Location:
		return jsonedit.AppendString(dst, fmt.Sprint(v)), nil
	}
	if raw := s.source(value); raw != nil {
		return append(dst, raw...), nil
	}
	return s.appendByKind(dst, reflect.ValueOf(value), depth)
}

// appendByKind covers the many types of numbers, lists and maps that expr's functions give.
func (s *Scope) appendByKind(dst []byte, v reflect.Value, depth int) (_ []byte, err error) {
	switch {
	case v.CanInt():
		return strconv.AppendInt(dst, v.Int(), 10), nil
	case v.CanUint():
		return strconv.AppendUint(dst, v.Uint(), 10), nil
	case v.CanFloat():
		n, err := fraction(v.Float())
		return n.append(dst), err
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Array:
		dst = append(dst, '[')
		for i := range v.Len() {
			if i > 0 {
				dst = append(dst, ',')
			}
			if dst, err = s.appendJSON(dst, v.Index(i).Interface(), depth+1); err != nil {
				return nil, err
			}
		}
		return append(dst, ']'), nil
	case v.Kind() == reflect.Map:
		members, err := s.orderedMembers(v)
		if err != nil {
			return nil, err
		}
		return s.appendObject(dst, members, depth)
	}
	return nil, errors.New("the result has no JSON form; a function needs its ( )")
}

// orderedMembers lists a map as the JSON that it was decoded from does, or else by key.
func (s *Scope) orderedMembers(m reflect.Value) (object, error) {
	positions := map[string]int{}
	if raw := s.source(m.Interface()); raw != nil {
		for key := range jsonedit.Members(raw) {
			if _, repeated := positions[string(key)]; !repeated {
				positions[string(key)] = len(positions)
			}
		}
	}
	pairs := make([]Pair[object], 0, m.Len())
	for key, value := range m.Seq2() {
		name, err := s.textOf(key.Interface())
		if err != nil {
			return nil, err
		}
		pairs = append(pairs, Pair[object]{name, object{key.Interface(), value.Interface()}})
	}
	slices.SortFunc(pairs, func(a, b Pair[object]) int {
		return cmp.Or(positions[a.Key]-positions[b.Key], strings.Compare(a.Key, b.Key))
	})
	members := make(object, 0, 2*len(pairs))
	for _, pair := range pairs {
		members = append(members, pair.Value...)
	}
	return members, nil
}

func (s *Scope) appendObject(dst []byte, o object, depth int) ([]byte, error) {
	dst = append(dst, '{')
	for i := 0; i < len(o); i += 2 {
		if i > 0 {
			dst = append(dst, ',')
		}
		key, err := s.textOf(o[i])
		if err != nil {
			return nil, err
		}
		if dst, err = s.appendJSON(append(jsonedit.AppendString(dst, key), ':'), o[i+1], depth+1); err != nil {
			return nil, err
		}
	}
	return append(dst, '}'), nil
}

// textOf is how a value reads inside text.
func (s *Scope) textOf(value any) (string, error) {
	if text, ok := value.(string); ok {
		return text, nil
	}
	raw, err := s.appendJSON(nil, value, 0)
	return rawText(raw), err
}

// kindOf names a value's type for a message.
func (s *Scope) kindOf(value any) string {
	raw, _ := s.appendJSON(nil, value, 0)
	return jsonedit.Kind(raw)
}
