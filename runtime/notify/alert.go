package notify

import (
	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
)

// ChannelKind is the kind of a channel's document, and of a reference to one.
const ChannelKind = flows.ChannelKind

// Alert is one thing to tell.
type Alert struct {
	// Name is what recent sends call it, such as "Auto-pause alert".
	Name string
	// Flow and Exchange are what it reports on, if anything. The message links to the exchange, or else the flow.
	Flow     string
	Exchange record.ID
	// Page is a path in the editor to link to instead, which Message.LinkText then labels.
	Page string
	// Partner is the one whose values the channel's config reads.
	Partner string
	// Topic, if it is set, lets Latest find how the alert's send went.
	Topic string

	// Message is for the channel types that write one, and Document is what the others get as JSON.
	Message  Message
	Document any
}

// Alerts is the service through which a condition tells people.
type Alerts interface {
	// Stage has an alert sent once the unit has committed: through a channel or, for an empty id, the default one.
	// No quiet window holds it back. It reports false, and stages nothing, if there is no such channel.
	Stage(then *engine.Unit, channel string, alert Alert) bool
	// Has reports whether a channel exists or, for an empty id, a default one.
	Has(channel string) bool
}
