package engine

import "encoding/json"

// Mock stands in for the other side of a node in a dry run.
type Mock func(call MockCall) MockAnswer

// MockCall is what a node would have sent.
type MockCall struct {
	// Summary is one line, such as a method and an address.
	Summary string
	Body    []byte
	// PerSecond is the rate that the node keeps to, or zero.
	PerSecond float64
}

// MockAnswer is what the other side does with a call. The zero value is a plain success.
type MockAnswer struct {
	Status  int    `json:"status,omitempty" minimum:"200" maximum:"599" doc:"The status code, for a node that knows such codes."`
	Body    string `json:"body,omitempty" doc:"What the other side answers."`
	Failure string `json:"failure,omitempty" doc:"The call fails, with this message."`
	// Headers are those of an HTTP answer.
	Headers map[string]string `json:"-"`
}

// Wrapper makes a node in place of its type, whose own way to do that is build.
type Wrapper func(about *NodeType, setup *Setup, build func() (Node, error)) (Node, error)

// Wrapped gives a catalogue of the same types, whose nodes are made by wrap, and some more.
func (c *Catalogue) Wrapped(wrap Wrapper, more ...*NodeType) *Catalogue {
	for _, about := range c.about {
		original := c.byName[about.Name]
		wrapped := *original
		wrapped.build = func(raw json.RawMessage, setup *Setup) (Node, error) {
			return wrap(original, setup, func() (Node, error) { return original.build(raw, setup) })
		}
		more = append(more, &wrapped)
	}
	return NewCatalogue(more...)
}
