package expression

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"pinflow/engine/record"
	"pinflow/flows"
)

// numeric is a number, or text with expressions that gives one.
type numeric[T int64 | float64] struct {
	text    Text
	literal T
}

// Int is a whole number that may come from an expression.
type Int struct{ numeric[int64] }

// Number is a number that may come from an expression.
type Number struct{ numeric[float64] }

// UnmarshalJSON reads a number, or compiles a string.
func (n *numeric[T]) UnmarshalJSON(data []byte) error {
	source, err := sourceOf(data, "a number")
	if err != nil {
		return err
	}
	*n = numeric[T]{}
	if n.text, err = ParseText(source); err != nil || n.IsZero() {
		return err
	}
	if literal, ok := n.text.Literal(); ok {
		n.literal, err = parseAs[T](literal)
	}
	return err
}

// IsZero reports whether the number is not configured.
func (n numeric[T]) IsZero() bool { return n.text.IsZero() }

// Reads says what the number's expressions read.
func (n numeric[T]) Reads() flows.Reads { return n.text.Reads() }

// Literal gives the number if it has no expression.
func (n numeric[T]) Literal() (T, bool) {
	_, ok := n.text.Literal()
	return n.literal, ok
}

// Eval gives the number. Text that spells one counts too, since cells and query parameters are text.
func (n numeric[T]) Eval(s *Scope) (T, error) {
	if literal, ok := n.Literal(); ok {
		return literal, nil
	}
	text, err := n.text.Eval(s)
	if err != nil {
		return 0, err
	}
	value, err := parseAs[T](text)
	if err != nil {
		// The text is redacted before a message shortens it.
		_, err = parseAs[T](s.Redact(text))
		return 0, record.Failed(record.TypeExpression, "%s: %v", n.text.source, err)
	}
	return value, nil
}

func parseAs[T int64 | float64](text string) (T, error) {
	text = strings.TrimSpace(text)
	if exact, err := strconv.ParseInt(text, 10, 64); err == nil {
		return T(exact), nil
	}
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case text == "":
		return 0, errors.New("must be a number, but is missing or empty")
	case err != nil || math.IsNaN(f) || math.IsInf(f, 0):
		return 0, fmt.Errorf("must be a number, not %.60q", text)
	}
	if _, needsWhole := any(T(0)).(int64); needsWhole && (f != math.Trunc(f) || math.Abs(f) >= math.MaxInt64) {
		return 0, fmt.Errorf("must be a whole number of at most 18 digits, not %.60s", text)
	}
	return T(f), nil
}
