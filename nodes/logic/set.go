package logic

import (
	"bytes"
	"fmt"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
)

const textType = "text/plain; charset=utf-8"

type setConfig struct {
	Fields  expression.Map[expression.Value] `example:"{\"status\": \"accepted\", \"price.gross\": \"{{ payload.total * 1.2 }}\"}" help:"The fields to add or change, each with its new value. A dot leads into an object, as in customer.name."`
	Remove  []string                         `example:"[\"customer.password\"]" help:"The fields to take out. One that is not there is no error."`
	Meta    expression.Map[expression.Value] `advanced:"true" example:"{\"partner\": \"{{ payload.shop }}\"}" help:"Notes that travel with the record but are not part of its payload. Later nodes read them as meta.NAME."`
	Payload expression.Value                 `advanced:"true" example:"{{ payload.order }}" help:"Replaces the whole payload. Fields and Remove then apply to the new one."`
}

// Check finds paths that cannot be read or that contradict each other.
func (c *setConfig) Check() []flows.Problem {
	_, problems := newEdits("Fields", c.Fields, c.Remove)
	_, inMeta := newEdits("Meta", c.Meta, nil)
	return append(problems, inMeta...)
}

// Set is the node type that changes a record's payload and meta.
func Set() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "set", Title: "Set", Group: "Logic", Icon: "pencil",
		Summary: "Adds, changes or removes fields of a record.",
		Help: "Under Fields, name a field and give its value: fixed, such as `accepted`, or calculated, such as `{{ payload.total * 1.2 }}`. " +
			"All other fields stay exactly as they came.\n\n" +
			"Write `customer.name` for a field inside another, `items[0].sku` for one in the first item of a list, and `a\\.b` for a name with a dot in it. " +
			"Parents that are missing are made.\n\n" +
			"Every value is calculated from the record as it came in. To rename a field, set the new one from the old and remove the old.",
		Outputs: []flows.Pin{{Name: engine.OutputPin, Help: "The changed record."}},
	}, func(cfg setConfig, setup *engine.Setup) (engine.Node, error) {
		n := &setter{payload: cfg.Payload, out: setup.Output(engine.OutputPin)}
		n.fields, _ = newEdits("Fields", cfg.Fields, cfg.Remove) // Check has passed
		n.meta, _ = newEdits("Meta", cfg.Meta, nil)
		return n, nil
	})
}

// edits are the changes to one document.
type edits struct {
	editor jsonedit.Editor
	values []expression.Value
}

// newEdits gives nil if there is nothing to change.
func newEdits(field string, sets expression.Map[expression.Value], removes []string) (*edits, []flows.Problem) {
	if len(sets)+len(removes) == 0 {
		return nil, nil
	}
	e := &edits{}
	var problems []flows.Problem
	add := func(field, dotted string, to func(jsonedit.Path) error) {
		path, err := jsonedit.ParsePath(dotted)
		if err == nil {
			err = to(path)
		}
		if err != nil {
			problems = append(problems, flows.Problem{Field: field, Message: err.Error()})
		}
	}
	for _, pair := range sets {
		add(field, pair.Key, e.editor.Set)
		e.values = append(e.values, pair.Value)
	}
	for i, dotted := range removes {
		add(fmt.Sprintf("Remove[%d]", i), dotted, e.editor.Remove)
	}
	return e, problems
}

func (e *edits) apply(doc *jsonedit.Document, scope *expression.Scope) ([]byte, error) {
	values, err := scope.EvalAll(e.values)
	if err != nil {
		return nil, err
	}
	edited, err := e.editor.Apply(doc, values)
	if err != nil {
		return nil, record.Failed(record.TypeFormat, "%v", err)
	}
	return edited, nil
}

type setter struct {
	payload      expression.Value
	fields, meta *edits
	out          *engine.Output
}

func (n *setter) Handle(h *engine.Hop, r record.Record) (err error) {
	scope := h.Scope(r)
	doc := scope.Payload()
	if !n.payload.IsZero() {
		if err := replacePayload(&r, n.payload, scope); err != nil {
			return err
		}
		doc = &jsonedit.Document{}
		doc.Reset(r.Payload)
	}
	if n.fields != nil {
		if err := n.editPayload(&r, doc, scope); err != nil {
			return err
		}
	}
	if n.meta != nil {
		if r.Meta, err = n.meta.apply(scope.Meta(), scope); err != nil {
			return err
		}
	}
	return n.out.Send(h, r)
}

func (n *setter) editPayload(r *record.Record, doc *jsonedit.Document, scope *expression.Scope) (err error) {
	if !r.JSON {
		if len(r.Payload) > 0 {
			return record.Failed(record.TypeFormat, "the payload is text, not JSON, so it has no fields; "+
				`set Payload first, to {"text": "{{ payload }}"} or to {{ fromJSON(payload) }}`)
		}
		if len(n.fields.values) == 0 {
			return nil
		}
		r.JSON, r.ContentType = true, record.JSONType
	}
	r.Payload, err = n.fields.apply(doc, scope)
	return err
}

// replacePayload gives a record a value as its payload, with the content type that fits.
func replacePayload(r *record.Record, value expression.Value, scope *expression.Scope) error {
	payload, isJSON, err := value.EvalPayload(scope)
	switch {
	case err != nil:
		return err
	case isJSON:
		r.ContentType = record.JSONType
	case r.JSON || !bytes.Equal(payload, r.Payload):
		r.ContentType = textType
	}
	r.Payload, r.JSON = payload, isJSON
	return nil
}
