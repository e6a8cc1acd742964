package store

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Query selects the exchanges that meet all its parts; what is left empty selects all.
type Query struct {
	Flow        string
	Node        string
	DeadLetters bool
	// From and Until bound StartedOn; From is included and Until is not.
	From, Until time.Time
	// Text is looked for, ignoring case, in the error, the record's id, the properties and the payload.
	Text  string
	Where []Condition
}

// Field is what a Condition looks at.
type Field string

// The fields. An index answers the first four, and Cause selects among dead letters alone.
const (
	FieldFlow     Field = "Flow"
	FieldNode     Field = "Node"
	FieldStatus   Field = "Status"
	FieldCause    Field = "Cause"
	FieldError    Field = "Error"
	FieldRecordID Field = "RecordId"
	FieldGroup    Field = "Group"
	FieldEndpoint Field = "Endpoint"
	// These two are "true" or "false".
	FieldDeadLetter Field = "DeadLetter"
	FieldLatest     Field = "LatestOnly"
	FieldProperty   Field = "properties"
)

// Rule is how a Condition compares. The numbers are those of the API's filters.
type Rule int

// The rules.
const (
	Equals     Rule = 1
	Differs    Rule = 2
	StartsWith Rule = 3
	Contains   Rule = 4
	Above      Rule = 5
	AtLeast    Rule = 6
	Below      Rule = 7
	AtMost     Rule = 8
	In         Rule = 9
	// Range includes both its ends.
	Range Rule = 21
)

// Condition compares a field's text, ignoring case. Two numbers are ordered as numbers.
type Condition struct {
	Field Field
	// Property names the property, for FieldProperty.
	Property string
	Rule     Rule
	// Values are in lower case. In has any number, Range two, and the other rules one.
	Values []string
}

// Holds reports whether a field's text meets the condition. A field that is not there is empty, and has no order.
func (c *Condition) Holds(text string) bool {
	text = strings.ToLower(text)
	switch c.Rule {
	case Equals, In:
		return slices.Contains(c.Values, text)
	case Differs:
		return text != c.Values[0]
	case StartsWith:
		return strings.HasPrefix(text, c.Values[0])
	case Contains:
		return strings.Contains(text, c.Values[0])
	}
	order, ordered := compare(text, c.Values[0])
	switch c.Rule {
	case Above:
		return ordered && order > 0
	case AtLeast:
		return ordered && order >= 0
	case Below:
		return ordered && order < 0
	case AtMost:
		return ordered && order <= 0
	}
	toEnd, orderedToEnd := compare(text, c.Values[1])
	return ordered && order >= 0 && orderedToEnd && toEnd <= 0
}

// compare finds no order between a number that is asked for and a text that is none.
func compare(text, wanted string) (order int, ordered bool) {
	b, wantsNumber := number(wanted)
	if !wantsNumber {
		return cmp.Compare(text, wanted), text != ""
	}
	// Large whole numbers lose digits as floats.
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		if wantedWhole, err := strconv.ParseInt(wanted, 10, 64); err == nil {
			return cmp.Compare(whole, wantedWhole), true
		}
	}
	a, isNumber := number(text)
	return cmp.Compare(a, b), isNumber
}

func number(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}
