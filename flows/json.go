package flows

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// PlainJSON gives a JSON file as UTF-8 without a byte order mark, by the rules of a flow's file. Its error is a Problem.
func PlainJSON(data []byte) ([]byte, error) {
	data, root, problem := parseText(data)
	if problem == nil {
		problem = root.repeatedKey()
	}
	if problem != nil {
		return nil, *problem
	}
	return data, nil
}

// FormatJSON lays JSON out as Format does a flow. Order and digits stay. Its error is a Problem.
func FormatJSON(data []byte) ([]byte, error) {
	root, problem := parse(data)
	if problem != nil {
		return nil, *problem
	}
	return append(root.appendSpread(nil, 0), '\n'), nil
}

func parseText(data []byte) ([]byte, *value, *Problem) {
	if len(data) > MaxFileBytes {
		return nil, nil, &Problem{Line: 1, Message: tooLarge("the file")}
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, nil, &Problem{Line: 1, Message: "the file is not text: " + err.Error()}
	}
	root, problem := parse(data)
	return data, root, problem
}

// repeatedKey finds the first key that an object has twice, at any depth.
func (v *value) repeatedKey() *Problem {
	seen := map[string]*value{}
	for _, m := range v.members {
		if first := seen[m.key]; first != nil && v.kind == jsonObject {
			return &Problem{Line: m.value.line, Message: repeatedKey(m.key, first)}
		}
		seen[m.key] = m.value
		if problem := m.value.repeatedKey(); problem != nil {
			return problem
		}
	}
	return nil
}
