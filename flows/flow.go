// Package flows owns the flow document: reading it, checking it against a
// catalogue of node types, and writing its canonical form.
package flows

import (
	"encoding/json"
	"regexp"
)

// FormatVersion is the newest flow format that this build reads.
const FormatVersion = 1

// The limits of a flow file.
const (
	MaxFileBytes = 4 << 20
	MaxDepth     = 64
	MaxNodes     = 5000
	MaxWires     = 20000
	// MaxIDLength holds for the ids of flows and nodes, and for the names of pins.
	MaxIDLength = 64
)

var (
	slug       = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]*$`)
	simpleName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]*$`)
)

// ValidID reports whether id is a slug that can name a flow.
func ValidID(id string) bool { return len(id) <= MaxIDLength && slug.MatchString(id) }

func validNodeID(id string) bool { return len(id) <= MaxIDLength && simpleName.MatchString(id) }

// Flow is a parsed flow document.
type Flow struct {
	// Schema is where text editors find the file's JSON Schema.
	Schema      string
	Format      int
	ID          string
	Name        string
	Description string
	Properties  []Property

	Notifications []Notification
	// AutoPauseAfter counts failures in a row. It and QuietAfterMinutes are zero for never.
	AutoPauseAfter    int
	QuietAfterMinutes float64

	Nodes []Node
	Wires []Wire
	// Layout maps node ids to [x, y].
	Layout map[string][2]float64

	file  string
	lines map[place]int

	// What Read could not use, kept so that Format loses nothing of a draft.
	unread           unread
	unreadProperties []member
	unreadLayout     []member
	unreadNodes      []unreadItem
	unreadWires      []unreadItem
}

// unread holds the keys of an object that are unknown, repeated or of the wrong kind.
type unread struct {
	members []member
	// repeated are the keys that were read once and then came again.
	repeated map[string]bool
}

// unreadItem is a malformed node or wire, and its index in the file's list.
type unreadItem struct {
	index int
	value *value
}

// Node is one node of a flow. Config is a JSON object, or nil.
type Node struct {
	ID     string
	Type   string
	Name   string
	Notes  string
	Config json.RawMessage

	unread unread
}

// Wire joins an output pin to an input pin.
type Wire struct{ From, To PinRef }

func (w Wire) String() string { return w.From.String() + " → " + w.To.String() }

// PinRef names a pin of a node.
type PinRef struct{ Node, Pin string }

func (p PinRef) String() string { return p.Node + "." + p.Pin }
