package flows

import (
	"maps"
	"slices"
	"strconv"
)

// Format gives the canonical file of a flow. It keeps whatever Read could not use, so a draft with problems loses nothing.
func Format(f *Flow) []byte {
	format := &value{kind: jsonNumber}
	if f.Format != 0 {
		format.text = strconv.Itoa(f.Format)
	}
	root := &value{kind: jsonObject}
	f.unread.put(root, schemaKey, textValue(f.Schema))
	f.unread.put(root, "format", format)
	f.unread.put(root, "id", textValue(f.ID))
	f.unread.put(root, "name", textValue(f.Name))
	f.unread.put(root, "description", textValue(f.Description))
	f.unread.put(root, "properties", f.propertiesValue())
	f.putNotificationSettings(root)
	f.putList(root, "nodes", listOf(f.Nodes, Node.value, f.unreadNodes))
	f.putList(root, "wires", listOf(f.Wires, Wire.value, f.unreadWires))
	f.unread.put(root, "layout", f.layoutValue())
	root.members = append(root.members, f.unread.members...)
	return append(root.appendSpread(nil, 0), '\n')
}

// put leaves an empty value out, unless a repeat of its key would then take its place.
func (u unread) put(object *value, key string, v *value) {
	if !v.isEmpty() || u.repeated[key] {
		object.add(key, v)
	}
}

// putList writes an empty list too, unless the file had something unreadable in its place.
func (f *Flow) putList(root *value, key string, list *value) {
	if rest := (value{members: f.unread.members}); rest.get(key) == nil {
		root.add(key, list)
		return
	}
	f.unread.put(root, key, list)
}

// listOf puts unread items back where they stood, since the order of wires is the order of calls.
func listOf[T any](items []T, toValue func(T) *value, unread []unreadItem) *value {
	list := &value{kind: jsonList}
	for len(items) > 0 || len(unread) > 0 {
		if len(unread) > 0 && (len(items) == 0 || unread[0].index <= len(list.members)) {
			list.add("", unread[0].value)
			unread = unread[1:]
		} else {
			list.add("", toValue(items[0]))
			items = items[1:]
		}
	}
	return list
}

func (n Node) value() *value {
	object := &value{kind: jsonObject}
	n.unread.put(object, "id", textValue(n.ID))
	n.unread.put(object, "type", textValue(n.Type))
	n.unread.put(object, "name", textValue(n.Name))
	n.unread.put(object, "notes", textValue(n.Notes))
	n.unread.put(object, "config", parseOrQuote(n.Config))
	object.members = append(object.members, n.unread.members...)
	return object
}

// parseOrQuote reads JSON that a program supplied. Nothing is an empty object, and what is no JSON is kept as text.
func parseOrQuote(raw []byte) *value {
	if len(raw) == 0 {
		return &value{kind: jsonObject}
	}
	v, problem := parse(raw)
	if problem != nil {
		return textValue(string(raw))
	}
	return v
}

func (w Wire) value() *value {
	return &value{kind: jsonObject, members: []member{{"from", textValue(w.From.String())}, {"to", textValue(w.To.String())}}}
}

// layoutValue lists positions in the order of the nodes.
func (f *Flow) layoutValue() *value {
	layout, left := &value{kind: jsonObject}, maps.Clone(f.Layout)
	add := func(id string) {
		if at, ok := left[id]; ok {
			layout.add(id, &value{kind: jsonList, members: []member{{value: numberValue(at[0])}, {value: numberValue(at[1])}}})
			delete(left, id)
		}
	}
	for _, node := range f.Nodes {
		add(node.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(left)) {
		add(id)
	}
	layout.members = append(layout.members, f.unreadLayout...)
	return layout
}
