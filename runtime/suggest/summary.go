package suggest

import (
	"maps"
	"slices"

	"pinflow/engine/record"
	"pinflow/flows"
)

const maxKinds = 15

// summary is all that a suggester learns of a flow.
type summary struct {
	Days         int          `json:"days"`
	NodeTypes    []string     `json:"nodeTypes"`
	Failures     int          `json:"failures"`
	Errors       []*errorKind `json:"errors"`
	BadResponses int          `json:"badResponses"`
	Current      []*decider   `json:"current"`
}

func summarize(flow *flows.Flow, days int, kinds []*errorKind, deciders map[string]*decider) *summary {
	s := &summary{Days: days, Errors: []*errorKind{}, Current: []*decider{}}
	for _, node := range flow.Nodes {
		s.NodeTypes = append(s.NodeTypes, node.Type)
	}
	slices.Sort(s.NodeTypes)
	s.NodeTypes = slices.Compact(s.NodeTypes)
	for _, kind := range kinds {
		if s.Failures += kind.Count; kind.result == record.KindBadResult {
			s.BadResponses += kind.Count
		} else if len(s.Errors) < maxKinds {
			s.Errors = append(s.Errors, kind)
		}
	}
	for _, node := range slices.Sorted(maps.Keys(deciders)) {
		s.Current = append(s.Current, deciders[node])
	}
	return s
}
