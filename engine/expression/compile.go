package expression

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/types"

	"pinflow/flows"
)

// compile makes a program of an expression without braces. Its error is one line that names the expression.
func compile(source string) (*program, error) {
	p := &program{source: strings.TrimSpace(source)}
	if p.source == "" {
		return nil, errors.New("the expression is empty")
	}
	if err := p.compile(); err != nil {
		return nil, errors.New(p.explain(err) + suggestion(err, p.source))
	}
	return p, nil
}

func (p *program) compile() error {
	if len(p.source) > maxSourceBytes {
		return fmt.Errorf("an expression may be at most %d KiB long", maxSourceBytes>>10)
	}
	env := types.Map{}
	for _, name := range variables {
		env[string(name)] = types.Any
	}
	config := conf.New(env)
	config.MaxNodes = maxNodes

	// The tree is checked as written first, since patching hides the types of operands.
	written, err := checker.ParseCheck(p.source, config)
	if err != nil {
		return err
	}
	p.kind = written.Node.Type().Kind()
	if call, ok := written.Node.(*ast.BuiltinNode); ok {
		p.spellsJSON = call.Name == "toJSON"
	}
	tree, err := parser.ParseWithConfig(p.source, config)
	if err != nil {
		return err
	}
	patched, err := patch(&tree.Node)
	if err != nil {
		return err
	}
	patched.keepVerbatim(&tree.Node)
	p.note(patched.references)
	if p.lookup = patched.fixed(tree.Node); p.lookup == nil {
		p.number, p.tidied, p.test = patched.directNumber(tree.Node), patched.directText(tree.Node), patched.directTest(tree.Node)
	}
	if _, err := checker.Check(tree, config); err != nil {
		return err
	}
	p.code, err = compiler.Compile(tree, config)
	return err
}

// note lists what the expression reads.
func (p *program) note(references []*reference) {
	p.reads.Expressions = 1
	for _, ref := range references {
		switch ref.variable {
		case varGlobals:
		case varSecrets:
			p.reads = union(p.reads, flows.Reads{Secrets: ref.names})
		case varPartner:
			p.reads.Record = true
		default:
			p.reads.Record, p.fromRecord = true, true
			p.reads.Error = p.reads.Error || ref.variable == varError
			p.reads.State = p.reads.State || ref.variable == varState
		}
	}
}

func union(a, b flows.Reads) flows.Reads {
	a.Record, a.Error, a.Expressions = a.Record || b.Record, a.Error || b.Error, a.Expressions+b.Expressions
	a.State = a.State || b.State
	for _, name := range b.Secrets {
		if !slices.Contains(a.Secrets, name) {
			a.Secrets = append(a.Secrets, name)
		}
	}
	return a
}

// mayGive reports whether the program's result can be of a kind, as far as is known before it runs.
func (p *program) mayGive(kind reflect.Kind) bool {
	return p.kind == kind || p.kind == reflect.Interface
}

func suggestion(err error, source string) string {
	fault, ok := errors.AsType[*file.Error](err)
	if !ok {
		return ""
	}
	if name, unknown := strings.CutPrefix(fault.Message, "unknown name "); unknown {
		if meant := meantBy(name, strings.Contains(source, name+"(")); meant != "" {
			return "; did you mean " + meant + "?"
		}
	}
	switch fault.Message {
	case `unexpected token Operator("=")`:
		return "; compare with =="
	case `unexpected token Operator(":")`:
		return "; inside map and its like, an object needs parentheses, as in map(list, ({id: .id}))"
	}
	return ""
}

// meantBy gives the function or variable that a name is a typo of. Unlike a
// misspelt key, a name that is not called is most likely a field of the payload.
func meantBy(name string, called bool) string {
	if name == "null" {
		return "nil"
	}
	best, known := "", builtin.Names
	if !called {
		best, known = "payload."+name, nil
		for _, v := range variables {
			known = append(known, string(v))
		}
	}
	least := min(len(name)/3, 2) + 1
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance < least {
			best, least = candidate, distance
		}
	}
	return best
}
