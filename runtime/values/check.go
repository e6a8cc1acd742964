package values

import (
	"fmt"
	"slices"
	"strings"

	"pinflow/engine/expression"
	"pinflow/flows"
)

// CheckFlow names the secrets that a flow reads and that are missing, and the
// typed ones that it uses away from where they were typed.
func (v *Values) CheckFlow(f *flows.Flow, types []flows.NodeType) flows.Problems {
	return v.CheckCleaned(f, types, Cleaned{})
}

// CheckCleaned is CheckFlow for a flow whose typed secrets are not stored yet.
func (v *Values) CheckCleaned(f *flows.Flow, types []flows.NodeType, cleaned Cleaned) flows.Problems {
	var problems flows.Problems
	for _, n := range nodesOf(f, types) {
		binding := n.binding()
		for _, s := range n.settings {
			for _, name := range s.secretsRead() {
				found, ok := cleaned.typed[name]
				if !ok {
					found, ok = v.secret(name)
				}
				if message := objection(name, found, ok, s, binding); message != "" {
					problems = append(problems, flows.Problem{Node: n.id, Field: s.field, Message: message})
				}
			}
		}
	}
	return f.Locate(problems)
}

// Reads reports whether a flow file names a secret.
func Reads(file []byte, types []flows.NodeType, name string) bool {
	return slices.Contains(SecretsIn(file, types), name)
}

// objection says why a setting may not read a secret, or nothing.
func objection(name string, found secret, exists bool, s setting, here Binding) string {
	switch {
	case !exists && strings.HasPrefix(name, typedPrefix):
		return fmt.Sprintf("the secret %s is missing, as typed values do not travel with a flow: type it again, store it under this name, or set %s%s",
			name, environmentPrefix, name)
	case !exists:
		return fmt.Sprintf("the secret %s is missing: store it, or set %s%s", name, environmentPrefix, name)
	case !found.typed():
		return ""
	case found.binding != here:
		return fmt.Sprintf("the secret %s was typed for %s and works only there: type it again", name, found.binding)
	case s.secret == "":
		return fmt.Sprintf("the secret %s was typed as a credential and works only as one: type it again", name)
	}
	return ""
}

func (b Binding) String() string {
	if b.Destination == "" {
		return b.Type + " with no address"
	}
	return b.Type + " at " + b.Destination
}

func (s setting) secretsRead() []string {
	if !strings.Contains(s.value.Str, "secrets") {
		return nil
	}
	reads, _ := expression.Inspect(s.value.Str, s.bare) // validation reports what does not compile
	return slices.Compact(slices.Sorted(slices.Values(reads.Secrets)))
}
