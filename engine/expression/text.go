package expression

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
)

// Text is text with {{ expressions }} in it. Like the other config types here, it
// is compiled by UnmarshalJSON and safe for concurrent use.
type Text struct {
	source string
	parts  []Part
}

// Part is a stretch of a Text: either Literal or one expression.
type Part struct {
	Literal string
	program *program
}

// IsExpression reports whether the part stood in {{ }}.
func (p Part) IsExpression() bool { return p.program != nil }

// FromRecord reports whether the part reads payload, meta, id, error or state. Unlike
// Reads().Record it leaves out partner, whose values the designer typed.
func (p Part) FromRecord() bool { return p.program != nil && p.program.fromRecord }

// Reads says what the part reads.
func (p Part) Reads() flows.Reads {
	if p.program == nil {
		return flows.Reads{}
	}
	return union(flows.Reads{}, p.program.reads)
}

// Eval gives the part's text; a missing value gives none.
func (p Part) Eval(s *Scope) (string, error) {
	if p.program == nil {
		return p.Literal, nil
	}
	return p.program.text(s)
}

// AppendJSON appends an expression's value as one JSON value of its own type. The text from toJSON is such a value already.
func (p Part) AppendJSON(dst []byte, s *Scope) ([]byte, error) {
	if !p.program.spellsJSON {
		return p.program.appendJSON(dst, s)
	}
	text, err := p.program.text(s)
	return append(dst, text...), err
}

// sourceOf gives the text of a JSON string, number or boolean; null is empty.
func sourceOf(data []byte, wanted string) (string, error) {
	if data[0] == '{' || data[0] == '[' {
		return "", fmt.Errorf("must be %s, not %s", wanted, jsonedit.Kind(data))
	}
	return rawText(data), nil
}

// UnmarshalJSON compiles a string, and takes a number or boolean as text.
func (t *Text) UnmarshalJSON(data []byte) error {
	source, err := sourceOf(data, "text")
	if err == nil {
		*t, err = ParseText(source)
	}
	return err
}

// IsZero reports whether the text is empty or not configured.
func (t Text) IsZero() bool { return len(t.parts) == 0 }

// Parts lets a node escape each value for where it lands.
func (t Text) Parts() []Part { return t.parts }

// Reads says what the text's expressions read.
func (t Text) Reads() (reads flows.Reads) {
	for _, part := range t.parts {
		reads = union(reads, part.Reads())
	}
	return reads
}

// Literal gives the text if it has no expression.
func (t Text) Literal() (string, bool) {
	if slices.ContainsFunc(t.parts, func(p Part) bool { return p.program != nil }) {
		return "", false
	}
	return t.source, true
}

// only gives the expression that is all of the text, or nil.
func (t Text) only() *program {
	if len(t.parts) != 1 {
		return nil
	}
	return t.parts[0].program
}

// Eval gives the text with each expression's value in its place.
func (t Text) Eval(s *Scope) (string, error) {
	if len(t.parts) == 1 {
		return t.parts[0].Eval(s)
	}
	var text strings.Builder
	for _, part := range t.parts {
		value, err := part.Eval(s)
		if err != nil {
			return "", err
		}
		if text.Len()+len(value) > maxResultBytes {
			return "", t.tooLarge()
		}
		text.WriteString(value)
	}
	return text.String(), nil
}

// Fill gives the text with each expression written by put, which is told the part's index.
func (t Text) Fill(put func(dst []byte, index int) ([]byte, error)) (filled []byte, err error) {
	for i, part := range t.parts {
		if !part.IsExpression() {
			filled = append(filled, part.Literal...)
		} else if filled, err = put(filled, i); err != nil {
			return nil, err
		}
		if len(filled) > maxResultBytes {
			return nil, t.tooLarge()
		}
	}
	return filled, nil
}

func (t Text) tooLarge() error {
	return record.Failed(record.TypeExpression, "%s: %v", t.source, errTooLarge)
}

// appendJSON keeps the type of a text that is one expression.
func (t Text) appendJSON(dst []byte, s *Scope) ([]byte, error) {
	if only := t.only(); only != nil {
		return only.appendJSON(dst, s)
	}
	text, err := t.Eval(s)
	return jsonedit.AppendString(dst, text), err
}

// Expression gives any value. Its braces are optional.
type Expression struct{ text Text }

// UnmarshalJSON compiles the expression.
func (e *Expression) UnmarshalJSON(data []byte) error {
	source, err := sourceOf(data, "an expression")
	if err == nil {
		e.text, err = parseBare(source)
	}
	return err
}

// IsZero reports whether the expression is empty or not configured.
func (e Expression) IsZero() bool { return e.text.IsZero() }

// Reads says what the expression reads.
func (e Expression) Reads() flows.Reads { return e.text.Reads() }

// Parts gives the expression, or the parts of the text that it is.
func (e Expression) Parts() []Part { return e.text.parts }

// String gives the expression as written.
func (e Expression) String() string { return e.text.source }

// AppendJSON appends the value as JSON.
func (e Expression) AppendJSON(dst []byte, s *Scope) ([]byte, error) {
	if e.IsZero() {
		return append(dst, "null"...), nil
	}
	return e.text.appendJSON(dst, s)
}

// EvalText gives the value as it reads inside text; nil gives "".
func (e Expression) EvalText(s *Scope) (string, error) { return e.text.Eval(s) }

// Condition is an expression that gives true or false. Its braces are optional.
type Condition struct{ Expression }

// UnmarshalJSON compiles the condition.
func (c *Condition) UnmarshalJSON(data []byte) error {
	if err := c.Expression.UnmarshalJSON(data); err != nil || c.IsZero() {
		return err
	}
	only := c.text.only()
	if only == nil {
		return errors.New("a condition is one expression: put {{ }} around all of it, or leave the braces out")
	}
	if !only.mayGive(reflect.Bool) {
		return errors.New(only.explain(errors.New("a condition must give true or false")))
	}
	return nil
}

// Eval reports whether the condition holds. One that is not configured never does.
func (c Condition) Eval(s *Scope) (bool, error) {
	if c.IsZero() {
		return false, nil
	}
	return c.text.only().holds(s)
}
