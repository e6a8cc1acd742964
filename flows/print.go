package flows

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"
)

const (
	lineWidth = 180
	// deepestSpread bounds the indentation, and so how much formatting can grow a file.
	deepestSpread = 8
)

func (v *value) compact() []byte { return v.appendLine(nil, "") }

func (v *value) brackets() (opening, closing byte) {
	if v.kind == jsonObject {
		return '{', '}'
	}
	return '[', ']'
}

// appendLine writes v on one line, with gap after each comma and colon.
func (v *value) appendLine(dst []byte, gap string) []byte {
	if v.kind == jsonText {
		return appendQuoted(dst, v.text)
	}
	if v.isScalar() {
		return append(dst, v.text...)
	}
	opening, closing := v.brackets()
	dst = append(dst, opening)
	for i, m := range v.members {
		if i > 0 {
			dst = append(append(dst, ','), gap...)
		}
		dst = m.value.appendLine(v.appendKey(dst, m.key, gap), gap)
	}
	return append(dst, closing)
}

func (v *value) appendKey(dst []byte, key, gap string) []byte {
	if v.kind != jsonObject {
		return dst
	}
	return append(append(appendQuoted(dst, key), ':'), gap...)
}

// appendSpread gives each member of v a line. The flow's own lists are always
// spread, so that one more node, wire or position is one more line.
func (v *value) appendSpread(dst []byte, depth int) []byte {
	if len(v.members) == 0 {
		return v.appendLine(dst, "")
	}
	indent := strings.Repeat("  ", depth)
	opening, closing := v.brackets()
	dst = append(dst, opening)
	for i, m := range v.members {
		if i > 0 {
			dst = append(dst, ',')
		}
		lineStart := len(dst) + 1
		dst = v.appendKey(append(append(dst, "\n  "...), indent...), m.key, " ")
		line := m.value.appendLine(dst, " ")
		if depth == 0 || depth < deepestSpread && utf8.RuneCount(line[lineStart:]) > lineWidth {
			line = m.value.appendSpread(line[:len(dst)], depth+1)
		}
		dst = line
	}
	return append(append(append(dst, '\n'), indent...), closing)
}

func appendQuoted(dst []byte, text string) []byte {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(dst, '"'), text...), '"')
	}
	out := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string into a buffer cannot fail
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
