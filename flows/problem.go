package flows

import (
	"slices"
	"strconv"
	"strings"
)

// Problem is one thing wrong with a flow. A warning does not stop a deploy.
type Problem struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	Node string `json:"node,omitempty"`
	// Field is a key, a pin, or a path into the config such as Cases[0].When.
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
	Warning bool   `json:"warning,omitempty"`
}

// Error gives "file:line: node.Field: message", less the parts that are not known.
func (p Problem) Error() string {
	position, severity := p.File, ""
	switch {
	case p.Line > 0 && p.File == "":
		position = "line " + strconv.Itoa(p.Line)
	case p.Line > 0:
		position += ":" + strconv.Itoa(p.Line)
	}
	if p.Warning {
		severity = "warning"
	}
	return joinFilled(": ", position, joinFilled(".", p.Node, p.Field), severity, p.Message)
}

func joinFilled(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// Problems is all that is wrong with a flow.
type Problems []Problem

// Error gives one line for each problem.
func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}

// Err gives the problems as an error, or nil if all are warnings.
func (ps Problems) Err() error {
	if slices.ContainsFunc(ps, func(p Problem) bool { return !p.Warning }) {
		return ps
	}
	return nil
}

// place is a field of a node. Without a field it is the node; without a node, a key of the flow.
type place struct{ node, field string }

func (p place) key(key string) place { return place{p.node, joinFilled(".", p.field, clip(key))} }

func (p place) item(index int) place {
	return place{p.node, p.field + "[" + strconv.Itoa(index) + "]"}
}

// Locate gives problems that were found after Read the file and line of their node and field.
func (f *Flow) Locate(problems Problems) Problems {
	located := slices.Clone(problems)
	for i := range located {
		p := &located[i]
		if p.File == "" {
			p.File = f.file
		}
		if p.Line == 0 {
			p.Line = f.line(place{p.Node, p.Field})
		}
	}
	return located
}

// line gives the line of a place or, if the file leaves it out, of what would hold it.
func (f *Flow) line(at place) int {
	for f.lines[at] == 0 && at.field != "" {
		at.field = at.field[:max(0, strings.LastIndexAny(at.field, ".["))]
	}
	return f.lines[at]
}

// clip makes a user's text fit into one line of a message.
func clip(text string) string {
	const longest = 80
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return strings.Map(func(r rune) rune { return max(r, ' ') }, text)
}

func quoted(text string) string { return `"` + clip(text) + `"` }
