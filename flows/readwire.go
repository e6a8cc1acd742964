package flows

import (
	"fmt"
	"strings"
)

func (r *reader) readWires(list *value) {
	f := r.flow
	connected := 0
	firstLine := make(map[Wire]int, len(list.members))
	for i, item := range list.members {
		object, at := item.value, place{field: "wires"}.item(i)
		if object.kind != jsonObject {
			r.fail(object.line, at, mustBe(jsonObject, object))
			f.unreadWires = append(f.unreadWires, unreadItem{i, object})
			continue
		}
		keys, rest := r.readKeys(object, at, wireKeys)
		from := r.readWireEnd(keys["from"], at.key("from"), "output")
		to := r.readWireEnd(keys["to"], at.key("to"), "input")
		if from == nil || to == nil || rest.members != nil {
			f.unreadWires = append(f.unreadWires, unreadItem{i, object})
			continue
		}
		wire := Wire{from.ref, to.ref}
		f.Wires = append(f.Wires, wire)
		if line, repeated := firstLine[wire]; repeated {
			r.fail(object.line, from.place(), fmt.Sprintf("repeated wire to %s; it is first given on line %d", quoted(to.ref.String()), line))
			continue
		}
		firstLine[wire] = object.line
		if from.node != nil && to.node != nil {
			from.node.out = append(from.node.out, edge{pin: from.pin, to: to.node, line: object.line})
			to.node.in = append(to.node.in, from.node)
			connected++
		}
	}
	r.wiringUnknown = connected < len(list.members)
}

// wireEnd is one end of a wire. Its node is nil if the node or the pin does not exist.
type wireEnd struct {
	ref  PinRef
	node *vertex
	pin  Pin
}

func (e *wireEnd) place() place { return place{clip(e.ref.Node), clip(e.ref.Pin)} }

// readWireEnd gives nil unless v has the form "node.Pin".
func (r *reader) readWireEnd(v *value, at place, side string) *wireEnd {
	id, pinName, hasDot := strings.Cut(v.text, ".")
	if !hasDot {
		if v.text != "" {
			r.fail(v.line, at, quoted(v.text)+` names no pin; write "node.Pin"`)
		}
		return nil
	}
	end, node := &wireEnd{ref: PinRef{id, pinName}}, r.byID[id]
	if node == nil {
		r.fail(v.line, end.place(), r.noSuchNode(id))
		return end
	}
	pins, opposite := &node.outputs, &node.inputs
	if side == "input" {
		pins, opposite = opposite, pins
	}
	pin, found := pins.find(pinName)
	_, backwards := opposite.find(pinName)
	switch {
	case node.about == nil: // the pins of an unknown type cannot be judged
		end.node = node
	case found:
		end.node, end.pin, end.ref.Pin = node, pin, pin.Name
	case len(pins.names) == 0:
		r.fail(v.line, end.place(), fmt.Sprintf("unknown pin %s; %s has no %s pin", quoted(pinName), node.about.Name, side))
	case backwards:
		r.fail(v.line, end.place(), fmt.Sprintf("%s is no %s pin; a wire runs from an output to an input", quoted(pinName), side))
	default:
		r.fail(v.line, end.place(), fmt.Sprintf("unknown %s pin %s%s", side, quoted(pinName), r.hint(pinName, pins.names)))
	}
	return end
}
