package web

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/nodes/into"
)

var statusField = jsonedit.Path{jsonedit.Key("status")}

// answerPlace is where an answer goes in a record.
type answerPlace struct{ into.Place }

func parseInto(text string) (answerPlace, error) {
	if strings.HasPrefix(text+".", "meta.status.") {
		return answerPlace{}, errors.New("meta.status gets the status code; choose another field")
	}
	place, err := into.Parse(text)
	return answerPlace{place}, err
}

// put gives the record with the answer and its status in it.
func (to *answerPlace) put(r record.Record, a *answer) (_ record.Record, err error) {
	got, _ := withBody(r, a.body, first(a.Header, "Content-Type"))
	switch {
	case to.Whole():
		r = got
	case got.JSON:
		err = to.Set(&r, bytes.TrimSpace(got.Payload))
	case len(got.Payload) == 0:
		err = to.Set(&r, []byte("null"))
	default:
		err = to.Set(&r, jsonedit.AppendString(nil, asText(got.Payload, got.ContentType)))
	}
	if err == nil {
		r.Meta, err = jsonedit.Set(r.Meta, statusField, strconv.AppendInt(nil, int64(a.StatusCode), 10))
	}
	return r, err
}
