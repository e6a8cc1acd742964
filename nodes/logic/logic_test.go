package logic_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pinflow/engine"
	"pinflow/nodes/logic"
	"pinflow/nodes/nodetest"
)

func types() []*engine.NodeType {
	return []*engine.NodeType{
		logic.Inject(), logic.Filter(), logic.Switch(), logic.Set(), logic.Split(), logic.Return(),
		logic.Log(), logic.Throw(), logic.TryCatch(), logic.DeadLetter(),
	}
}

// flow writes a flow file from nodes, each "id type config", and wires such as "a>b a.Else>c".
func flow(wires string, nodes ...string) string {
	var nodeList, wireList []string
	for _, node := range nodes {
		words := append(strings.SplitN(node, " ", 3), "{}")
		nodeList = append(nodeList, fmt.Sprintf(`{"id":%q,"type":%q,"config":%s}`, words[0], words[1], words[2]))
	}
	for wire := range strings.FieldsSeq(wires) {
		from, to, _ := strings.Cut(wire, ">")
		if !strings.Contains(from, ".") {
			from += ".Output"
		}
		wireList = append(wireList, fmt.Sprintf(`{"from":%q,"to":"%s.Input"}`, from, to))
	}
	return fmt.Sprintf(`{"format":1,"id":"test","name":"Test","nodes":[%s],"wires":[%s]}`, strings.Join(nodeList, ","), strings.Join(wireList, ","))
}

// start runs a flow that also has the source "in" and the sinks "out" and "other".
func start(t *testing.T, wires string, nodes ...string) *nodetest.Flow {
	t.Helper()
	return nodetest.Start(t, flow(wires, append(nodes, "in source", "out sink", "other sink")...), types()...)
}

func send(t *testing.T, f *nodetest.Flow, payloads ...string) {
	t.Helper()
	for _, payload := range payloads {
		if _, err := f.Call("in", payload); err != nil {
			t.Fatalf("%s: %v", payload, err)
		}
	}
}

func wantFailure(t *testing.T, f *nodetest.Flow, payload, want string) {
	t.Helper()
	if _, err := f.Call("in", payload); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %s", payload, err, want)
	}
}

func wantPayloads(t *testing.T, f *nodetest.Flow, sink string, want ...string) {
	t.Helper()
	var got []string
	for _, r := range f.Got(sink) {
		got = append(got, string(r.Payload))
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s got %q, want %q", sink, got, want)
	}
}

func wantRefusal(t *testing.T, node, want string) {
	t.Helper()
	if err := nodetest.New(t, types()...).Deploy(flow("", node)); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %s", node, err, want)
	}
}
