package web

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
)

// eventKey is the member of a delivery's meta that says what it is and whom it is for.
const eventKey = "webhook"

const occurredAtLayout = "2006-01-02T15:04:05.000000Z"

// event is that member, with type and occurredAt as JSON strings.
type event struct {
	endpoint              string
	eventType, occurredAt []byte
}

func newEvent(eventType string, at time.Time) event {
	quoted := append(make([]byte, 0, len(occurredAtLayout)+2), '"')
	return event{eventType: jsonedit.AppendString(nil, eventType), occurredAt: append(at.UTC().AppendFormat(quoted, occurredAtLayout), '"')}
}

// addressing gives a function that makes a record's delivery for one endpoint.
func addressing(r record.Record, eventType string, at time.Time) func(endpoint string) record.Record {
	ev := newEvent(eventType, at)
	rest := make([]byte, 0, len(r.Meta)+len(eventType)+64)
	rest = append(append(rest, `","type":`...), ev.eventType...)
	rest = append(append(append(rest, `,"occurredAt":`...), ev.occurredAt...), '}')
	for key, value := range members(r.Meta) {
		if string(key) != eventKey {
			rest = append(append(jsonedit.AppendString(append(rest, ','), string(key)), ':'), value...)
		}
	}
	rest = append(rest, '}')
	return func(endpoint string) record.Record {
		// An id is a slug, which needs no escaping.
		r.Meta = slices.Concat([]byte(`{"`+eventKey+`":{"endpoint":"`), []byte(endpoint), rest)
		return r
	}
}

func eventOf(r record.Record) (ev event) {
	for key, value := range members(jsonedit.Get(r.Meta, eventPath)) {
		switch string(key) {
		case "endpoint":
			ev.endpoint = string(jsonedit.Unquote(value))
		case "type":
			ev.eventType = value
		case "occurredAt":
			ev.occurredAt = value
		}
	}
	return ev
}

// members takes nothing for an empty object.
func members(object []byte) iter.Seq2[[]byte, []byte] {
	if len(object) == 0 {
		object = []byte("{}")
	}
	return jsonedit.Members(object)
}

var eventPath = jsonedit.Path{jsonedit.Key(eventKey)}

// envelope has a JSON payload's exact bytes as its data.
func (ev event) envelope(r record.Record) []byte {
	data := r.Payload
	if !r.JSON {
		data = jsonedit.AppendString(nil, string(data))
	}
	return slices.Concat([]byte(`{"type":`), ev.eventType, []byte(`,"occurredAt":`), ev.occurredAt, []byte(`,"data":`), data, []byte("}"))
}

func contentTypeOf(r record.Record) string {
	if r.JSON {
		return cmp.Or(r.ContentType, record.JSONType)
	}
	return cmp.Or(r.ContentType, textType)
}
