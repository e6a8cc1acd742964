package trial

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
)

// A trial runs a copy of the flow with nodes of its own in it. Their names have a dot, as no valid one does.
const (
	probeType  = "trial.probe"
	brokenType = "trial.broken"
	// startID comes before the input pin that the node sends to.
	startID = ".start."
)

// probe is a node that stands between a pin and its wires, and reports what crosses.
type probe struct {
	flows.PinRef
	unwired bool
}

// survey finds each node's type, and its first error.
func (r *run) survey(types []flows.NodeType) {
	r.types, r.broken = map[string]*flows.NodeType{}, map[string]string{}
	for _, problem := range slices.Backward(r.Problems) {
		if !problem.Warning && problem.Node != "" {
			r.broken[problem.Node] = flows.Problem{Field: problem.Field, Message: problem.Message}.Error()
		}
	}
	for _, node := range r.Flow.Nodes {
		if strings.Contains(node.ID, ".") || r.types[node.ID] != nil {
			continue
		}
		if i := slices.IndexFunc(types, func(t flows.NodeType) bool { return t.Name == node.Type }); i >= 0 {
			r.types[node.ID] = &types[i]
		} else {
			r.types[node.ID], r.broken[node.ID] = &flows.NodeType{}, "its type is unknown"
		}
	}
}

// probed gives the flow with a probe on each pin.
func (r *run) probed() *flows.Flow {
	flow := &flows.Flow{ID: r.Flow.ID}
	r.probes = map[string]probe{}
	wire := func(from, to flows.PinRef) { flow.Wires = append(flow.Wires, flows.Wire{From: from, To: to}) }
	add := func(p probe) (isNew bool) {
		if _, known := r.probes[p.String()]; known {
			return false
		}
		r.probes[p.String()] = p
		flow.Nodes = append(flow.Nodes, flows.Node{ID: p.String(), Type: probeType})
		return true
	}
	attach := func(from flows.PinRef, p probe) {
		if add(p) {
			wire(from, flows.PinRef{Node: p.String()})
		}
	}
	// enter gives the probe before an input pin.
	enter := func(input flows.PinRef) flows.PinRef {
		if add(probe{PinRef: input}) {
			wire(outputOf(input.String()), input)
		}
		return flows.PinRef{Node: input.String()}
	}
	for _, sent := range r.test.Send {
		if _, started := r.probes[sent.To.String()]; !started && r.enters(sent.To) {
			flow.Nodes = append(flow.Nodes, flows.Node{ID: startID + sent.To.String(), Type: brokenType})
			wire(outputOf(startID+sent.To.String()), enter(sent.To))
		}
	}
	for _, w := range r.Flow.Wires {
		if r.types[w.From.Node] != nil && r.types[w.To.Node] != nil && w.From.Pin != engine.InputPin {
			if attach(w.From, probe{PinRef: w.From}); r.Test != nil {
				w.To = enter(w.To)
			}
			wire(outputOf(w.From.String()), w.To)
		}
	}
	seen := map[string]bool{}
	for _, node := range r.Flow.Nodes {
		about := r.types[node.ID]
		if about == nil || seen[node.ID] {
			continue
		}
		seen[node.ID] = true
		for _, pin := range plainPins(node, about) {
			from := flows.PinRef{Node: node.ID, Pin: pin}
			attach(from, probe{PinRef: from, unwired: true})
		}
		if _, broken := r.broken[node.ID]; broken {
			node = flows.Node{ID: node.ID, Type: brokenType}
		}
		flow.Nodes = append(flow.Nodes, node)
	}
	return flow
}

// plainPins are the output pins that get a probe even with no wire. A holder, or a
// node that catches errors or gathers results, would act otherwise if a pin seemed to be wired.
func plainPins(node flows.Node, about *flows.NodeType) (pins []string) {
	if about.Traits.Holder {
		return nil
	}
	for _, pin := range about.Outputs {
		if !pin.Failure && !pin.Joins {
			pins = append(pins, pin.Name)
		}
	}
	if about.PinsFrom != "" {
		for _, name := range gjson.GetBytes(node.Config, about.PinsFrom+".#.Name").Array() {
			pins = append(pins, name.Str)
		}
	}
	return pins
}

// SeenUnwired reports whether a trial sees what leaves by a pin that has no wire.
func SeenUnwired(node flows.Node, about *flows.NodeType, pin string) bool {
	return slices.Contains(plainPins(node, about), pin)
}

func outputOf(node string) flows.PinRef { return flows.PinRef{Node: node, Pin: engine.OutputPin} }

func (r *run) enters(at flows.PinRef) bool {
	return at.Pin == engine.InputPin || slices.ContainsFunc(r.types[at.Node].Inputs, func(pin flows.Pin) bool { return pin.Name == at.Pin })
}

func (r *run) ownTypes() []*engine.NodeType {
	return []*engine.NodeType{
		engine.Define(flows.NodeType{Name: probeType}, r.buildProbe),
		engine.Define(flows.NodeType{Name: brokenType}, func(_ struct{}, setup *engine.Setup) (engine.Node, error) {
			return r.brokenNode(setup.Node, r.broken[setup.Node]), nil
		}),
	}
}

func (r *run) buildProbe(_ struct{}, setup *engine.Setup) (engine.Node, error) {
	p, out := r.probes[setup.Node], setup.Output(engine.OutputPin)
	return engine.HandlerFunc(func(h *engine.Hop, rec record.Record) error {
		kind := Passed
		if p.unwired {
			kind = Ended
		}
		if r.add(Step{Kind: kind, Node: p.Node, Pin: p.Pin, Error: shown(rec.Error)}, &rec); r.ctx.Err() != nil {
			return record.Unrecoverable("the trial was stopped")
		}
		overruled, err := r.overrule(h, p.PinRef, rec)
		if !overruled {
			err = out.Send(h, rec)
		}
		if err != nil {
			r.failed(record.AsError(err), &rec)
		}
		return err
	}), nil
}
