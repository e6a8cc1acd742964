package expression

import (
	"errors"
	"strings"

	"pinflow/engine/record"
	"pinflow/flows"
)

// Inspect compiles one config string and says what it reads. With bare, the braces are optional.
func Inspect(source string, bare bool) (flows.Reads, error) {
	parse := ParseText
	if bare {
		parse = parseBare
	}
	text, err := parse(source)
	return text.Reads(), err
}

// ParseText compiles text with {{ expressions }} in it.
func ParseText(source string) (Text, error) {
	text := Text{source: source}
	for rest := source; rest != ""; {
		before, inside, opened := strings.Cut(rest, "{{")
		// The mark by which an error asks for a wait is text.
		if _, length := record.WaitIn(rest[len(before):]); length > 0 {
			end := len(before) + length
			text.parts, rest = append(text.parts, Part{Literal: rest[:end]}), rest[end:]
			continue
		}
		if before != "" {
			text.parts = append(text.parts, Part{Literal: before})
		}
		if !opened {
			break
		}
		end := closingBraces(inside)
		if end < 0 {
			return Text{}, errors.New(`{{ has no matching }}; check the quotes and braces after it, or write {{ "{{" }} for the braces themselves`)
		}
		compiled, err := compile(inside[:end])
		if err != nil {
			return Text{}, err
		}
		text.parts, rest = append(text.parts, Part{program: compiled}), inside[end+len("}}"):]
	}
	return text, nil
}

// Length measures the {{ expression }} that a text starts with, even one that does not compile. It is 0 if that has no end.
func Length(text string) int {
	end := closingBraces(text[len("{{"):])
	if end < 0 {
		return 0
	}
	return len("{{") + end + len("}}")
}

// closingBraces finds the }} that ends an expression, passing over its strings and its own braces.
func closingBraces(source string) int {
	var quote byte
	depth := 0
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			} else if c == '\\' && quote != '`' {
				i++
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case strings.HasPrefix(source[i:], "}}"):
			return i
		}
	}
	return -1
}

// parseBare reads an expression without braces or, failing that, text with braces in it.
func parseBare(source string) (Text, error) {
	if source == "" {
		return Text{}, nil
	}
	source = strings.TrimSpace(source)
	compiled, err := compile(source)
	switch {
	case err == nil:
		return Text{source: source, parts: []Part{{program: compiled}}}, nil
	case strings.Contains(source, "{{"):
		return ParseText(source)
	}
	return Text{}, err
}
