package flows_test

import (
	"encoding/json"
	"testing"

	"pinflow/flows"
)

func TestDiff(t *testing.T) {
	const nodes = "i:http-in a:queue b:queue"
	for _, c := range []struct{ name, old, next, want string }{
		{"moving and respelling change nothing", sample, edited(t, "12.5", "80", `"Strategy": 2, "MaxRetries": 5`, `"maxretries":5,"strategy":2`),
			`{"added":[],"removed":[],"changed":[],"wiresAdded":[],"wiresRemoved":[]}`},
		{"first version", "", sketch("i:http-in a:queue", "i>a"),
			`{"added":["i","a"],"removed":[],"changed":[],"wiresAdded":["i.Output → a.Input"],"wiresRemoved":[]}`},
		{"config", sample, edited(t, "1.10", "1.1"),
			`{"added":[],"removed":[],"changed":["send"],"wiresAdded":[],"wiresRemoved":[]}`},
		{"nodes and wires", sketch(nodes, "i>a"), sketch("i:http-in b:retry c:queue", "i>c"),
			`{"added":["c"],"removed":["a"],"changed":["b"],"wiresAdded":["i.Output → c.Input"],"wiresRemoved":["i.Output → a.Input"]}`},
		{"order of calls", sketch(nodes, "i>a i>b"), sketch(nodes, "i>b i>a"),
			`{"added":[],"removed":[],"changed":["i"],"wiresAdded":[],"wiresRemoved":[]}`},
	} {
		old, _ := read(c.old)
		if got, _ := json.Marshal(flows.Diff(old, mustRead(t, c.next))); string(got) != c.want {
			t.Errorf("%s: got %s", c.name, got)
		}
	}
}
