package expression

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"strconv"
)

var (
	errNotFinite = errors.New("the result is infinite or not a number")
	errByZero    = errors.New("division by zero")
	errOverflow  = errors.New("the result is too large for a whole number of 64 bits; use float( ) to calculate with rounding")
)

// number is a finite number. One that is whole is exact; approximate is set for both kinds.
type number struct {
	exact       int64
	approximate float64
	whole       bool
}

func whole(n int64) number { return number{n, float64(n), true} }

func fraction(f float64) (number, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return number{}, errNotFinite
	}
	return number{approximate: f}, nil
}

// parseShort reads the likes of 125.37 in one pass. With at most 15 digits, both the
// digits and the power of ten are exact floats, so their quotient is rounded correctly.
func parseShort(raw []byte) (number, bool) {
	if len(raw) > 15 {
		return number{}, false
	}
	var digits, scale int64
	for _, c := range raw {
		switch {
		case c == '.':
			scale = 1
		case c-'0' <= 9:
			digits, scale = digits*10+int64(c-'0'), scale*10
		default:
			return number{}, false
		}
	}
	if scale == 0 {
		return whole(digits), true
	}
	return number{approximate: float64(digits) / float64(scale)}, true
}

// parseNumber reads JSON, and fails unless that is a number within range.
func parseNumber(raw []byte) (number, bool) {
	if len(raw) == 0 || raw[0] != '-' && raw[0]-'0' > 9 {
		return number{}, false
	}
	if n, ok := parseShort(raw); ok {
		return n, true
	}
	if !bytes.ContainsAny(raw, ".eE") {
		n, err := strconv.ParseInt(string(raw), 10, 64)
		return whole(n), err == nil
	}
	f, err := strconv.ParseFloat(string(raw), 64)
	return number{approximate: f}, err == nil
}

func numberOf(value any) (number, bool) {
	switch v := value.(type) {
	case int:
		return whole(int64(v)), true
	case int64:
		return whole(v), true
	case float64:
		return number{approximate: v}, true
	case hugeNumber:
		f, _ := strconv.ParseFloat(string(v), 64)
		return must(fraction(f)), true
	}
	return number{}, false
}

// boxed gives the type that expr's functions expect, which is int wherever that has 64 bits.
func (n number) boxed() any {
	switch {
	case !n.whole:
		return n.approximate
	case int64(int(n.exact)) == n.exact:
		return int(n.exact)
	}
	return n.exact
}

func (n number) append(dst []byte) []byte {
	if n.whole || n.approximate == 0 { // no -0
		return strconv.AppendInt(dst, n.exact, 10)
	}
	return strconv.AppendFloat(dst, n.approximate, 'f', -1, 64)
}

func (n number) compare(other number) int {
	if n.whole && other.whole {
		return cmp.Compare(n.exact, other.exact)
	}
	return cmp.Compare(n.approximate, other.approximate)
}

// calculate applies + - * / % or ^. Unlike expr's own operators, it never wraps around or gives infinity.
func calculate(operator byte, a, b number) (number, error) {
	switch {
	case (operator == '/' || operator == '%') && b.approximate == 0:
		return number{}, errByZero
	case operator == '/':
		return fraction(a.approximate / b.approximate)
	case operator == '^':
		return fraction(math.Pow(a.approximate, b.approximate))
	case a.whole && b.whole:
		return calculateWhole(operator, a.exact, b.exact)
	case operator == '+':
		return fraction(a.approximate + b.approximate)
	case operator == '-':
		return fraction(a.approximate - b.approximate)
	case operator == '*':
		return fraction(a.approximate * b.approximate)
	}
	return fraction(math.Mod(a.approximate, b.approximate))
}

func calculateWhole(operator byte, a, b int64) (number, error) {
	var result int64
	var wrapped bool
	switch operator {
	case '+':
		result = a + b
		wrapped = result < a != (b < 0)
	case '-':
		result = a - b
		wrapped = result > a != (b < 0)
	case '*':
		result = a * b
		wrapped = a != 0 && (result/a != b || a == -1 && b == math.MinInt64)
	default:
		result = a % b
	}
	if wrapped {
		return number{}, errOverflow
	}
	return whole(result), nil
}
