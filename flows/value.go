package flows

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// jsonKind is worded for messages.
type jsonKind string

const (
	jsonNull    jsonKind = "null"
	jsonBoolean jsonKind = "true or false"
	jsonNumber  jsonKind = "a number"
	jsonText    jsonKind = "text"
	jsonList    jsonKind = "a list"
	jsonObject  jsonKind = "an object"
)

// value is a JSON value that remembers what encoding/json forgets: its line,
// its digits, and the order and repeats of its keys.
type value struct {
	kind jsonKind
	line int
	// text is a string's content, or another scalar as written.
	text string
	// members are an object's pairs, or a list's items with no key.
	members []member
}

type member struct {
	key   string
	value *value
}

func textValue(text string) *value { return &value{kind: jsonText, text: text} }

// get finds a key in any letter case; it is nil if v is no object or lacks the key.
func (v *value) get(key string) *value {
	for _, m := range v.members {
		if strings.EqualFold(m.key, key) {
			return m.value
		}
	}
	return nil
}

func (v *value) add(key string, child *value) { v.members = append(v.members, member{key, child}) }

func (v *value) isEmpty() bool { return v.text == "" && len(v.members) == 0 }

func (v *value) isScalar() bool { return v.kind != jsonList && v.kind != jsonObject }

func (v *value) holdsExpression() bool { return v.kind == jsonText && HoldsExpression(v.text) }

// HoldsExpression reports whether a config string has {{ }} in it.
func HoldsExpression(text string) bool { return strings.Contains(text, "{{") }

// parse reads UTF-8 JSON, or says on which line it is broken and why.
func parse(data []byte) (*value, *Problem) {
	if !utf8.Valid(data) {
		return nil, &Problem{Line: firstLineNotUTF8(data), Message: "the file is not UTF-8 text; save it as UTF-8"}
	}
	if !json.Valid(data) {
		return nil, explainSyntax(data)
	}
	p := parser{source: string(data), line: 1}
	root := p.build(gjson.Parse(p.source), 1)
	return root, p.tooDeep
}

type parser struct {
	source       string
	offset, line int
	tooDeep      *Problem
}

// lineAt must be called with rising offsets.
func (p *parser) lineAt(offset int) int {
	p.line += strings.Count(p.source[p.offset:offset], "\n")
	p.offset = offset
	return p.line
}

func (p *parser) build(r gjson.Result, depth int) *value {
	v := &value{line: p.lineAt(r.Index), text: r.Raw}
	switch r.Type {
	case gjson.Null:
		v.kind = jsonNull
	case gjson.True, gjson.False:
		v.kind = jsonBoolean
	case gjson.Number:
		v.kind = jsonNumber
	case gjson.String:
		v.kind, v.text = jsonText, unquote(r)
	case gjson.JSON:
		v.kind, v.text = jsonList, ""
		if r.IsObject() {
			v.kind = jsonObject
		}
		if depth > MaxDepth {
			p.tooDeep = &Problem{Line: v.line, Message: fmt.Sprintf("the file is nested more than %d levels deep", MaxDepth)}
			return v
		}
		r.ForEach(func(key, child gjson.Result) bool {
			v.add(unquote(key), p.build(child, depth+1))
			return p.tooDeep == nil
		})
	}
	return v
}

// unquote leaves escapes to encoding/json, since gjson drops the character after half a surrogate pair.
func unquote(r gjson.Result) string {
	text := r.Str
	if strings.Contains(r.Raw, `\u`) {
		_ = json.Unmarshal([]byte(r.Raw), &text) // known to be a valid string
	}
	return text
}

func firstLineNotUTF8(data []byte) int {
	number := 0
	for line := range bytes.Lines(data) {
		if number++; !utf8.Valid(line) {
			break
		}
	}
	return number
}

func explainSyntax(data []byte) *Problem {
	if len(bytes.TrimSpace(data)) == 0 {
		return &Problem{Line: 1, Message: "the file is empty"}
	}
	syntax, _ := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage)))
	at, cause := int(syntax.Offset)-1, syntax.Error()
	before := bytes.TrimRight(data[:at], " \t\r\n")
	found, _ := utf8.DecodeRune(data[at:])
	inText := strings.Contains(cause, "in string")
	switch {
	case strings.Contains(cause, "unexpected end"):
		cause = "it ends too early; a closing bracket or quote is missing"
	case strings.Contains(cause, "max depth"):
		cause = fmt.Sprintf("it is nested more than %d levels deep", MaxDepth)
	case inText && (found == '\n' || found == '\r'):
		cause = `a text runs past the end of its line; close the quote, or write \n`
	case strings.Contains(cause, "escape"):
		cause = `a backslash starts no valid escape; write \\ for a backslash`
	case inText:
	case (found == '}' || found == ']') && bytes.HasSuffix(before, []byte(",")):
		at, cause = len(before)-1, fmt.Sprintf("a trailing comma stands before %q; remove it", found)
	case found == '/' || found == '#':
		cause = `JSON has no comments; in a flow, use "description", or a node's "notes"`
	case slices.Contains([]rune("'“”‘’"), found):
		cause = `keys and text need straight double quotes (")`
	case strings.ContainsRune(`"{[`, found) && (strings.Contains(cause, "after array") || strings.Contains(cause, "pair")):
		cause = fmt.Sprintf("a comma is missing before %q", found)
	}
	column := 1 + utf8.RuneCount(data[bytes.LastIndexByte(data[:at], '\n')+1:at])
	return &Problem{
		Line:    1 + bytes.Count(data[:at], []byte("\n")),
		Message: fmt.Sprintf("broken JSON at column %d: %s", column, cause),
	}
}
