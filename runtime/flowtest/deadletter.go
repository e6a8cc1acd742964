package flowtest

import (
	"encoding/json"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"pinflow/engine"
	"pinflow/engine/credential"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime/trial"
	"pinflow/runtime/values"
)

type object = map[string]any

// OfDeadLetter gives the name and the JSON of a test in which a dead letter's record fails as it did. traits gives those of a node.
func OfDeadLetter(x engine.Exchange, r record.Record, traits func(node string) flows.Traits) (name string, test []byte, err error) {
	if !utf8.Valid(r.Payload) {
		return "", nil, errors.New("its payload is not text, and a test file holds only text")
	}
	to := x.Node
	if owner := traits(x.Node); x.Pin != engine.InnerPin && (x.Pin != engine.OutputPin || !owner.Catches && !owner.Source || owner.Scheduled) {
		to += "." + x.Pin
	}
	send, dead := object{"to": to, "payload": withoutCredentials(r.Payload)}, object{"node": x.Node}
	if len(r.Meta) > len("{}") && x.Pin != engine.InnerPin {
		send["meta"] = withoutCredentials(r.Meta)
	}
	name = "Dead letter " + x.ID.String()
	made := object{
		"name": name, "start": x.StartedOn.UTC().Format(time.RFC3339), "send": send, "expect": object{"deadLetters": dead},
		"description": "It shows the failure as it happened. To check a fix, expect where the record should go.",
	}
	switch failure := x.Error; {
	case failure == nil:
	case !trial.Reaches(traits(failure.Node)) || traits(failure.Node).Source || failure.Type == record.TypeExpression:
		dead["error"] = failure.Type
	case failure.Status >= 200 && failure.Status <= 599:
		made["mocks"] = object{failure.Node: object{"status": failure.Status, "body": withoutCredentials([]byte(failure.Body))}}
	default:
		made["mocks"] = object{failure.Node: object{"error": failure.Type}}
	}
	test, err = json.Marshal(made)
	return name, test, err
}

// withoutCredentials gives a body as a test file holds it, with a mask for each value that its name marks as a credential.
func withoutCredentials(body []byte) any {
	if !jsonedit.Valid(body) {
		masked, _ := values.MaskURL("?" + string(body)) // it may be a form
		return masked[1:]
	}
	value := gjson.ParseBytes(body)
	masked := appendMasked(nil, value, 0, false)
	if value.Type == gjson.String {
		return string(masked)
	}
	return json.RawMessage(masked)
}

// deepest leaves room for the test file around a payload.
const deepest = flows.MaxDepth - 8

func appendMasked(dst []byte, value gjson.Result, depth int, hidden bool) []byte {
	switch {
	case depth > deepest || hidden && (value.Type == gjson.String || value.Type == gjson.Number):
		return jsonedit.AppendString(dst, values.Mask)
	case value.Type == gjson.String && strings.Contains(value.Str, "://"):
		masked, _ := values.MaskURL(value.Str)
		return jsonedit.AppendString(dst, masked)
	case value.Type != gjson.JSON:
		return append(dst, value.Raw...)
	}
	brackets, separator := "[]", ""
	if value.IsObject() {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for key, member := range value.ForEach {
		if dst, separator = append(dst, separator...), ","; value.IsObject() {
			dst = append(append(dst, key.Raw...), ':')
		}
		dst = appendMasked(dst, member, depth+1, hidden || credential.Named(key.Str))
	}
	return append(dst, brackets[1])
}
