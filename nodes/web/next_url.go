package web

import (
	"net/url"
	"slices"
	"strings"

	"pinflow/engine/expression"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
)

// nextURL gives the address of the next page, or nil after the last. answered is where redirects led from called.
func nextURL(source expression.Expression, scope *expression.Scope, called, answered *url.URL) (*url.URL, error) {
	text, err := nextText(source, scope)
	if text = strings.TrimSpace(text); err != nil || text == "" {
		return nil, err
	}
	if parameters, ok := strings.CutPrefix(text, "&"); ok {
		return withParameters(called, escapeStray(parameters)), nil
	}
	next, err := answered.Parse(escapeStray(text))
	switch {
	case err != nil:
		return nil, record.Failed(record.TypeExpression, "NextUrl gave an address that is not well formed")
	case !sameHost(called, next) || next.Scheme != "https" && next.Scheme != called.Scheme:
		return nil, record.Failed(record.TypeExpression, "NextUrl leads from %s to %s, but pages must stay on the same host", destination(called), destination(next))
	}
	return next, nil
}

// nextText escapes the values in a path or query. It gives nothing if one from the record is missing.
func nextText(source expression.Expression, scope *expression.Scope) (string, error) {
	parts := source.Parts()
	if len(parts) == 1 {
		value, err := source.AppendJSON(nil, scope)
		switch {
		case err != nil || string(value) == "null" || string(value) == "false":
			return "", err
		case value[0] != '"':
			return "", record.Failed(record.TypeExpression, "NextUrl must give an address or nil, but %s gave %s", source, jsonedit.Kind(value))
		}
		return string(jsonedit.Unquote(value)), nil
	}
	var text strings.Builder
	for _, part := range parts {
		if !part.IsExpression() {
			text.WriteString(part.Literal)
			continue
		}
		value, err := part.Eval(scope)
		if err != nil || value == "" && part.FromRecord() {
			return "", err
		}
		if begun := text.String(); strings.HasPrefix(begun, "&") || placeAfter(begun) >= inPath {
			value = escapeAll(value)
		}
		text.WriteString(value)
	}
	return text.String(), nil
}

// withParameters sets some parameters of a query, and leaves the others as they are written.
func withParameters(u *url.URL, parameters string) *url.URL {
	nameOf := func(pair string) string {
		name, _, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		return name
	}
	replaced := map[string]bool{}
	for pair := range strings.SplitSeq(parameters, "&") {
		replaced[nameOf(pair)] = true
	}
	kept := slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(pair string) bool { return pair == "" || replaced[nameOf(pair)] })
	changed := *u
	changed.RawQuery = strings.Join(append(kept, parameters), "&")
	return &changed
}
