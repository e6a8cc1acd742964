package web

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
)

var statusField = jsonedit.Path{jsonedit.Key("status")}

// into is where an answer goes in a record.
type into struct {
	text string
	// field is nil for the whole payload.
	field  jsonedit.Path
	inMeta bool
}

func parseInto(text string) (into, error) {
	root, field, dotted := strings.Cut(text, ".")
	to := into{text: text, inMeta: root == "meta"}
	if root != "payload" && (!to.inMeta || !dotted) {
		return to, errors.New("must be payload, or a field such as payload.customer or meta.answer")
	}
	if to.inMeta && strings.HasPrefix(field+".", "status.") {
		return to, errors.New("meta.status gets the status code; choose another field")
	}
	var err error
	if dotted {
		to.field, err = jsonedit.ParsePath(field)
	}
	return to, err
}

// fits finds a record with no room for the answer before the call is made, which a retry would repeat.
func (to *into) fits(r record.Record) error {
	if to.field == nil {
		return nil
	}
	return to.set(&r, []byte("null"))
}

// put gives the record with the answer and its status in it.
func (to *into) put(r record.Record, a *answer) (_ record.Record, err error) {
	got, _ := withBody(r, a.body, first(a.Header, "Content-Type"))
	switch {
	case to.field == nil:
		r = got
	case got.JSON:
		err = to.set(&r, bytes.TrimSpace(got.Payload))
	case len(got.Payload) == 0:
		err = to.set(&r, []byte("null"))
	default:
		err = to.set(&r, jsonedit.AppendString(nil, asText(got.Payload, got.ContentType)))
	}
	if err == nil {
		r.Meta, err = jsonedit.Set(r.Meta, statusField, strconv.AppendInt(nil, int64(a.StatusCode), 10))
	}
	return r, err
}

func (to *into) set(r *record.Record, value []byte) (err error) {
	switch {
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
