// Package into owns the setting Into, which says where a node puts its answer in a record.
package into

import (
	"errors"
	"strings"

	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
)

// Place is the whole payload, or a field of the payload or of meta.
type Place struct {
	text string
	// field is nil for the whole payload.
	field  jsonedit.Path
	inMeta bool
}

// Parse reads the setting.
func Parse(text string) (Place, error) {
	root, field, dotted := strings.Cut(text, ".")
	to := Place{text: text, inMeta: root == "meta"}
	if root != "payload" && (!to.inMeta || !dotted) {
		return to, errors.New("must be payload, or a field such as payload.customer or meta.answer")
	}
	var err error
	if dotted {
		to.field, err = jsonedit.ParsePath(field)
	}
	return to, err
}

// Whole reports whether the answer replaces the payload.
func (to *Place) Whole() bool { return to.field == nil }

// Fits finds a record with no room for the answer before the call is made, which a retry would repeat.
func (to *Place) Fits(r record.Record) error {
	if to.Whole() {
		return nil
	}
	return to.Set(&r, []byte("null"))
}

// Set puts a JSON value into a record.
func (to *Place) Set(r *record.Record, value []byte) (err error) {
	switch {
	case to.Whole():
		r.Payload, r.JSON, r.ContentType = value, true, record.JSONType
	case to.inMeta:
		r.Meta, err = jsonedit.Set(r.Meta, to.field, value)
	case r.JSON:
		r.Payload, err = jsonedit.Set(r.Payload, to.field, value)
	case len(r.Payload) == 0:
		r.Payload, err = jsonedit.Set(nil, to.field, value)
		r.JSON, r.ContentType = true, record.JSONType
	default:
		err = errors.New("the payload is not JSON")
	}
	if err != nil {
		return record.Failed(record.TypeFormat, "cannot put the answer into %s: %v", to.text, err)
	}
	return nil
}
