package flows

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxShapeItems bounds each list and each set of names in a test file.
const maxShapeItems = 10_000

// shape describes a part of a test file, for both its reader and its JSON Schema.
type shape struct {
	name, help string
	// kinds is empty for any JSON.
	kinds    []jsonKind
	required bool
	// filled refuses an empty value, which would say nothing.
	filled bool
	// keys are those of an object with fixed keys.
	keys []shape
	// each describes a list's items, or the values under names that the user chooses. An object may stand for a list of one.
	each *shape
	// least and most bound a number, which must be whole.
	least, most int
	form        textForm
}

// textForm is a kind of text with a syntax.
type textForm string

const (
	durationForm textForm = "duration"
	timeForm     textForm = "date-time"
)

func (s *shape) takes(kind jsonKind) bool { return len(s.kinds) == 0 || slices.Contains(s.kinds, kind) }

// conform checks a value, and makes the order and letter case of its keys canonical.
func (r *reader) conform(s *shape, v *value, at place) {
	switch {
	case !s.takes(v.kind):
		r.fail(v.line, at, mustBe(strings.Join(namesOf(s.kinds, func(kind jsonKind) string { return string(kind) }), " or "), v))
	case s.filled && v.isEmpty():
		r.fail(v.line, at, "cannot be empty")
	case len(s.kinds) == 0:
	case v.isScalar():
		if fault := s.scalarFault(v); fault != "" {
			r.fail(v.line, at, fault)
		}
	case s.keys != nil:
		r.conformKeys(s.keys, v, at)
	case s.each == nil:
	case len(v.members) > maxShapeItems:
		r.fail(v.line, at, fmt.Sprintf("%d items are more than the limit of %d", len(v.members), maxShapeItems))
	case v.kind == jsonList:
		for i, item := range v.members {
			r.conform(s.each, item.value, at.item(i))
		}
	case s.takes(jsonList):
		r.conform(s.each, v, at)
	default:
		r.conformNames(s.each, v, at)
	}
}

func (s *shape) scalarFault(v *value) string {
	switch {
	case v.kind == jsonNumber:
		if n, err := strconv.Atoi(v.text); err != nil || n < s.least || n > s.most {
			return fmt.Sprintf("must be a whole number from %d to %d", s.least, s.most)
		}
	case s.form == durationForm:
		if length, err := time.ParseDuration(v.text); err != nil || length < 0 || length%time.Millisecond != 0 {
			return quoted(v.text) + " is no length of time; write it as 500ms, 4s, 2h30m or 48h"
		}
	case s.form == timeForm:
		if _, err := time.Parse(time.RFC3339, v.text); err != nil {
			return quoted(v.text) + " is no time; write it as 2030-01-31T09:00:00Z"
		}
	}
	return ""
}

func (r *reader) conformKeys(keys []shape, object *value, at place) {
	names := namesOf(keys, func(s shape) string { return s.name })
	given := make([]*value, len(keys))
	for _, m := range object.members {
		switch i := indexFold(names, m.key); {
		case i < 0:
			r.fail(m.value.line, at.key(m.key), "unknown key "+quoted(m.key)+r.hint(m.key, names))
		case given[i] != nil:
			r.fail(m.value.line, at.key(names[i]), repeatedKey(m.key, given[i]))
		default:
			given[i] = m.value
		}
	}
	object.members = nil
	for i, v := range given {
		if v != nil {
			r.conform(&keys[i], v, at.key(names[i]))
			object.add(names[i], v)
		} else if keys[i].required {
			r.fail(object.line, at.key(names[i]), isRequired)
		}
	}
}

func (r *reader) conformNames(each *shape, object *value, at place) {
	seen := map[string]*value{}
	for _, m := range object.members {
		if first := seen[m.key]; first != nil {
			r.fail(m.value.line, at.key(m.key), repeatedKey(m.key, first))
		}
		seen[m.key] = m.value
		r.conform(each, m.value, at.key(m.key))
	}
}
