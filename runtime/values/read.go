package values

import (
	"slices"

	"pinflow/flows"
)

// SecretsRead names the secrets that a flow reads, each once.
func SecretsRead(f *flows.Flow, types []flows.NodeType) []string {
	var names []string
	for _, n := range nodesOf(f, types) {
		for _, s := range n.settings {
			names = append(names, s.secretsRead()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
