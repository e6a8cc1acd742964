package flows

import (
	"bytes"
	"slices"
)

// Changes is what differs between two versions of a flow: ids of nodes, and wires as Wire.String gives them.
type Changes struct {
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
	// Changed nodes have another type, name, notes or config, or call their wires in another order.
	Changed      []string `json:"changed"`
	WiresAdded   []string `json:"wiresAdded"`
	WiresRemoved []string `json:"wiresRemoved"`
	// Settings names the flow's own settings that differ.
	Settings []string `json:"settings,omitempty"`
}

// Diff compares a flow with its old version, which may be nil. Moving a node is no change.
func Diff(old, next *Flow) Changes {
	if old == nil {
		old = &Flow{}
	}
	nodeID := func(n Node) string { return n.ID }
	changes := Changes{Changed: []string{}}
	if !slices.Equal(old.Properties, next.Properties) {
		changes.Settings = append(changes.Settings, "properties")
	}
	changes.Settings = append(changes.Settings, changedNotificationSettings(old, next)...)
	changes.Added, changes.Removed = addedAndRemoved(namesOf(old.Nodes, nodeID), namesOf(next.Nodes, nodeID))
	changes.WiresAdded, changes.WiresRemoved = addedAndRemoved(namesOf(old.Wires, Wire.String), namesOf(next.Wires, Wire.String))

	before := make(map[string]Node, len(old.Nodes))
	for _, node := range old.Nodes {
		before[node.ID] = node
	}
	reordered := reorderedCalls(old.Wires, next.Wires)
	for _, node := range next.Nodes {
		if was, ok := before[node.ID]; ok && (reordered[node.ID] || !bytes.Equal(was.value().compact(), node.value().compact())) {
			changes.Changed = append(changes.Changed, node.ID)
		}
	}
	return changes
}

func addedAndRemoved(old, next []string) (added, removed []string) {
	return without(next, old), without(old, next)
}

func without(names, unwanted []string) []string {
	drop := make(map[string]bool, len(unwanted))
	for _, name := range unwanted {
		drop[name] = true
	}
	return slices.DeleteFunc(append([]string{}, names...), func(name string) bool { return drop[name] })
}

// reorderedCalls gives the nodes with a pin whose lasting wires have changed places.
func reorderedCalls(old, next []Wire) map[string]bool {
	oldIndex := make(map[Wire]int, len(old))
	for i, w := range old {
		oldIndex[w] = i
	}
	reordered, previous := map[string]bool{}, map[PinRef]int{}
	for _, w := range next {
		if i, lasts := oldIndex[w]; lasts {
			if i < previous[w.From] {
				reordered[w.From.Node] = true
			}
			previous[w.From] = i
		}
	}
	return reordered
}
