package engine

import (
	"encoding/json"

	"pinflow/engine/expression"
	"pinflow/flows"
)

// Catalogue is the list of node types that flows may use.
type Catalogue struct {
	byName map[string]*NodeType
	about  []flows.NodeType
}

// NewCatalogue lists the types in the order given, but for those that only channels use.
func NewCatalogue(types ...*NodeType) *Catalogue {
	c := &Catalogue{byName: make(map[string]*NodeType, len(types))}
	for _, nodeType := range types {
		if nodeType.Traits.ChannelOnly {
			continue
		}
		c.byName[nodeType.Name] = nodeType
		c.about = append(c.about, nodeType.NodeType)
	}
	return c
}

// Types describes every node type.
func (c *Catalogue) Types() []flows.NodeType { return c.about }

// CheckConfig applies a type's own rules to a config whose fields are each valid.
func (c *Catalogue) CheckConfig(nodeType string, config json.RawMessage) []flows.Problem {
	return c.byName[nodeType].check(config)
}

// Read parses and validates a flow file. The flow is nil if the file is no flow document at all.
func (c *Catalogue) Read(file string, data []byte) (*flows.Flow, flows.Problems) {
	return flows.Read(file, data, c, expression.Inspect)
}
