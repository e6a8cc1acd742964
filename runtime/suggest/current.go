package suggest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pinflow/flows"
	"pinflow/runtime/policy"
)

// decider is a node that decides on retries today: a plain Retry, or else a policy.
type decider struct {
	PlainRetry string         `json:"plainRetry,omitempty"`
	Groups     []policy.Group `json:"groups,omitempty"`

	evaluator *policy.Evaluator
	// retries is nil if a plain Retry works them out for each record.
	retries *int64
}

func (s *Suggester) decidersOf(flow *flows.Flow) map[string]*decider {
	deciders := map[string]*decider{}
	for _, node := range flow.Nodes {
		if _, current, ok := s.Policies.Of(node); ok {
			deciders[node.ID] = &decider{Groups: withoutAlerts(current.Groups), evaluator: current.Evaluator}
		} else if node.Type == "retry" {
			deciders[node.ID] = s.plainRetry(node)
		}
	}
	return deciders
}

func (s *Suggester) plainRetry(node flows.Node) *decider {
	retries, err := strconv.ParseInt(s.setting(node, "MaxRetries"), 10, 64)
	if err != nil {
		return &decider{PlainRetry: "A plain Retry: any failure, as often as an expression says"}
	}
	text := fmt.Sprintf("A plain Retry: any failure, with MaxRetries %d", retries)
	if delta, err := strconv.ParseFloat(s.setting(node, "DeltaMilliseconds"), 64); err == nil {
		text += fmt.Sprintf(" and a base wait of %v s", delta/1000)
	}
	return &decider{PlainRetry: text, retries: &retries}
}

// setting gives the text of a node's field, or of its default.
func (s *Suggester) setting(node flows.Node, name string) string {
	types := s.Catalogue.Types()
	var value json.RawMessage
	if i := slices.IndexFunc(types, func(t flows.NodeType) bool { return t.Name == node.Type }); i >= 0 {
		for _, field := range types[i].Fields {
			if field.Name == name {
				value = field.Default
			}
		}
	}
	var config map[string]json.RawMessage
	_ = json.Unmarshal(node.Config, &config) // a node may have no config
	for key, given := range config {
		if strings.EqualFold(key, name) && string(given) != "null" {
			value = given
		}
	}
	return strings.Trim(string(value), `"`)
}
