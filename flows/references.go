package flows

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Reference is a place where a flow names something that is kept outside it.
type Reference struct {
	// Kind is a field's Refers, such as "policy". An empty ID stands for the default channel.
	Kind, ID    string
	Node, Field string
}

// Missing gives the problem of a reference that leads nowhere.
func (r Reference) Missing() Problem {
	if r.ID == "" {
		return Problem{Node: r.Node, Field: r.Field, Message: "choose a channel, or mark one as the default under Settings"}
	}
	return Problem{Node: r.Node, Field: r.Field, Message: fmt.Sprintf("there is no %s %.80q", r.Kind, r.ID)}
}

// Unresolved gives a problem for each reference to something that does not exist.
func Unresolved(references []Reference, exists func(kind, id string) bool) (problems Problems) {
	for _, to := range references {
		if !exists(to.Kind, to.ID) {
			problems = append(problems, to.Missing())
		}
	}
	return problems
}

// References lists what a flow names, but for what only a deploy can work out.
func (f *Flow) References(types []NodeType) (found []Reference) {
	for i, row := range f.Notifications {
		found = append(found, Reference{Kind: ChannelKind, ID: row.ChannelID, Field: place{field: notificationsKey}.item(i).key(channelKey).field})
	}
	for _, node := range f.Nodes {
		i := slices.IndexFunc(types, func(t NodeType) bool { return t.Name == node.Type })
		if i < 0 {
			continue
		}
		for _, field := range types[i].Fields {
			if field.ChannelsAt != "" {
				found = append(found, channelsInList(node, field)...)
			}
			if field.Refers == "" {
				continue
			}
			if id := gjson.GetBytes(node.Config, field.Name).String(); (id != "" || field.Refers == ChannelKind) && !HoldsExpression(id) {
				found = append(found, Reference{Kind: field.Refers, ID: id, Node: node.ID, Field: field.Name})
			}
		}
	}
	return found
}

func channelsInList(node Node, field Field) (found []Reference) {
	for i, item := range gjson.GetBytes(node.Config, field.Name).Array() {
		for key, id := range item.ForEach {
			if strings.EqualFold(key.Str, field.ChannelsAt) && id.Str != "" {
				found = append(found, Reference{Kind: ChannelKind, ID: id.Str, Node: node.ID, Field: place{field: field.Name}.item(i).key(key.Str).field})
			}
		}
	}
	return found
}
