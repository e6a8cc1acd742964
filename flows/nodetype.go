package flows

import "encoding/json"

// NodeType is all that validation, the editor and the docs know of a node type.
type NodeType struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	// Group is the palette section: Sources, Logic, Reliability or Destinations.
	Group string `json:"group"`
	// Icon is the name of a Lucide icon.
	Icon    string `json:"icon"`
	Summary string `json:"summary"`
	// Help is a few plain paragraphs; `backticks` mark code.
	Help    string  `json:"help"`
	Inputs  []Pin   `json:"inputs"`
	Outputs []Pin   `json:"outputs"`
	Fields  []Field `json:"fields"`
	// PinsFrom names a list field; each item's Name is an output pin, ahead of Outputs.
	PinsFrom string `json:"pinsFrom,omitempty"`
	Traits   Traits `json:"traits"`
}

// Traits are the facts about a node type that rules on whole flows need.
type Traits struct {
	// Source starts hops.
	Source bool `json:"source,omitempty"`
	// Answers marks a source whose caller waits for a reply.
	Answers bool `json:"answers,omitempty"`
	// Replies marks a node that answers such a caller.
	Replies bool `json:"replies,omitempty"`
	// Holder keeps records on disk.
	Holder bool `json:"holder,omitempty"`
	// Queues ends every hop that reaches it, so a cycle may pass through it.
	Queues bool `json:"queues,omitempty"`
	// Gathers marks a holder that keeps records under keys, and sends each key's as one list.
	Gathers bool `json:"gathers,omitempty"`
	// Delays marks a holder whose records each wait for a time.
	Delays bool `json:"delays,omitempty"`
	// HearsDeadLetters marks a source that is a holder too, of a call for each dead letter of its flow.
	HearsDeadLetters bool `json:"hearsDeadLetters,omitempty"`
	// Catches takes the errors of the branch behind Output.
	Catches bool `json:"catches,omitempty"`
	// Splits turns one record into many.
	Splits bool `json:"splits,omitempty"`
	// Returns hands a result to the node that made the record as a child.
	Returns bool `json:"returns,omitempty"`
	// Delivers has an effect outside Pinflow.
	Delivers bool `json:"delivers,omitempty"`
	// Connects connects or authenticates, so its config may read secrets.
	Connects bool `json:"connects,omitempty"`
	// Mockable delivers or connects, and itself works out what a dry run's mocked answer does to a record.
	Mockable bool `json:"mockable,omitempty"`
	// Testable has a Test button for its connection.
	Testable bool `json:"testable,omitempty"`
	// ChannelOnly writes a notification's message. It is a type of channel, and no flow can use it.
	ChannelOnly bool `json:"channelOnly,omitempty"`
	// Scheduled starts runs, by the clock and by a button.
	Scheduled bool `json:"scheduled,omitempty"`
	// Injects can be started by a button.
	Injects bool `json:"injects,omitempty"`
}

// Pin is an input or output of a node type.
type Pin struct {
	Name string `json:"name"`
	Help string `json:"help,omitempty"`
	// Failure marks a pin that is called with `error` in scope.
	Failure bool `json:"failure,omitempty"`
	// OwnHop marks a pin that is only ever called in a hop of its own.
	OwnHop bool `json:"ownHop,omitempty"`
	// Joins marks a pin that is called after the record's children, with their results.
	Joins bool `json:"joins,omitempty"`
	// With names a config key without which the editor does not offer the pin.
	With string `json:"with,omitempty"`
}

// FieldKind says what a config field holds.
type FieldKind string

// The kinds of config fields.
const (
	KindText       FieldKind = "text"
	KindInteger    FieldKind = "integer"
	KindNumber     FieldKind = "number"
	KindBoolean    FieldKind = "boolean"
	KindChoice     FieldKind = "choice"
	KindCondition  FieldKind = "condition"  // an expression giving a boolean; braces are optional
	KindExpression FieldKind = "expression" // an expression giving anything; braces are optional
	KindValue      FieldKind = "value"      // any JSON, with {{ }} in its strings
	KindList       FieldKind = "list"
	KindMap        FieldKind = "map" // keys are the user's and keep their case and order
	KindObject     FieldKind = "object"
)

// SecretKind says where in a field a typed secret can sit.
type SecretKind string

// The places of secrets.
const (
	SecretValue   SecretKind = "value"   // the whole value
	SecretHeaders SecretKind = "headers" // the values of credential headers
	SecretURL     SecretKind = "url"     // the password and credential parameters; the URL also names the node's destination
)

// Field describes one config key.
type Field struct {
	Name     string          `json:"name"`
	Kind     FieldKind       `json:"kind"`
	Help     string          `json:"help,omitempty"`
	Example  string          `json:"example,omitempty"`
	Required bool            `json:"required,omitempty"`
	Default  json.RawMessage `json:"default,omitempty"`
	Min      *float64        `json:"min,omitempty"`
	Max      *float64        `json:"max,omitempty"`
	Choices  []Choice        `json:"choices,omitempty"`
	// PerRecord fields are evaluated for each record; the others once, at deploy.
	PerRecord bool       `json:"perRecord,omitempty"`
	Secret    SecretKind `json:"secret,omitempty"`
	// Advanced fields are folded away in the form.
	Advanced bool `json:"advanced,omitempty"`
	// Refers is the kind of thing, kept outside the flow, whose id the field holds.
	Refers string `json:"refers,omitempty"`
	// ChannelsAt is the key under which each item of a list of any JSON can name a channel.
	ChannelsAt string `json:"-"`
	// Widget names a control of the editor that takes the place of the usual one.
	Widget string `json:"widget,omitempty"`
	// For lists the values of the sibling Chooser for which this field applies; empty means all.
	For []string `json:"for,omitempty"`
	// Chooser is Type, unless a further choice depends on that one.
	Chooser string `json:"chooser,omitempty"`
	// Formats lists the file formats for which the form shows this field; empty means all.
	Formats []string `json:"formats,omitempty"`
	// Items describes the elements of a list or the values of a map.
	Items *Field `json:"items,omitempty"`
	// Fields are the keys of an object. One with a Type key may be written as that type's name alone.
	Fields []Field `json:"fields,omitempty"`
}

// Choice is one allowed value; Alias is a number that means the same.
type Choice struct {
	Name  string `json:"name"`
	Alias string `json:"alias,omitempty"`
}
