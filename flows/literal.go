package flows

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// TypeKey is the key of an object that decides which of its other keys apply.
const TypeKey = "Type"

// AppliesTo reports whether the field counts when its Chooser has that value.
func (f *Field) AppliesTo(typeName string) bool {
	return len(f.For) == 0 || indexFold(f.For, typeName) >= 0
}

// HasType reports whether the field is an object that may be written as its Type's name alone.
func (f *Field) HasType() bool {
	return slices.ContainsFunc(f.Fields, func(inner Field) bool { return inner.Name == TypeKey })
}

// IsPlain reports whether the field is a scalar or a list of scalars that is fixed
// at deploy. One expression can give the whole of such a field.
func (f *Field) IsPlain() bool {
	if f.Kind == KindList {
		return f.Items.IsPlain()
	}
	return !f.PerRecord && f.Kind != KindObject
}

// Literal checks the value of a text, integer, number, boolean or choice field against its kind and
// range. It gives the value in the field's own JSON type, and a choice by its name.
func (f *Field) Literal(raw json.RawMessage) (json.RawMessage, error) {
	v, err := f.literal(parseOrQuote(raw), &suggester{})
	if err != nil {
		return nil, err
	}
	return v.compact(), nil
}

func (f *Field) literal(v *value, s *suggester) (*value, error) {
	switch f.Kind {
	case KindInteger, KindNumber:
		return f.number(v)
	case KindBoolean:
		if v.kind != jsonBoolean {
			return nil, errors.New(mustBe(jsonBoolean, v))
		}
		return v, nil
	}
	if !v.isScalar() || v.kind == jsonNull {
		return nil, errors.New(mustBe(jsonText, v))
	}
	if f.Kind != KindChoice {
		return textValue(v.text), nil
	}
	if name, ok := f.choose(v); ok {
		return textValue(name), nil
	}
	return nil, errors.New("unknown choice " + quoted(v.text) + s.hint(v.text, namesOf(f.Choices, func(c Choice) string { return c.Name })))
}

func (f *Field) choose(v *value) (name string, ok bool) {
	for _, choice := range f.Choices {
		if strings.EqualFold(choice.Name, v.text) || choice.Alias != "" && choice.Alias == v.text {
			return choice.Name, true
		}
	}
	return "", false
}

func (f *Field) number(v *value) (*value, error) {
	want := "a number"
	if f.Kind == KindInteger {
		want = "a whole number"
	}
	if v.kind != jsonNumber {
		return nil, errors.New(mustBe(want, v))
	}
	number, err := strconv.ParseFloat(v.text, 64)
	if f.Min != nil && number < *f.Min || f.Max != nil && number > *f.Max {
		return nil, fmt.Errorf("%s is out of range: it must be %s", clip(v.text), f.describeRange())
	}
	_, notInteger := strconv.ParseInt(v.text, 10, 64)
	switch {
	case err == nil && (f.Kind == KindNumber || notInteger == nil):
		return v, nil
	case err != nil || math.Abs(number) >= 1<<53:
		return nil, fmt.Errorf("%s is out of range: it is too large", clip(v.text))
	case number != math.Trunc(number):
		return nil, fmt.Errorf("must be %s, not %s", want, clip(v.text))
	}
	return numberValue(number), nil // such as 3.0 or 1e3
}

func (f *Field) describeRange() string {
	switch {
	case f.Max == nil:
		return "at least " + numberValue(*f.Min).text
	case f.Min == nil:
		return "at most " + numberValue(*f.Max).text
	}
	return "from " + numberValue(*f.Min).text + " to " + numberValue(*f.Max).text
}

func numberValue(number float64) *value {
	return &value{kind: jsonNumber, text: strconv.FormatFloat(number, 'f', -1, 64)}
}
