// Package notify owns telling people: the channels, the outbox from which they
// send, the quiet windows, and the notifications and alerts of flows.
package notify

import (
	"encoding/json"
	"fmt"

	"pinflow/engine/record"
)

// Message says what happened, for people. A node type with the trait ChannelOnly gets one as its
// record's payload. Every text in it can quote a record and be of any length, so a writer escapes and cuts it.
type Message struct {
	Tone  Tone   `json:"tone"`
	Title string `json:"title"`
	Text  string `json:"text,omitempty"`
	Facts []Fact `json:"facts,omitempty"`
	// Error is without its causes.
	Error string `json:"error,omitempty"`
	// Link is empty on a server that does not know its public address. LinkText labels it.
	Link     string `json:"link,omitempty"`
	LinkText string `json:"linkText,omitempty"`
	// Suppressed counts those like it that were held back since the last message.
	Suppressed int64 `json:"suppressed,omitempty"`
	// Test marks a made-up message, whose Title says so too.
	Test bool `json:"test,omitempty"`
}

// Fact is a labelled value that places a message.
type Fact struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// Tone is the kind of news.
type Tone string

// The tones.
const (
	Bad     Tone = "bad"
	Good    Tone = "good"
	Neutral Tone = "neutral"
)

// MessageOf reads the record that a channel's node is given.
func MessageOf(r record.Record) (m Message, err error) {
	err = json.Unmarshal(r.Payload, &m)
	return m, err
}

// HeldBack puts Suppressed into words, or gives nothing.
func (m *Message) HeldBack() string {
	switch m.Suppressed {
	case 0:
		return ""
	case 1:
		return "1 like this was held back since the last message."
	}
	return fmt.Sprintf("%d like this were held back since the last message.", m.Suppressed)
}

// Paced is a channel's node whose service takes only so many messages.
type Paced interface {
	MessagesPerSecond() float64
}

// Partial is a channel's node that can succeed without reaching everyone. A node is built for one send.
type Partial interface {
	// Shortfall says who was not reached and why, or is empty.
	Shortfall() string
}

// ErrorText gives an error as a message shows it.
func ErrorText(failure *record.Error) string {
	if failure == nil {
		return ""
	}
	return failure.Type + ": " + failure.Message
}
