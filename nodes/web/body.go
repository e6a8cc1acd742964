package web

import (
	"html"
	"net/url"
	"strings"

	"pinflow/engine/expression"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
)

// bodyTemplate makes the body of a reply or a call.
type bodyTemplate struct {
	value expression.Value
	// parts is set if the body may be text with values in it, which are escaped for its content type.
	parts []bodyPart
	// looksJSON says that the text is JSON once its values are in.
	looksJSON bool
}

type bodyPart struct {
	expression.Part
	// quoted says that, read as JSON, the part stands inside a string.
	quoted bool
}

func newBodyTemplate(value expression.Value) bodyTemplate {
	t := bodyTemplate{value: value}
	if len(value.Texts()) != 1 {
		return t
	}
	text := value.Texts()[0]
	if len(text.Parts()) == 1 && text.Parts()[0].IsExpression() {
		return t
	}
	var sample []byte
	quoted, escaped := false, false
	for _, part := range text.Parts() {
		t.parts = append(t.parts, bodyPart{part, quoted})
		if part.IsExpression() {
			sample = append(sample, '0')
			continue
		}
		sample = append(sample, part.Literal...)
		for _, c := range part.Literal {
			quoted = quoted != (c == '"' && !escaped)
			escaped = c == '\\' && !escaped
		}
	}
	t.looksJSON = opensStructure(sample) && jsonedit.Valid(sample)
	return t
}

// render gives the body, and its content type unless the designer has named one.
func (t *bodyTemplate) render(scope *expression.Scope, r *record.Record, named string) (body []byte, contentType string, err error) {
	body, contentType, isJSON := r.Payload, r.ContentType, r.JSON
	if !t.value.IsZero() {
		contentType = ""
		body, isJSON, err = t.evaluate(scope, mediaType(named))
	}
	switch {
	case named != "":
		contentType = named
	case len(body) == 0:
		contentType = ""
	case contentType != "":
	case isJSON:
		contentType = record.JSONType
	default:
		contentType = textType
	}
	return body, contentType, err
}

func (t *bodyTemplate) evaluate(scope *expression.Scope, media string) (body []byte, isJSON bool, err error) {
	body, isJSON, err = t.value.EvalPayload(scope)
	switch {
	case err != nil || isJSON:
	case t.parts != nil:
		isJSON = t.looksJSON || isJSONType(media)
		body, err = t.fill(scope, media, isJSON)
	case isJSONType(media) && (!opensStructure(body) || !jsonedit.Valid(body)):
		body = jsonedit.AppendString(nil, string(body))
	}
	return body, isJSON, err
}

func (t *bodyTemplate) fill(scope *expression.Scope, media string, isJSON bool) (body []byte, _ error) {
	for _, part := range t.parts {
		value, err := part.Eval(scope)
		switch {
		case err != nil:
			return nil, err
		case !part.IsExpression():
			body = append(body, value...)
		case media == formType:
			body = append(body, url.QueryEscape(value)...)
		case media == "text/html" || strings.HasSuffix(media, "xml"):
			body = append(body, html.EscapeString(value)...)
		case isJSON:
			body = appendInJSON(body, value, part.quoted)
		default:
			body = append(body, value...)
		}
	}
	return body, nil
}

// appendInJSON adds a value as part of a string, or else as exactly one JSON value.
func appendInJSON(dst []byte, value string, quoted bool) []byte {
	switch {
	case quoted:
		text := jsonedit.AppendString(nil, value)
		return append(dst, text[1:len(text)-1]...)
	case value == "":
		return append(dst, "null"...)
	case jsonedit.Valid([]byte(value)):
		return append(dst, value...)
	default:
		return jsonedit.AppendString(dst, value)
	}
}
