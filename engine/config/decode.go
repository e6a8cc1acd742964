package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"pinflow/engine/expression"
	"pinflow/flows"
)

// checker is a config with rules beyond those that its tags give.
type checker interface{ Check() []flows.Problem }

// errNeedsDeploy stops a decode without a scope at the first {{ }} in a plain field.
var errNeedsDeploy = errors.New("the value is not known before a deploy")

// Check gives what C's optional method `Check() []flows.Problem` finds in a config with its defaults.
// If a plain field holds {{ }}, its value is not yet known, and the method is left to Decode.
func Check[C any](raw json.RawMessage) []flows.Problem {
	cfg, err := decode[C](raw, nil)
	if problem, ok := errors.AsType[flows.Problem](err); ok {
		return []flows.Problem{problem}
	}
	if rules, ok := any(&cfg).(checker); ok && err == nil {
		return rules.Check()
	}
	return nil
}

// Decode gives a config with its defaults applied, its choices by name, and {{ }} in
// its plain fields evaluated. Its error is a flows.Problem.
func Decode[C any](raw json.RawMessage, scope *expression.Scope) (C, error) {
	cfg, err := decode[C](raw, scope)
	if rules, ok := any(&cfg).(checker); ok && err == nil {
		problems := rules.Check()
		if i := slices.IndexFunc(problems, func(p flows.Problem) bool { return !p.Warning }); i >= 0 {
			err = problems[i]
		}
	}
	if problem, ok := errors.AsType[flows.Problem](err); ok && scope != nil {
		problem.Message = scope.Redact(problem.Message)
		err = problem
	}
	return cfg, err
}

func decode[C any](raw json.RawMessage, scope *expression.Scope) (C, error) {
	var cfg C
	if len(raw) == 0 {
		raw = json.RawMessage("{}")
	}
	if !json.Valid(raw) {
		return cfg, flows.Problem{Message: "the config is not valid JSON"}
	}
	root := flows.Field{Kind: flows.KindObject, Fields: describeStruct(reflect.TypeFor[C]())}
	err := decoder{scope: scope}.value(reflect.ValueOf(&cfg).Elem(), &root, gjson.ParseBytes(raw), "")
	return cfg, err
}

type decoder struct {
	scope *expression.Scope
	// evaluated is set inside the result of an expression, which is data and never evaluated again.
	evaluated bool
}

func problem(path string, err error) error {
	if err == nil {
		return nil
	}
	return flows.Problem{Field: path, Message: err.Error()}
}

func (d decoder) value(dst reflect.Value, field *flows.Field, v gjson.Result, path string) error {
	isExpression := !d.evaluated && v.Type == gjson.String && flows.HoldsExpression(v.Str)
	switch {
	case isExpression && field.IsPlain():
		return d.evaluate(dst, field, v, path)
	case field.Kind == flows.KindObject:
		return d.object(dst, field, v, path)
	case field.Kind == flows.KindList:
		return d.list(dst, field, v, path)
	case (field.Kind == flows.KindCondition || field.Kind == flows.KindExpression) && v.Raw == `""`:
		return nil
	}
	raw := json.RawMessage(v.Raw)
	if isScalar(field) && !isExpression {
		// Secrets are always text, and globals often are.
		isText := field.Kind == flows.KindText || field.Kind == flows.KindChoice
		if d.evaluated && !isText && v.Type == gjson.String && gjson.Valid(v.Str) {
			raw = json.RawMessage(v.Str)
		}
		var err error
		if raw, err = field.Literal(raw); err != nil {
			return problem(path, err)
		}
	}
	return problem(path, json.Unmarshal(raw, dst.Addr().Interface()))
}

func (d decoder) evaluate(dst reflect.Value, field *flows.Field, v gjson.Result, path string) error {
	if d.scope == nil {
		return errNeedsDeploy
	}
	var source expression.Value
	if err := json.Unmarshal([]byte(v.Raw), &source); err != nil {
		return problem(path, err)
	}
	result, err := source.AppendJSON(nil, d.scope)
	if err != nil {
		return problem(path, err)
	}
	d.evaluated = true
	err = d.value(dst, field, gjson.ParseBytes(result), path)
	wrong, ok := errors.AsType[flows.Problem](err)
	if !ok {
		return err
	}
	// The message may quote a part of the result, which Redact would not know for a secret.
	if len(source.Reads().Secrets) > 0 {
		wrong.Message = "is not valid for this field"
	}
	wrong.Message = fmt.Sprintf("the result of %s: %s", v.Str, wrong.Message)
	return wrong
}

func (d decoder) list(dst reflect.Value, field *flows.Field, v gjson.Result, path string) error {
	if !v.IsArray() {
		return problem(path, errors.New("must be a list"))
	}
	items := v.Array()
	dst.Set(reflect.MakeSlice(dst.Type(), len(items), len(items)))
	for i, item := range items {
		if err := d.value(dst.Index(i), field.Items, item, fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return err
		}
	}
	return nil
}

// object fills a struct. If v does not exist, the struct gets its defaults and nothing in it is required.
func (d decoder) object(dst reflect.Value, object *flows.Field, v gjson.Result, path string) error {
	if v.Type == gjson.String && object.HasType() {
		v = gjson.Parse(`{"` + flows.TypeKey + `":` + v.Raw + "}")
	}
	given, err := byField(object.Fields, v, path)
	if err != nil {
		return err
	}
	targets, chosen := make([]reflect.Value, len(given)), map[string]string{}
	for i, member := range members(dst.Type()) {
		field, written := &object.Fields[i], given[i]
		targets[i] = dst.FieldByIndex(member.Index)
		if !written.Exists() {
			written = gjson.ParseBytes(field.Default)
		}
		if written.Exists() || field.Kind == flows.KindObject {
			if err := d.value(targets[i], field, written, join(path, field.Name)); err != nil {
				return err
			}
		}
		if targets[i].Kind() == reflect.String {
			chosen[field.Name] = targets[i].String()
		}
	}
	for i, field := range object.Fields {
		isEmptyText := targets[i].Kind() == reflect.String && targets[i].IsZero()
		if v.Exists() && field.Required && field.AppliesTo(chosen[field.Chooser]) && (!given[i].Exists() || isEmptyText) {
			return problem(join(path, field.Name), errors.New("is required"))
		}
	}
	return nil
}

// byField gives the value that an object has for each field.
func byField(fields []flows.Field, v gjson.Result, path string) ([]gjson.Result, error) {
	if v.Exists() && !v.IsObject() {
		return nil, problem(path, errors.New("must be an object"))
	}
	given := make([]gjson.Result, len(fields))
	for key, value := range v.ForEach {
		i := slices.IndexFunc(fields, func(f flows.Field) bool { return strings.EqualFold(f.Name, key.Str) })
		if i < 0 {
			return nil, problem(join(path, key.Str), errors.New("unknown key"))
		}
		given[i] = value
	}
	return given, nil
}

func join(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }
