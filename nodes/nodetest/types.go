package nodetest

import (
	"slices"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
)

func (f *Flow) sourceType() *engine.NodeType {
	about := flows.NodeType{Name: "source", Outputs: []flows.Pin{{Name: engine.OutputPin}}, Traits: flows.Traits{Source: true, Answers: true}}
	return engine.Define(about, func(_ struct{}, setup *engine.Setup) (engine.Node, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.inlets[setup.Node] = setup.Inlet
		return struct{}{}, nil
	})
}

func (f *Flow) sinkType() *engine.NodeType {
	about := flows.NodeType{Name: "sink", Outputs: []flows.Pin{{Name: engine.OutputPin}}, Traits: flows.Traits{Delivers: true}}
	return engine.Define(about, func(_ struct{}, setup *engine.Setup) (engine.Node, error) {
		out := setup.Output(engine.OutputPin)
		return engine.HandlerFunc(func(h *engine.Hop, r record.Record) error {
			f.mu.Lock()
			f.got[setup.Node] = append(f.got[setup.Node], r)
			script := f.scripts[setup.Node]
			f.mu.Unlock()
			if script != nil {
				if err := script(h, r); err != nil {
					return err
				}
			}
			return out.Send(h, r)
		}), nil
	})
}

// Inlet gives the inlet of a "source" node.
func (f *Flow) Inlet(source string) engine.Inlet {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.inlets[source]
}

// Got gives every record that a "sink" node was called with, those that it failed too.
func (f *Flow) Got(sink string) []record.Record {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.got[sink])
}

// Fail has a "sink" node return what the function does; nil makes it succeed again.
func (f *Flow) Fail(sink string, result func(record.Record) error) {
	f.Script(sink, func(_ *engine.Hop, r record.Record) error {
		if result == nil {
			return nil
		}
		return result(r)
	})
}

// Script is Fail for a function that needs the hop.
func (f *Flow) Script(sink string, script func(*engine.Hop, record.Record) error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.scripts[sink] = script
}
