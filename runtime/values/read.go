package values

import (
	"slices"

	"pinflow/flows"
)

// SecretsRead names the secrets that a flow reads, each once.
func SecretsRead(f *flows.Flow, types []flows.NodeType) []string { return secretsOf(nodesOf(f, types)) }

// SecretsIn is SecretsRead for a flow's file.
func SecretsIn(file []byte, types []flows.NodeType) []string { return secretsOf(nodesIn(file, types)) }

func secretsOf(nodes []node) (names []string) {
	for _, n := range nodes {
		for _, s := range n.settings {
			names = append(names, s.secretsRead()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
