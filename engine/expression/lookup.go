package expression

import (
	"encoding/json"
	"errors"
	"fmt"

	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
)

// variable is a name that is in scope.
type variable string

const (
	varPayload variable = "payload"
	varMeta    variable = "meta"
	varID      variable = "id"
	varError   variable = "error"
	varState   variable = "state"
	varGlobals variable = "globals"
	varPartner variable = "partner"
	varSecrets variable = "secrets"
)

var variables = []variable{varPayload, varMeta, varID, varError, varState, varGlobals, varPartner, varSecrets}

// usage shows how a variable that cannot be read whole is read, and gives the number of names that it needs.
func (v variable) usage() (example string, names int) {
	switch v {
	case varGlobals:
		return "globals.SET.KEY", 2
	case varPartner:
		return "partner.KEY", 1
	case varSecrets:
		return "secrets.NAME", 1
	}
	return "", 0
}

// lookup reads one value, such as payload.customer.name, from the bytes that hold it.
type lookup struct {
	variable variable
	// names pick a global, partner value or secret; path leads on from there.
	names []string
	path  jsonedit.Path
	// optional turns a global or partner value that is not there into nil.
	optional bool
	// verbatim says that the value goes into the result as it is, so it need not be decoded.
	verbatim bool
	// repeated says that the expression has a loop.
	repeated bool
}

func (l *lookup) String() string {
	full := jsonedit.Path{jsonedit.Key(string(l.variable))}
	for _, name := range l.names {
		full = append(full, jsonedit.Key(name))
	}
	return append(full, l.path...).String()
}

// isText reports whether the value is held as text and not as JSON.
func (l *lookup) isText(s *Scope) bool {
	switch l.variable {
	case varPayload:
		return len(l.path) == 0 && s.payload.Get(nil) == nil
	case varID, varSecrets:
		return true
	}
	return false
}

func (l *lookup) text(s *Scope) (string, error) {
	switch l.variable {
	case varID:
		return s.id.String(), nil
	case varSecrets:
		secret, ok := s.pool.values.Secret(l.names[0])
		if !ok {
			return "", fmt.Errorf("there is no secret %s", l.names[0])
		}
		s.Conceal(secret)
		return secret, nil
	}
	return string(s.text), nil
}

// raw gives the value's JSON, or nil if it is missing.
func (l *lookup) raw(s *Scope, names []string) ([]byte, error) {
	var doc []byte
	var found bool
	switch l.variable {
	case varPayload:
		return s.payload.Get(l.path), nil
	case varMeta:
		if doc = s.meta.Get(l.path); doc == nil && len(l.path) == 0 {
			doc = []byte("{}")
		}
		return doc, nil
	case varError:
		doc = ErrorJSON(s.failure)
	case varState:
		state, err := s.State()
		return jsonedit.Get(state, l.path), err
	case varGlobals:
		if doc, found = s.pool.values.Global(names[0], names[1]); !found && !l.optional {
			return nil, fmt.Errorf("there is no global %s.%s", names[0], names[1])
		}
	case varPartner:
		id := s.meta.Get(jsonedit.Path{jsonedit.Key("partner")})
		if isNull(id) {
			return nil, errors.New("meta.partner names no partner")
		}
		if doc, found = s.pool.values.Partner(rawText(id), names[0]); !found && !l.optional {
			return nil, fmt.Errorf("there is no partner %q with a value %s", rawText(id), names[0])
		}
	}
	return jsonedit.Get(doc, l.path), nil
}

// load is what the VM calls. Like all such functions, it reports a failure by a panic, which the VM turns into an error.
func (l *lookup) load(env any) any {
	s := env.(*Scope)
	if !l.repeated {
		return l.value(s, l.names)
	}
	value, seen := s.run.seen[l]
	if !seen {
		if s.run.seen == nil {
			s.run.seen = map[*lookup]any{}
		}
		value = l.value(s, l.names)
		s.run.seen[l] = value
	}
	return value
}

// loadNamed is load for a global or partner value whose names are calculated.
func (l *lookup) loadNamed(env, calculated any) any {
	s := env.(*Scope)
	var names []string
	for _, name := range calculated.([]any) {
		names = append(names, must(s.textOf(name)))
	}
	return l.value(s, names)
}

func (l *lookup) value(s *Scope, names []string) any {
	if l.isText(s) {
		return must(l.text(s))
	}
	raw := must(l.raw(s, names))
	switch {
	case isNull(raw):
		s.run.missing = l
		return nil
	case l.verbatim:
		return verbatim(raw)
	}
	value, _ := s.decode(raw, 0)
	return value
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// ErrorJSON gives what `error` holds.
func ErrorJSON(failure *record.Error) []byte {
	if failure == nil {
		return nil
	}
	doc, _ := json.Marshal(struct {
		Kind       record.Kind `json:"kind"`
		Type       string      `json:"type"`
		Message    string      `json:"message"`
		Node       string      `json:"node"`
		Status     int         `json:"status,omitempty"`
		Body       string      `json:"body,omitempty"`
		RetryAfter float64     `json:"retryAfter,omitempty"`
		Reason     string      `json:"reason,omitempty"`
		Causes     []string    `json:"causes,omitempty"`
	}{
		failure.Kind, failure.Type, failure.Message, failure.Node,
		failure.Status, failure.Body, failure.RetryAfter.Seconds(), failure.Reason, failure.Causes,
	})
	return doc
}
