package web

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"pinflow/engine/expression"
	"pinflow/flows"
)

// textField is a config value under its name.
type textField struct {
	name string
	text expression.Text
}

// framingHeaders describe the connection, and are net/http's to write.
var framingHeaders = []string{"Connection", "Content-Length", "Keep-Alive", "Trailer", "Transfer-Encoding", "Upgrade"}

// headerFields gives configured headers under their canonical names, without those that a node does not send.
func headerFields(headers expression.Map[expression.Text], dropped []string) []textField {
	var fields []textField
	for _, pair := range headers {
		if name := http.CanonicalHeaderKey(pair.Key); !slices.Contains(dropped, name) {
			fields = append(fields, textField{name, pair.Value})
		}
	}
	return fields
}

func headerProblems(headers expression.Map[expression.Text], dropped []string) (problems []flows.Problem) {
	seen := map[string]bool{}
	for _, pair := range headers {
		name := http.CanonicalHeaderKey(pair.Key)
		problem := flows.Problem{Field: "Headers." + pair.Key}
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			problem.Message = badHeaderName(pair.Key)
		case seen[name]:
			problem.Message = fmt.Sprintf("the header %s is there twice; join its values with a comma", name)
		case slices.Contains(dropped, name):
			problem.Message, problem.Warning = fmt.Sprintf("a flow cannot set the header %s, so it is left out", name), true
		}
		if seen[name] = true; problem.Message != "" {
			problems = append(problems, problem)
		}
	}
	return problems
}

func badHeaderName(name string) string {
	return fmt.Sprintf("%q is no header name; use letters, digits and hyphens", name)
}

// headerValue evaluates a header, which stays one line whatever the record holds.
func headerValue(text expression.Text, scope *expression.Scope) (string, error) {
	value, err := text.Eval(scope)
	return oneLine(value), err
}

func oneLine(value string) string {
	if httpguts.ValidHeaderFieldValue(value) {
		return value
	}
	return strings.TrimSpace(strings.Map(func(c rune) rune {
		if c < ' ' || c == 0x7f {
			return ' '
		}
		return c
	}, value))
}
