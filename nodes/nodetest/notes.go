package nodetest

import (
	"fmt"
	"strings"
)

// Doc writes the flow "test" from short notes, separated by spaces: nodes as
// id:type or id:type{config}, and wires as from>to or from.Pin>to.Pin.
func Doc(nodes, wires string) string {
	var nodeList, wireList []string
	for _, note := range splitOutsideBraces(nodes) {
		id, rest, _ := strings.Cut(note, ":")
		nodeType, config, found := strings.Cut(rest, "{")
		if !found {
			config = "}"
		}
		nodeList = append(nodeList, fmt.Sprintf(`{"id":%q,"type":%q,"config":{%s}`, id, nodeType, config))
	}
	for note := range strings.FieldsSeq(wires) {
		from, to, _ := strings.Cut(note, ">")
		if !strings.Contains(from, ".") {
			from += ".Output"
		}
		if !strings.Contains(to, ".") {
			to += ".Input"
		}
		wireList = append(wireList, fmt.Sprintf(`{"from":%q,"to":%q}`, from, to))
	}
	return fmt.Sprintf(`{"format":1,"id":"test","name":"Test","nodes":[%s],"wires":[%s]}`, strings.Join(nodeList, ","), strings.Join(wireList, ","))
}

func splitOutsideBraces(text string) []string {
	var parts []string
	depth, start := 0, 0
	for i, c := range text + " " {
		switch {
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == ' ' && depth == 0:
			if i > start {
				parts = append(parts, text[start:i])
			}
			start = i + 1
		}
	}
	return parts
}
