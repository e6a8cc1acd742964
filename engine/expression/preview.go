package expression

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/builtin"

	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
)

const maxPreviewBytes = 4 << 20

// ErrNoSample says that a preview reads a record, and was given none.
var ErrNoSample = errors.New("the expression reads a record, so it needs a sample")

// Functions names what expressions can call.
func Functions() []string { return slices.Sorted(slices.Values(builtin.Names)) }

// maskedValues answers for every secret alike, so that not even its existence shows in a result.
type maskedValues struct{ Values }

func (maskedValues) Secret(string) (string, bool) { return mask, true }

// Preview gives, as JSON, what a config field of some kind makes of a sample and of a state, which may both be nil.
// The source of a KindValue is JSON. Every secret reads as ***.
func Preview(ctx context.Context, values Values, kind flows.FieldKind, source string, sample *record.Record, state []byte) ([]byte, error) {
	texts, eval, err := compileField(kind, source)
	if err != nil {
		return nil, err
	}
	s := NewPool(maskedValues{values}).Get()
	if s.SetState(state); sample != nil {
		s.Bind(*sample)
	} else if slices.ContainsFunc(texts, func(t Text) bool { return t.Reads().Record }) {
		return nil, ErrNoSample
	}
	if err := affordable(ctx, texts, s); err != nil {
		return nil, err
	}
	return eval(s)
}

// affordable runs the expressions one by one: each has its own limits, but a field may hold any number of them.
func affordable(ctx context.Context, texts []Text, s *Scope) error {
	size := 0
	for _, text := range texts {
		for _, part := range text.parts {
			if ctx.Err() != nil {
				return errors.New("the result takes too long to show here")
			}
			piece, err := part.Eval(s)
			if err != nil {
				return err
			}
			if size += len(piece); size > maxPreviewBytes {
				return fmt.Errorf("the result is over %d MiB, too large to show here", maxPreviewBytes>>20)
			}
		}
	}
	return nil
}

func compileField(kind flows.FieldKind, source string) (texts []Text, eval func(*Scope) ([]byte, error), err error) {
	quoted := jsonedit.AppendString(nil, source)
	switch kind {
	case flows.KindValue:
		var v Value
		err = v.UnmarshalJSON([]byte(source))
		return v.templates, func(s *Scope) ([]byte, error) { return v.AppendJSON(nil, s) }, err
	case flows.KindExpression:
		var e Expression
		err = e.UnmarshalJSON(quoted)
		return []Text{e.text}, func(s *Scope) ([]byte, error) { return e.AppendJSON(nil, s) }, err
	case flows.KindCondition:
		var c Condition
		err = c.UnmarshalJSON(quoted)
		return []Text{c.text}, marshalled(c.Eval), err
	case flows.KindInteger:
		var n Int
		err = n.UnmarshalJSON(quoted)
		return []Text{n.text}, marshalled(n.Eval), err
	case flows.KindNumber:
		var n Number
		err = n.UnmarshalJSON(quoted)
		return []Text{n.text}, marshalled(n.Eval), err
	}
	text, err := ParseText(source)
	return []Text{text}, func(s *Scope) ([]byte, error) {
		result, err := text.Eval(s)
		return jsonedit.AppendString(nil, result), err
	}, err
}

func marshalled[T any](eval func(*Scope) (T, error)) func(*Scope) ([]byte, error) {
	return func(s *Scope) ([]byte, error) {
		result, err := eval(s)
		if err != nil {
			return nil, err
		}
		return json.Marshal(result)
	}
}
