package jsonedit

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// unescaped gives the byte that a backslash and one letter stand for.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// AppendString appends text as a JSON string. Bytes that are not UTF-8 become U+FFFD.
func AppendString(dst []byte, text string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	copied := 0
	for i, char := range text {
		if char >= ' ' && char != '"' && char != '\\' && char != utf8.RuneError {
			continue
		}
		dst = append(dst, text[copied:i]...)
		_, size := utf8.DecodeRuneInString(text[i:])
		copied = i + size
		switch char {
		case '"', '\\':
			dst = append(dst, '\\', byte(char))
		case '\n':
			dst = append(dst, `\n`...)
		case '\r':
			dst = append(dst, `\r`...)
		case '\t':
			dst = append(dst, `\t`...)
		case utf8.RuneError:
			dst = utf8.AppendRune(dst, char)
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[char>>4], hex[char&15])
		}
	}
	return append(append(dst, text[copied:]...), '"')
}

// Unquote gives the text of a JSON string. Without escapes, that is a part of quoted itself.
func Unquote(quoted []byte) []byte {
	rest := quoted[1 : len(quoted)-1 : len(quoted)-1]
	at := bytes.IndexByte(rest, '\\')
	if at < 0 {
		return rest
	}
	text := make([]byte, 0, len(rest))
	for ; at >= 0; at = bytes.IndexByte(rest, '\\') {
		char, size := readEscape(rest[at:])
		text = utf8.AppendRune(append(text, rest[:at]...), char)
		rest = rest[at+size:]
	}
	return append(text, rest...)
}

func readEscape(data []byte) (char rune, size int) {
	char, ok := hexEscape(data)
	if !ok {
		return rune(unescaped[data[1]]), 2
	}
	if low, ok := hexEscape(data[6:]); ok {
		if pair := utf16.DecodeRune(char, low); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return char, 6
}

// hexEscape reads the \uXXXX that data starts with.
func hexEscape(data []byte) (rune, bool) {
	if len(data) < 6 || data[0] != '\\' || data[1] != 'u' {
		return 0, false
	}
	code, err := strconv.ParseUint(string(data[2:6]), 16, 16)
	return rune(code), err == nil
}
