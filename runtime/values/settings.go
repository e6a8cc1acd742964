package values

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"pinflow/engine/credential"
	"pinflow/flows"
)

// setting is a string or number somewhere in a node's config.
type setting struct {
	field string
	// value knows its offset in the JSON that it was read from.
	value  gjson.Result
	secret flows.SecretKind
	// bare says that it is an expression even without braces.
	bare bool
}

func (s setting) text() string {
	if s.value.Type == gjson.Number {
		return s.value.Raw
	}
	return s.value.Str
}

// node is what the rules on secrets need of a node. It is read from JSON, not
// from a flows.Node, so that it covers invalid flows and keeps places in the file.
type node struct {
	id, typeName string
	settings     []setting
}

// nodesIn reads the nodes of a flow file.
func nodesIn(file []byte, types []flows.NodeType) []node {
	var nodes []node
	for _, list := range members(gjson.ParseBytes(file), "nodes") {
		list.ForEach(func(_, item gjson.Result) bool {
			nodes = append(nodes, readNode(textOf(item, "id"), textOf(item, "type"), types, members(item, "config")...))
			return true
		})
	}
	return nodes
}

// nodesOf reads the nodes of a parsed flow.
func nodesOf(f *flows.Flow, types []flows.NodeType) []node {
	nodes := make([]node, len(f.Nodes))
	for i, n := range f.Nodes {
		nodes[i] = readNode(n.ID, n.Type, types, gjson.ParseBytes(n.Config))
	}
	return nodes
}

// members gives an object's values for a key in any letter case.
func members(object gjson.Result, name string) []gjson.Result {
	var found []gjson.Result
	object.ForEach(func(key, value gjson.Result) bool {
		if strings.EqualFold(key.Str, name) {
			found = append(found, value)
		}
		return true
	})
	return found
}

func textOf(object gjson.Result, name string) string {
	if found := members(object, name); found != nil {
		return found[0].Str
	}
	return ""
}

func readNode(id, typeName string, types []flows.NodeType, configs ...gjson.Result) node {
	n := node{id: id, typeName: typeName}
	root := flows.Field{Kind: flows.KindObject}
	if i := slices.IndexFunc(types, func(t flows.NodeType) bool { return strings.EqualFold(t.Name, typeName) }); i >= 0 {
		n.typeName, root.Fields = types[i].Name, types[i].Fields
	}
	for _, config := range configs {
		n.collect("", root, config, 0)
	}
	return n
}

// maxDescent is how far below a config the fields are told apart.
const maxDescent = 8

func (n *node) collect(path string, field flows.Field, value gjson.Result, depth int) {
	switch value.Type {
	case gjson.String, gjson.Number:
		bare := field.Kind == flows.KindCondition || field.Kind == flows.KindExpression
		n.settings = append(n.settings, setting{field: path, value: value, secret: field.Secret, bare: bare})
	case gjson.JSON:
		value.ForEach(func(key, item gjson.Result) bool {
			n.collect(childPath(path, key, depth), childField(field, key, item), item, depth+1)
			return true
		})
	}
}

func childPath(path string, key gjson.Result, depth int) string {
	switch {
	case depth > maxDescent:
		return path
	case key.Type == gjson.Number:
		return path + "[" + strconv.Itoa(int(key.Num)) + "]"
	case path == "":
		return key.Str
	}
	return path + "." + key.Str
}

// childField describes an item of a list, map or object.
func childField(parent flows.Field, key, item gjson.Result) flows.Field {
	if parent.Kind == flows.KindObject {
		if i := slices.IndexFunc(parent.Fields, func(f flows.Field) bool { return strings.EqualFold(f.Name, key.Str) }); i >= 0 {
			return parent.Fields[i]
		}
		return guessField(key.Str, item)
	}
	child := flows.Field{Kind: flows.KindValue}
	if parent.Items != nil {
		child = *parent.Items
	}
	if parent.Secret != flows.SecretHeaders {
		if parent.Secret != "" {
			child.Secret = parent.Secret
		}
	} else if credential.Named(key.Str) {
		child.Secret = flows.SecretHeaders
	}
	return child
}

// guessField stands for a key that the catalogue does not know, so that a
// misspelt type or a misplaced key does not leave a credential in the draft.
func guessField(key string, item gjson.Result) flows.Field {
	field := flows.Field{Kind: flows.KindObject}
	switch {
	case item.Type == gjson.JSON || strings.EqualFold(key, "Auth"): // that names a type
	case credential.Named(key):
		field.Secret = flows.SecretHeaders
	case strings.Contains(item.Str, "://"):
		field.Secret = flows.SecretURL
	}
	return field
}

func (n *node) binding() Binding {
	var destinations []string
	for _, s := range n.settings {
		if s.secret == flows.SecretURL && s.text() != "" {
			destinations = append(destinations, destination(s.text()))
		}
	}
	slices.Sort(destinations)
	return Binding{Type: n.typeName, Destination: strings.Join(slices.Compact(destinations), " and ")}
}
