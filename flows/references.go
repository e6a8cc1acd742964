package flows

import (
	"slices"

	"github.com/tidwall/gjson"
)

// Reference is a place where a flow names something that is kept outside it.
type Reference struct {
	// Kind is a field's Refers, such as "policy".
	Kind, ID    string
	Node, Field string
}

// References lists what a flow names, but for what only a deploy can work out.
func (f *Flow) References(types []NodeType) (found []Reference) {
	for _, node := range f.Nodes {
		i := slices.IndexFunc(types, func(t NodeType) bool { return t.Name == node.Type })
		if i < 0 {
			continue
		}
		for _, field := range types[i].Fields {
			if field.Refers == "" {
				continue
			}
			if id := gjson.GetBytes(node.Config, field.Name).String(); id != "" && !HoldsExpression(id) {
				found = append(found, Reference{Kind: field.Refers, ID: id, Node: node.ID, Field: field.Name})
			}
		}
	}
	return found
}
