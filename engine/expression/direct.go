package expression

import (
	"strings"

	"github.com/expr-lang/expr/ast"

	"pinflow/engine/jsonedit"
)

// Most expressions on a record's path compare, scale or tidy one of its fields. These
// forms do that without the VM, which would allocate for each value. They give
// up on anything unusual, and the VM then finds the result or the error.
type (
	directNumber func(*Scope) (n number, ok bool)
	directText   func(*Scope) (text string, ok bool)
	directTest   func(*Scope) (holds, ok bool)
)

func constantNumber(node ast.Node) (number, bool) {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return whole(int64(n.Value)), true
	case *ast.FloatNode:
		return number{approximate: n.Value}, true
	case *ast.UnaryNode:
		if value, ok := constantNumber(n.Node); ok && n.Operator == "-" {
			return number{-value.exact, -value.approximate, value.whole}, true
		}
	}
	return number{}, false
}

// operands gives an operator and its two sides, if both can be had directly.
func (p *patcher) operands(node ast.Node) (operator string, left, right directNumber) {
	if p.counted[node] {
		node = node.(*ast.CallNode).Arguments[1]
	}
	if n, ok := node.(*ast.BinaryNode); ok {
		operator, left, right = n.Operator, p.directNumber(n.Left), p.directNumber(n.Right)
	} else if operator = p.operators[node]; operator != "" {
		sides := node.(*ast.CallNode).Arguments
		left, right = p.directNumber(sides[0]), p.directNumber(sides[1])
	}
	if left == nil || right == nil {
		return "", nil, nil
	}
	return operator, left, right
}

func (p *patcher) directNumber(node ast.Node) directNumber {
	if constant, ok := constantNumber(node); ok {
		return func(*Scope) (number, bool) { return constant, true }
	}
	if path := p.field(node); path != nil {
		return func(s *Scope) (number, bool) { return parseNumber(s.payload.Get(path)) }
	}
	operator, left, right := p.operands(node)
	op, ok := arithmetic[operator]
	if !ok {
		return nil
	}
	return func(s *Scope) (number, bool) {
		a, leftOK := left(s)
		b, rightOK := right(s)
		result, err := calculate(op.letter, a, b)
		return result, leftOK && rightOK && err == nil
	}
}

// field gives the path of a node that reads a field of the payload, or nil.
func (p *patcher) field(node ast.Node) jsonedit.Path {
	if l := p.fixed(node); l != nil && l.variable == varPayload {
		return l.path
	}
	return nil
}

var textFunctions = map[string]func(string) string{"upper": strings.ToUpper, "lower": strings.ToLower, "trim": strings.TrimSpace}

func (p *patcher) directText(node ast.Node) directText {
	if path := p.field(node); path != nil {
		return func(s *Scope) (string, bool) {
			if raw := s.payload.Get(path); raw != nil && raw[0] == '"' {
				return rawText(raw), true
			}
			return "", false
		}
	}
	n, ok := node.(*ast.BuiltinNode)
	if !ok || len(n.Arguments) != 1 {
		return nil
	}
	function, argument := textFunctions[n.Name], p.directText(n.Arguments[0])
	if function == nil || argument == nil {
		return nil
	}
	return func(s *Scope) (string, bool) {
		text, ok := argument(s)
		return function(text), ok
	}
}

func (p *patcher) directTest(node ast.Node) directTest {
	operator, left, right := p.operands(node)
	results, ok := comparisons[operator]
	if !ok {
		return nil
	}
	return func(s *Scope) (bool, bool) {
		a, leftOK := left(s)
		b, rightOK := right(s)
		return results[a.compare(b)+1], leftOK && rightOK
	}
}
