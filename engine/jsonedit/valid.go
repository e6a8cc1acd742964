// Package jsonedit checks, reads and edits JSON as bytes. An edit keeps the order,
// digits and white space of all that it does not change. Of keys that repeat in
// an object, the last one counts.
//
// Only Valid, Explain and Set take any bytes; the rest expects valid JSON.
package jsonedit

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"unicode/utf8"
)

// MaxDepth is how deeply objects and lists may nest.
const MaxDepth = 1000

// Valid reports whether data is one JSON value.
func Valid(data []byte) bool {
	_, wanted := check(data)
	return wanted == ""
}

// Explain says why and where data is not Valid, or gives nil.
func Explain(data []byte) error {
	at, wanted := check(data)
	if wanted == "" {
		return nil
	}
	if SkipSpace(data, 0) == len(data) {
		return errors.New("expected a JSON value but the text is empty")
	}
	found := "the text ends"
	if at < len(data) {
		char, _ := utf8.DecodeRune(data[at:])
		found = fmt.Sprintf("found %q", char)
	}
	before := data[:at]
	line := 1 + bytes.Count(before, []byte("\n"))
	column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	return fmt.Errorf("line %d, column %d: expected %s but %s", line, column, wanted, found)
}

// check gives the offset of the first fault and what should stand there, or "".
// Every byte of every record passes here, so it is one loop whose labels are its states.
//
//nolint:gocognit // calls between the states would cost a third of its speed
func check(data []byte) (i int, wanted string) {
	var shallow [32]byte
	outer := shallow[:0] // the closing brackets of the containers around the current one
	var closer byte
	var inKey bool

value:
	if i >= len(data) {
		return i, "a value"
	}
	switch c := data[i]; c {
	case '"':
		inKey = false
		goto text
	case '{', '[':
		if len(outer) == MaxDepth {
			return i, fmt.Sprintf("at most %d levels of nesting", MaxDepth)
		}
		outer, closer = append(outer, closer), c+2
		if i = SkipSpace(data, i+1); i < len(data) && data[i] == closer {
			goto after
		}
		if c == '{' {
			goto key
		}
		goto value
	case ' ', '\t', '\r', '\n':
		i++
		goto value
	case 't', 'f', 'n':
		i, wanted = checkWord(data, i)
	default:
		i, wanted = checkNumber(data, i)
	}
	if wanted != "" {
		return i, wanted
	}

after:
	if closer == 0 {
		if i = SkipSpace(data, i); i < len(data) {
			return i, "nothing after the value"
		}
		return i, ""
	}
	if i >= len(data) || data[i] != ',' {
		if i = SkipSpace(data, i); i < len(data) && data[i] == closer {
			i++
			outer, closer = outer[:len(outer)-1], outer[len(outer)-1]
			goto after
		}
		if i >= len(data) || data[i] != ',' {
			return i, fmt.Sprintf("',' or %q", closer)
		}
	}
	i++
	if closer == ']' {
		goto value
	}

key:
	if i >= len(data) || data[i] != '"' {
		if i = SkipSpace(data, i); i >= len(data) || data[i] != '"' {
			return i, "a key in double quotes"
		}
	}
	inKey = true

text:
	for i++; ; i += 8 {
		if i+8 > len(data) {
			break
		}
		if stops := textStops(binary.LittleEndian.Uint64(data[i : i+8])); stops != 0 {
			i += bits.TrailingZeros64(stops) >> 3
			break
		}
	}
	if i >= len(data) || data[i] != '"' {
		if i, wanted = checkTextByte(data, i); wanted != "" {
			return i, wanted
		}
		goto text
	}
	i++
	if !inKey {
		goto after
	}
	if i >= len(data) || data[i] != ':' {
		if i = SkipSpace(data, i); i >= len(data) || data[i] != ':' {
			return i, "':'"
		}
	}
	i++
	goto value
}

// textStops marks, in eight bytes, the first quote, backslash or control character. Later marks may be false.
func textStops(word uint64) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	// Flipping bit 1 turns the quote into 0x20 and keeps control characters below it.
	return (((word ^ ones*0x02) - ones*0x21) | ((word ^ ones*'\\') - ones)) &^ word & highs
}

// checkTextByte checks one byte or escape inside a string, and gives the offset of its last byte.
func checkTextByte(data []byte, i int) (int, string) {
	switch {
	case i >= len(data) || data[i] < ' ':
		return i, "a closing quote"
	case data[i] != '\\':
		return i, ""
	case i+1 < len(data) && unescaped[data[i+1]] != 0:
		return i + 1, ""
	case i+1 >= len(data) || data[i+1] != 'u':
		return i + 1, `an escape such as \n or \\`
	}
	if _, ok := hexEscape(data[i:]); !ok {
		return i + 1, `four hexadecimal digits after \u`
	}
	return i + 5, ""
}

func checkWord(data []byte, i int) (int, string) {
	for _, word := range [...]string{"true", "false", "null"} {
		if end := i + len(word); end <= len(data) && string(data[i:end]) == word {
			return end, ""
		}
	}
	return i, "a value"
}

func checkNumber(data []byte, start int) (int, string) {
	i := start
	if data[i] == '-' {
		i++
	}
	end := skipDigits(data, i)
	switch {
	case end == start:
		return end, "a value"
	case end == i:
		return end, "a digit"
	case data[i] == '0' && end > i+1:
		return i + 1, "a number without a leading zero"
	}
	if end < len(data) && data[end] == '.' {
		i = end + 1
		end = skipDigits(data, i)
	}
	if end > i && end < len(data) && data[end]|0x20 == 'e' {
		if i = end + 1; i < len(data) && (data[i] == '+' || data[i] == '-') {
			i++
		}
		end = skipDigits(data, i)
	}
	if end == i {
		return end, "a digit"
	}
	return end, ""
}

func skipDigits(data []byte, i int) int {
	for i < len(data) && data[i]-'0' <= 9 {
		i++
	}
	return i
}
