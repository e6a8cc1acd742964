package expression

import "github.com/expr-lang/expr/ast"

// Most expressions on a record's path compare or scale a number in it. These
// forms do that without the VM, which would allocate for each value. They give
// up on anything unusual, and the VM then finds the result or the error.
type (
	directNumber func(*Scope) (n number, ok bool)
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
	if l := p.fixed(node); l != nil && l.variable == varPayload && len(l.path) > 0 {
		return func(s *Scope) (number, bool) { return parseNumber(s.payload.Get(l.path)) }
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
