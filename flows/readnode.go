package flows

import (
	"fmt"
	"strings"
)

func (r *reader) readNode(index int, object *value) {
	f, at := r.flow, place{field: "nodes"}.item(index)
	if object.kind != jsonObject {
		r.fail(object.line, at, mustBe(jsonObject, object))
		f.unreadNodes = append(f.unreadNodes, unreadItem{index, object})
		return
	}
	if id := object.get("id"); id != nil && id.kind == jsonText && id.text != "" {
		at = place{node: clip(id.text)}
	}
	keys, rest := r.readKeys(object, at, nodeKeys)
	node := Node{ID: keys["id"].text, Type: keys["type"].text, Name: keys["name"].text, Notes: keys["notes"].text, unread: rest}
	v := &vertex{at: at, line: object.line, about: r.types[strings.ToLower(node.Type)]}
	f.lines[at] = object.line
	r.addVertex(node.ID, keys["id"].line, v)

	config := keys["config"]
	switch {
	case v.about != nil:
		node.Type = v.about.Name
		// The fields of a config of the wrong kind would all be reported as missing.
		if config.kind == jsonObject || object.get("config") == nil {
			config.kind = jsonObject
			r.readConfig(v, config)
		}
		r.readPins(v, config)
	case node.Type != "":
		r.fail(keys["type"].line, at.key("type"), "unknown node type "+quoted(node.Type)+r.hint(node.Type, r.typeNames))
	}
	if !config.isEmpty() {
		node.Config = config.compact()
	}
	f.Nodes = append(f.Nodes, node)
}

func (r *reader) addVertex(id string, line int, v *vertex) {
	switch first := r.byID[id]; {
	case id == "":
		return
	case first != nil:
		r.fail(line, v.at.key("id"), fmt.Sprintf("repeated id %s; it is first used on line %d", quoted(id), first.line))
		return
	case !validNodeID(id):
		r.fail(line, v.at.key("id"), fmt.Sprintf(
			"%s cannot be a node's id: use up to %d letters, digits, _ and -, with no dot or space", quoted(id), MaxIDLength))
	}
	r.byID[id] = v
	r.nodeIDs = append(r.nodeIDs, clip(id))
	r.vertices = append(r.vertices, v)
}

func (r *reader) noSuchNode(id string) string {
	return "there is no node " + quoted(id) + r.hint(id, r.nodeIDs)
}

// pinSet finds a node's input or output pins in any letter case.
type pinSet struct {
	names  []string
	byName map[string]Pin
}

func (s *pinSet) add(pins ...Pin) {
	for _, pin := range pins {
		if s.byName == nil {
			s.byName = map[string]Pin{}
		}
		s.names = append(s.names, clip(pin.Name))
		s.byName[strings.ToLower(pin.Name)] = pin
	}
}

func (s *pinSet) find(written string) (Pin, bool) {
	pin, ok := s.byName[strings.ToLower(written)]
	return pin, ok
}

// readPins gives a node its type's pins and those that its config names.
func (r *reader) readPins(v *vertex, config *value) {
	v.inputs.add(v.about.Inputs...)
	v.outputs.add(v.about.Outputs...)
	list := config.get(v.about.PinsFrom)
	if v.about.PinsFrom == "" || list == nil {
		return
	}
	for i, item := range list.members {
		name := item.value.get("Name")
		if name == nil || name.text == "" {
			continue // reported with the config
		}
		at := v.at.key(v.about.PinsFrom).item(i).key("Name")
		_, isInput := v.inputs.find(name.text)
		_, isOutput := v.outputs.find(name.text)
		if isInput || isOutput {
			r.fail(name.line, at, "the node already has a pin "+quoted(name.text)+"; choose another name")
			continue
		}
		if len(name.text) > MaxIDLength || name.holdsExpression() || name.text != strings.TrimSpace(clip(name.text)) {
			r.fail(name.line, at, fmt.Sprintf(
				"%s cannot name a pin: use up to %d characters, with no {{ }} and no space around them", quoted(name.text), MaxIDLength))
		}
		v.outputs.add(Pin{Name: name.text})
	}
}
