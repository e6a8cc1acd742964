package expression

import (
	"errors"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"

	"pinflow/engine/jsonedit"
)

// scopeName is expr's name for the environment, which at run time is the Scope.
const scopeName = "$env"

// patcher rewrites a checked syntax tree, from the leaves up: variables become
// look-ups, and operators that could give a wrong result become functions that fail instead.
type patcher struct {
	// The calls that it made, by what they stand for.
	lookups   map[ast.Node]*reference
	members   map[ast.Node]bool
	operators map[ast.Node]string
	// counted calls hand their second argument through.
	counted map[ast.Node]bool

	references []*reference
	loops      bool
	err        error
}

// reference is a look-up that is being put together.
type reference struct {
	*lookup
	call      *ast.CallNode
	nameNodes []ast.Node
}

func patch(root *ast.Node) (*patcher, error) {
	p := &patcher{
		lookups: map[ast.Node]*reference{}, members: map[ast.Node]bool{},
		operators: map[ast.Node]string{}, counted: map[ast.Node]bool{},
	}
	ast.Walk(root, p)
	for _, ref := range p.references {
		ref.repeated = p.loops
		if err := ref.finish(); err != nil {
			return nil, err
		}
	}
	return p, p.err
}

func call(function any, arguments ...ast.Node) *ast.CallNode {
	return &ast.CallNode{Callee: &ast.ConstantNode{Value: function}, Arguments: arguments}
}

func callInScope(function any, arguments ...ast.Node) *ast.CallNode {
	return call(function, append([]ast.Node{&ast.IdentifierNode{Value: scopeName}}, arguments...)...)
}

// Visit implements ast.Visitor.
func (p *patcher) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		*node = p.identifier(n)
	case *ast.MemberNode:
		*node = p.member(n)
	case *ast.ChainNode:
		if p.lookups[n.Node] != nil || p.members[n.Node] {
			*node = n.Node
		}
	case *ast.SliceNode:
		*node = patchSlice(n)
	case *ast.BinaryNode:
		*node = p.binary(n)
	case *ast.BuiltinNode:
		*node = p.builtin(n)
	case *ast.PredicateNode:
		p.loops = true
		n.Node = p.count(countRound, n.Node)
	}
}

func (p *patcher) identifier(n *ast.IdentifierNode) ast.Node {
	if n.Value == scopeName {
		p.err = errors.New("unknown name " + scopeName)
	}
	if !slices.Contains(variables, variable(n.Value)) {
		return n
	}
	l := &lookup{variable: variable(n.Value)}
	ref := &reference{lookup: l, call: callInScope(l.load)}
	p.lookups[ref.call], p.references = ref, append(p.references, ref)
	return ref.call
}

func (p *patcher) member(n *ast.MemberNode) ast.Node {
	if n.Method {
		return n
	}
	if ref := p.lookups[n.Node]; ref != nil && ref.extend(n) {
		return n.Node
	}
	fetched := call(fetch, n.Node, n.Property)
	p.members[fetched] = true
	return fetched
}

// extend makes the look-up go one step further, if it can.
func (r *reference) extend(n *ast.MemberNode) bool {
	if _, names := r.variable.usage(); len(r.nameNodes) < names {
		r.nameNodes, r.optional = append(r.nameNodes, n.Property), n.Optional
		return true
	}
	if r.variable == varID || r.variable == varSecrets {
		return false
	}
	if key, ok := n.Property.(*ast.StringNode); ok {
		r.path = append(r.path, jsonedit.Key(key.Value))
		return true
	}
	index, ok := constantNumber(n.Property)
	if ok = ok && index.whole; ok {
		step := jsonedit.Index(int(index.exact))
		step.InObject = true
		r.path = append(r.path, step)
	}
	return ok
}

func (r *reference) finish() error {
	example, names := r.variable.usage()
	if len(r.nameNodes) < names {
		return fmt.Errorf("%s is read one value at a time, as in %s", r.variable, example)
	}
	for _, node := range r.nameNodes {
		if name, ok := node.(*ast.StringNode); ok {
			r.names = append(r.names, name.Value)
		}
	}
	if len(r.names) == names {
		return nil
	}
	if r.variable == varSecrets {
		return errors.New("a secret's name cannot be calculated; write it out, as in " + example)
	}
	*r.call = *callInScope(r.loadNamed, &ast.ArrayNode{Nodes: r.nameNodes})
	return nil
}

// fixed gives the look-up that a node is, unless it needs the VM for its names.
func (p *patcher) fixed(node ast.Node) *lookup {
	if ref := p.lookups[node]; ref != nil && len(ref.names) == len(ref.nameNodes) {
		return ref.lookup
	}
	return nil
}

func (p *patcher) binary(n *ast.BinaryNode) ast.Node {
	var replaced ast.Node
	if _, ok := arithmetic[n.Operator]; ok {
		replaced = call(calculator(n.Operator), n.Left, n.Right)
	} else if orderings[n.Operator] != nil {
		replaced = call(orderer(n.Operator), n.Left, n.Right)
	} else {
		return n
	}
	p.operators[replaced] = n.Operator
	if n.Operator == "+" {
		return p.count(countText, replaced)
	}
	return replaced
}

func (p *patcher) count(counter func(env, result any) any, node ast.Node) ast.Node {
	counted := callInScope(counter, node)
	p.counted[counted] = true
	return counted
}

func (p *patcher) builtin(n *ast.BuiltinNode) ast.Node {
	switch n.Name {
	case "string":
		p.keepVerbatim(&n.Arguments[0])
		return callInScope(toText, n.Arguments[0])
	case "toJSON":
		p.keepVerbatim(&n.Arguments[0])
		return callInScope(toJSON, n.Arguments[0])
	case "now":
		if len(n.Arguments) == 1 {
			return callInScope(currentTimeIn, n.Arguments[0])
		}
		return callInScope(currentTime)
	case "fromJSON":
		return callInScope(fromJSON, n.Arguments[0])
	case "sum":
		if len(n.Arguments) == 1 {
			return call(sum, n.Arguments[0])
		}
		n.Name = "map"
		return call(sum, n)
	case "float", "log2":
		n.Arguments[0] = call(approximate, n.Arguments[0])
		return call(finite, n)
	case "int":
		n.Arguments[0] = call(withinWhole, n.Arguments[0])
	case "keys", "values", "toPairs":
		return callInScope(listMembers(n.Name), n.Arguments[0])
	case "indexOf", "lastIndexOf":
		return call(positionFinder(n.Name), n.Arguments...)
	case "mean", "median":
		return call(finite, n)
	}
	return n
}

// keepVerbatim finds the parts of a tree whose values only pass into its result. Look-ups
// there keep their bytes, and so their digits, and object literals keep their order.
func (p *patcher) keepVerbatim(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.CallNode:
		p.keepCallVerbatim(n)
	case *ast.ConditionalNode:
		p.keepVerbatim(&n.Exp1)
		p.keepVerbatim(&n.Exp2)
	case *ast.BinaryNode:
		if n.Operator == "??" {
			p.keepVerbatim(&n.Left)
			p.keepVerbatim(&n.Right)
		}
	case *ast.VariableDeclaratorNode:
		p.keepVerbatim(&n.Expr)
	case *ast.BuiltinNode:
		if n.Name == "map" {
			p.keepVerbatim(&n.Arguments[1])
		}
	case *ast.PredicateNode:
		p.keepVerbatim(&n.Node)
	case *ast.ArrayNode:
		for i := range n.Nodes {
			p.keepVerbatim(&n.Nodes[i])
		}
	case *ast.MapNode:
		pairs := &ast.ArrayNode{}
		for _, member := range n.Pairs {
			pair := member.(*ast.PairNode)
			p.keepVerbatim(&pair.Value)
			pairs.Nodes = append(pairs.Nodes, pair.Key, pair.Value)
		}
		*node = call(newObject, pairs)
	}
}

func (p *patcher) keepCallVerbatim(n *ast.CallNode) {
	switch {
	case p.lookups[n] != nil:
		p.lookups[n].verbatim = true
	case p.counted[n]:
		p.keepVerbatim(&n.Arguments[1])
	case p.members[n]:
		if key, ok := n.Arguments[1].(*ast.StringNode); ok {
			*n = *callInScope(verbatimMember(key.Value), n.Arguments[0])
			delete(p.members, n)
		}
	}
}
