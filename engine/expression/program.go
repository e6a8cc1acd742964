package expression

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
)

// program is one compiled expression.
type program struct {
	source     string
	code       *vm.Program
	kind       reflect.Kind
	reads      flows.Reads
	fromRecord bool
	// spellsJSON says that the result is text made by toJSON.
	spellsJSON bool

	// At most one of these is set, and spares the VM.
	lookup *lookup
	number directNumber
	tidied directText
	test   directTest
}

// eval runs the VM. The caller ends the run once it is done with the result.
func (p *program) eval(s *Scope) (any, error) { return s.vm.Run(p.code, s) }

// finish ends a run, and turns its error into one that names the expression.
func (p *program) finish(s *Scope, err error) error {
	missing := s.run.missing
	s.run = run{}
	if err == nil {
		return nil
	}
	message := p.explain(err)
	if missing != nil && (strings.Contains(message, "nothing") || strings.Contains(message, "zero Value")) {
		message += "; " + missing.String() + " is missing or null"
	}
	return record.Failed(record.TypeExpression, "%s", s.Redact(message))
}

// explain gives one line in the words of JSON, where expr speaks of Go's types.
func (p *program) explain(err error) string {
	const shownRunes = 200
	message := err.Error()
	if fault, ok := errors.AsType[*file.Error](err); ok {
		message = fault.Message
	}
	if strings.HasPrefix(message, "invalid ") || strings.HasPrefix(message, "interface conversion") || strings.Contains(message, "<nil>") {
		message = strings.NewReplacer(
			"interface conversion: interface {} is nil", "a value is nothing", "interface conversion: interface {}", "a value",
			"<nil>", "nothing", "map[string]interface {}", "object", "[]interface {}", "list",
			"float64", "number", "expression.hugeNumber", "number",
		).Replace(message)
	}
	source := []rune(strings.Join(strings.Fields(p.source), " "))
	if len(source) > shownRunes {
		source = append(source[:shownRunes], '…')
	}
	return fmt.Sprintf("{{ %s }}: %s", string(source), strings.ReplaceAll(message, "\n", " "))
}

func (p *program) appendJSON(dst []byte, s *Scope) ([]byte, error) {
	if p.number != nil {
		if n, ok := p.number(s); ok {
			return n.append(dst), nil
		}
	}
	if p.tidied != nil {
		if text, ok := p.tidied(s); ok {
			return jsonedit.AppendString(dst, text), nil
		}
	}
	if p.lookup != nil && !p.lookup.isText(s) {
		raw, err := p.lookup.raw(s, p.lookup.names)
		if raw == nil {
			return append(dst, "null"...), p.finish(s, err)
		}
		return append(dst, raw...), nil
	}
	value, err := p.eval(s)
	if err == nil {
		dst, err = s.appendJSON(dst, value, 0)
	}
	return dst, p.finish(s, err)
}

func (p *program) text(s *Scope) (text string, err error) {
	if p.lookup != nil && !p.lookup.isText(s) {
		raw, err := p.lookup.raw(s, p.lookup.names)
		return rawText(raw), p.finish(s, err)
	}
	value, err := p.eval(s)
	if err == nil {
		text, err = s.textOf(value)
	}
	return text, p.finish(s, err)
}

// payload gives text as its own bytes, which need not be UTF-8, and all else as JSON.
func (p *program) payload(s *Scope) (payload []byte, isJSON bool, err error) {
	value, err := p.eval(s)
	if text, ok := value.(string); ok {
		return []byte(text), false, p.finish(s, nil)
	}
	if err == nil {
		payload, err = s.appendJSON(nil, value, 0)
	}
	if err = p.finish(s, err); err != nil {
		return nil, false, err
	}
	payload, isJSON = asPayload(payload)
	return payload, isJSON, nil
}

func (p *program) holds(s *Scope) (bool, error) {
	if p.test != nil {
		if holds, ok := p.test(s); ok {
			return holds, nil
		}
	}
	value, err := p.eval(s)
	if raw, ok := value.(verbatim); ok && (raw[0] == 't' || raw[0] == 'f') {
		value = raw[0] == 't'
	}
	holds, ok := value.(bool)
	if err == nil && !ok {
		err = fmt.Errorf("a condition must give true or false, but this gave %s", s.kindOf(value))
	}
	return holds, p.finish(s, err)
}
