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
	// text is set if the body is text with values in it, which are escaped for its content type.
	text expression.Text
	// quoted says of each part of the text that, read as JSON, it stands inside a string.
	quoted []bool
	// looksJSON says that the text is JSON once its values are in.
	looksJSON bool
}

func newBodyTemplate(value expression.Value) bodyTemplate {
	t := bodyTemplate{value: value}
	text, ok := value.Template()
	if !ok {
		return t
	}
	t.text = text
	var sample []byte
	quoted, escaped := false, false
	for _, part := range text.Parts() {
		t.quoted = append(t.quoted, quoted)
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
	if !t.text.IsZero() {
		isJSON = t.looksJSON || isJSONType(media)
		body, err = t.fill(scope, media, isJSON)
		return body, isJSON, err
	}
	body, isJSON, err = t.value.EvalPayload(scope)
	if err == nil && !isJSON && isJSONType(media) && (!opensStructure(body) || !jsonedit.Valid(body)) {
		body = jsonedit.AppendString(nil, string(body))
	}
	return body, isJSON, err
}

func (t *bodyTemplate) fill(scope *expression.Scope, media string, isJSON bool) ([]byte, error) {
	escape := func(value string) string { return value }
	switch {
	case media == formType:
		escape, isJSON = url.QueryEscape, false
	case media == "text/html" || strings.HasSuffix(media, "xml"):
		escape, isJSON = html.EscapeString, false
	case isJSON:
		escape = insideJSONString
	}
	return t.text.Fill(func(body []byte, i int) ([]byte, error) {
		part := t.text.Parts()[i]
		if isJSON && !t.quoted[i] {
			return part.AppendJSON(body, scope)
		}
		value, err := part.Eval(scope)
		return append(body, escape(value)...), err
	})
}

func insideJSONString(value string) string {
	text := jsonedit.AppendString(nil, value)
	return string(text[1 : len(text)-1])
}
