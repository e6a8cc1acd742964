package jsonedit

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Path leads to a value inside a document.
type Path []Step

// Step picks a member of an object by Key, or an item of a list by Index.
type Step struct {
	Key   string
	Index int
	// InObject and InList say what the step applies to. A number between dots applies to both.
	InObject, InList bool
}

// Key is the step to a member of an object.
func Key(key string) Step { return Step{Key: key, InObject: true} }

// Index is the step to an item of a list. In reading, a negative index counts from the end.
func Index(index int) Step { return Step{Key: strconv.Itoa(index), Index: index, InList: true} }

// ParsePath reads a path such as customer.name, items.0.sku or items[0].sku.
// A backslash makes the next character part of the key.
func ParsePath(dotted string) (Path, error) {
	if dotted == "" {
		return nil, errors.New("the path is empty")
	}
	var path Path
	for rest := dotted; rest != ""; {
		var step Step
		var err error
		switch {
		case len(path) == MaxDepth:
			err = fmt.Errorf("has more than %d steps", MaxDepth)
		case rest[0] == '[':
			step, rest, err = parseIndex(rest)
		case path == nil:
			step, rest, err = parseKey(rest)
		case rest[0] == '.':
			step, rest, err = parseKey(rest[1:])
		default:
			err = errors.New("needs a dot after ]")
		}
		if err != nil {
			return nil, fmt.Errorf("the path %q %w", dotted, err)
		}
		path = append(path, step)
	}
	return path, nil
}

func parseIndex(text string) (Step, string, error) {
	digits, rest, closed := strings.Cut(text[1:], "]")
	index, ok := asIndex(digits)
	if !closed || !ok {
		return Step{}, "", errors.New(`needs a position such as [0] in its brackets; write \[ for a bracket in a key`)
	}
	return Index(index), rest, nil
}

func parseKey(text string) (Step, string, error) {
	var key []byte
	for ; text != "" && text[0] != '.' && text[0] != '['; text = text[1:] {
		if text[0] == '\\' {
			if text = text[1:]; text == "" {
				return Step{}, "", errors.New("ends in a backslash")
			}
		}
		key = append(key, text[0])
	}
	if key == nil {
		return Step{}, "", errors.New(`has an empty key; write \. for a dot in a key`)
	}
	step := Key(string(key))
	step.Index, step.InList = asIndex(step.Key)
	return step, text, nil
}

func asIndex(digits string) (int, bool) {
	index, err := strconv.Atoi(digits)
	return index, err == nil && index >= 0 && strconv.Itoa(index) == digits
}

// String writes the path as ParsePath reads it.
func (p Path) String() string {
	escaper := strings.NewReplacer(`\`, `\\`, ".", `\.`, "[", `\[`)
	var text strings.Builder
	for i, step := range p {
		if !step.InObject {
			text.WriteString("[" + step.Key + "]")
			continue
		}
		if i > 0 {
			text.WriteByte('.')
		}
		text.WriteString(escaper.Replace(step.Key))
	}
	return text.String()
}
