package flowtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/runtime/trial"
)

// maxProblems bounds the report on a file that belongs to another flow, and the search for near names with it.
const maxProblems = 200

// binder finds what a test file names in its flow.
type binder struct {
	file     string
	ids      []string
	nodes    map[string]boundNode
	wired    map[flows.PinRef]bool
	problems flows.Problems
}

type boundNode struct {
	flows.Node
	about *flows.NodeType
}

// Bind gives each pin that the tests name its full, canonical name. It reports whatever the flow lacks, or could never show.
func Bind(tests *flows.Tests, flow *flows.Flow, types []flows.NodeType) flows.Problems {
	b := &binder{file: tests.File, nodes: map[string]boundNode{}, wired: map[flows.PinRef]bool{}}
	for _, node := range flow.Nodes {
		about := &flows.NodeType{}
		if i := slices.IndexFunc(types, func(t flows.NodeType) bool { return t.Name == node.Type }); i >= 0 {
			about = &types[i]
		}
		b.ids, b.nodes[node.ID] = append(b.ids, node.ID), boundNode{node, about}
	}
	for _, w := range flow.Wires {
		b.wired[w.From], b.wired[w.To] = true, true
	}
	for _, test := range tests.Tests {
		for i := range test.Send {
			b.send(&test.Send[i])
		}
		for _, script := range test.Mocks {
			b.script(script)
		}
		for i := range test.Expect {
			b.expectation(&test.Expect[i], test.Send)
		}
	}
	return b.problems
}

func (b *binder) fail(line int, field, format string, args ...any) {
	if len(b.problems) < maxProblems {
		b.problems = append(b.problems, flows.Problem{File: b.file, Line: line, Field: field, Message: fmt.Sprintf(format, args...)})
	}
}

func (b *binder) node(line int, field, id string) (boundNode, bool) {
	node, found := b.nodes[id]
	if !found && len(b.problems) < maxProblems {
		b.fail(line, field, "the flow has no node %.80q%s", id, flows.Hint(id, b.ids))
	}
	return node, found
}

// pin reports whether a trial can see the pin, or is false once it has said why not.
func (b *binder) pin(line int, field string, node boundNode, ref *flows.PinRef) bool {
	var names []string
	for _, pin := range slices.Concat(node.about.Inputs, node.about.Outputs) {
		names = append(names, pin.Name)
	}
	for _, name := range gjson.GetBytes(node.Config, node.about.PinsFrom+".#.Name").Array() {
		names = append(names, name.Str)
	}
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, ref.Pin) })
	if i < 0 {
		b.fail(line, field, "%s has no pin %.80q%s", node.ID, ref.Pin, flows.Hint(ref.Pin, names))
		return false
	}
	ref.Pin = names[i]
	if i >= len(node.about.Inputs) && !b.wired[*ref] && !trial.SeenUnwired(node.Node, node.about, ref.Pin) {
		b.fail(line, field, "%s has no wire, so no record ever leaves by it", ref)
		return false
	}
	return true
}

// starters are the sources that nothing in the flow calls.
func (b *binder) starters() []string {
	return slices.DeleteFunc(slices.Clone(b.ids), func(id string) bool {
		traits := b.nodes[id].about.Traits
		return !traits.Source || traits.Holder || b.wired[flows.PinRef{Node: id, Pin: engine.InputPin}]
	})
}

func (b *binder) send(sent *flows.TestRecord) {
	if sent.To == (flows.PinRef{}) {
		starters := b.starters()
		if len(starters) != 1 {
			b.fail(sent.Line, "send", `needs "to", since the flow has %d sources%s`, len(starters), flows.Hint("", starters))
			return
		}
		sent.To.Node = starters[0]
	}
	if node, found := b.node(sent.Line, "send.to", sent.To.Node); found {
		sent.To.Pin = cmp.Or(sent.To.Pin, trial.Entrance(node.ID, node.about.Traits).Pin)
		b.pin(sent.Line, "send.to", node, &sent.To)
	}
}

func (b *binder) script(script flows.Script) {
	node, found := b.node(script.Line, "mocks", script.Node)
	if !found {
		return
	}
	field, traits := "mocks."+node.ID, node.about.Traits
	if len(node.about.Inputs) == 0 {
		b.fail(script.Line, field, `nothing calls this node, so it has no results to script; give its records under "send"`)
		return
	}
	for _, answer := range script.Answers {
		switch {
		case answer.Records != nil && !traits.Source:
			b.fail(answer.Line, field, `only a node that receives files or rows takes "records"; use "body"`)
		case answer.Body != "" && traits.Source:
			b.fail(answer.Line, field, `a node that receives files or rows takes "records", not "body"`)
		case answer.Headers != nil && (!traits.Mockable || !trial.Reaches(traits)):
			b.fail(answer.Line, field, `this node reads no "headers"`)
		}
	}
}

func (b *binder) expectation(e *flows.Expectation, sends []flows.TestRecord) {
	field := "expect." + string(e.Subject)
	switch e.Subject {
	case flows.AtPin:
		b.expectedAtPin(e, field, sends)
	case flows.Sent:
		node, found := b.node(e.Line, field, strings.TrimSuffix(e.Where.String(), "."))
		if found && (node.about.Traits.Source || !node.about.Traits.Mockable && !trial.Reaches(node.about.Traits)) {
			b.fail(e.Line, field, `%s sends nothing outside; check one of its pins under "pins"`, node.ID)
		}
	case flows.Replies:
		if !slices.ContainsFunc(b.ids, func(id string) bool { return b.nodes[id].about.Traits.Answers }) {
			b.fail(e.Line, field, "the flow has no source with a caller to reply to")
		}
	}
	for _, check := range slices.Concat(e.Items...) {
		if check.Key == "node" {
			b.node(check.Line, field, gjson.ParseBytes(check.Value).Str)
		}
	}
}

func (b *binder) expectedAtPin(e *flows.Expectation, field string, sends []flows.TestRecord) {
	node, found := b.node(e.Line, field, e.Where.Node)
	if !found {
		return
	}
	if e.Where.Pin == "" {
		b.fail(e.Line, field, `%q names no pin; write "node.Pin"`, node.ID)
		return
	}
	if !b.pin(e.Line, field, node, &e.Where) || b.wired[e.Where] || trial.SeenUnwired(node.Node, node.about, e.Where.Pin) {
		return
	}
	if !slices.ContainsFunc(sends, func(sent flows.TestRecord) bool { return sent.To == e.Where }) {
		b.fail(e.Line, field, "%s has no wire, so no record ever reaches it", e.Where)
	}
}
