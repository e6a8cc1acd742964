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
	startID    = "trial.start."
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
	flow := &flows.Flow{ID: r.Flow.ID, Nodes: []flows.Node{{ID: startID, Type: brokenType}}}
	r.probes = map[string]probe{}
	attach := func(from flows.PinRef, p probe) {
		if _, attached := r.probes[p.String()]; !attached {
			r.probes[p.String()] = p
			flow.Nodes = append(flow.Nodes, flows.Node{ID: p.String(), Type: probeType})
			flow.Wires = append(flow.Wires, flows.Wire{From: from, To: flows.PinRef{Node: p.String()}})
		}
	}
	join := func(from, shownAs, to flows.PinRef) {
		attach(from, probe{PinRef: shownAs})
		flow.Wires = append(flow.Wires, flows.Wire{From: flows.PinRef{Node: shownAs.String(), Pin: engine.OutputPin}, To: to})
	}
	if input := (flows.PinRef{Node: r.Node, Pin: engine.InputPin}); !r.types[r.Node].Traits.Source {
		join(flows.PinRef{Node: startID, Pin: engine.OutputPin}, input, input)
	}
	for _, w := range r.Flow.Wires {
		if r.types[w.From.Node] != nil && r.types[w.To.Node] != nil && w.From.Pin != engine.InputPin {
			join(w.From, w.From, w.To)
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

func (r *run) ownTypes() []*engine.NodeType {
	return []*engine.NodeType{
		engine.Define(flows.NodeType{Name: probeType}, r.buildProbe),
		engine.Define(flows.NodeType{Name: brokenType}, func(_ struct{}, setup *engine.Setup) (engine.Node, error) {
			return brokenNode(r.broken[setup.Node]), nil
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
		err := out.Send(h, rec)
		if err != nil {
			r.failed(record.AsError(err), &rec)
		}
		return err
	}), nil
}
