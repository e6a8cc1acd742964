package rules

import (
	"fmt"
	"maps"
	"slices"

	"pinflow/engine"
	"pinflow/runtime/store"
)

// Plan gives the ids of the nodes that a switch removes from those that a flow has, and of those that it adds. Or it refuses the switch.
func Plan(change store.Switch, nodes map[string]store.Node) (going, coming []string, err error) {
	if !slices.Contains([]store.Disposal{store.Refuse, store.ToDeadLetter, store.Purge}, change.Waiting) {
		return nil, nil, fmt.Errorf("%q is not a way to dispose of waiting records", change.Waiting)
	}
	stranded := map[string]int64{}
	for id, node := range nodes {
		if nodeType, stays := change.Nodes[id]; stays && nodeType == node.Type {
			continue
		}
		if going = append(going, id); node.Counts.Waiting > 0 {
			stranded[id] = node.Counts.Waiting
		}
	}
	if len(stranded) > 0 && change.Waiting == store.Refuse {
		return nil, nil, &store.RecordsWaitingError{Counts: stranded}
	}
	for _, id := range slices.Sorted(maps.Keys(change.Nodes)) {
		if node, has := nodes[id]; !has || node.Type != change.Nodes[id] {
			coming = append(coming, id)
		}
	}
	return going, coming, nil
}

// Documents gives the changes of documents that some switches make together.
func Documents(switches []store.Switch) (changes []store.Change) {
	for _, change := range switches {
		changes = append(changes, change.Documents...)
	}
	return changes
}

// EachHolder names the nodes whose number of entries a commit reports, some more than once.
func EachHolder(units []*engine.Unit, report func(engine.NodeKey)) {
	for _, unit := range units {
		if unit.Claimed != nil {
			report(unit.Claimed.Holder)
		}
		for part := range unit.Parts {
			for i := range part.Entries {
				report(part.Entries[i].Holder)
			}
			for _, action := range part.Actions {
				report(action.Holder)
			}
			for i := range part.Counts {
				report(part.Counts[i].Node)
			}
		}
	}
}
