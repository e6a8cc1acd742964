package engine

import (
	"encoding/json"

	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
)

// maxPropertyBytes bounds a promoted property's value.
const maxPropertyBytes = 256

type promoted struct {
	name  string
	value expression.Expression
}

func compileProperties(properties []flows.Property) (compiled []promoted, problems flows.Problems) {
	for _, property := range properties {
		p := promoted{name: property.Name}
		source, _ := json.Marshal(property.Expression) // a string cannot fail
		if err := p.value.UnmarshalJSON(source); err != nil {
			problems = append(problems, flows.Problem{Field: "properties." + property.Name, Message: err.Error()})
		}
		compiled = append(compiled, p)
	}
	return compiled, problems
}

// properties leaves out those that a record does not have: a failure must be recorded whatever it looks like.
func (h *Hop) properties(r record.Record) (found []Property) {
	if len(h.graph.promoted) == 0 {
		return nil
	}
	scope := h.Scope(r)
	for _, p := range h.graph.promoted {
		if value, err := p.value.EvalText(scope); err == nil && value != "" {
			found = append(found, Property{p.name, record.Cut(scope.Redact(value), maxPropertyBytes)})
		}
	}
	return found
}
