// Package flows owns the flow document: reading it, checking it against a
// catalogue of node types, and writing its canonical form.
package flows

import "encoding/json"

// FormatVersion is the newest flow format that this build reads.
const FormatVersion = 1

// Flow is a parsed flow document.
type Flow struct {
	Format      int
	ID          string
	Name        string
	Description string
	Nodes       []Node
	Wires       []Wire
	// Layout maps node ids to [x, y].
	Layout map[string][2]float64
}

// Node is one node of a flow. Config is a JSON object, or nil.
type Node struct {
	ID     string
	Type   string
	Name   string
	Notes  string
	Config json.RawMessage
}

// Wire joins an output pin to an input pin.
type Wire struct{ From, To PinRef }

// PinRef names a pin of a node.
type PinRef struct{ Node, Pin string }

func (p PinRef) String() string { return p.Node + "." + p.Pin }

// Problem is one thing wrong with a flow. A warning does not stop a deploy.
type Problem struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Node    string `json:"node,omitempty"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
	Warning bool   `json:"warning,omitempty"`
}
