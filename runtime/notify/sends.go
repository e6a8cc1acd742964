package notify

import (
	"context"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/journal"
	"pinflow/runtime/store"
)

const sendsKeptFor = 30 * 24 * time.Hour

// State is how a send stands.
type State string

// The states of a send.
const (
	Waiting  State = "Waiting"
	Sent     State = "Sent"
	Failed   State = "Failed"
	HeldBack State = "HeldBack"
)

// Send is one notification through one channel, or all that one quiet window held back. This is also its stored form.
type Send struct {
	ID          record.ID `json:"id"`
	At          time.Time `json:"at"`
	Name        string    `json:"name" doc:"What kind of news it is." example:"Retry budget alert"`
	Title       string    `json:"title"`
	Channel     string    `json:"channelId"`
	ChannelName string    `json:"channelName"`
	Flow        string    `json:"flow,omitempty"`
	Exchange    record.ID `json:"exchange,omitzero"`
	State       State     `json:"state" enum:"Waiting,Sent,Failed,HeldBack"`
	Tries       int       `json:"tries,omitempty"`
	Error       string    `json:"error,omitempty" doc:"Why the last try failed. With Sent: who did not get it."`
	Suppressed  int64     `json:"suppressed,omitempty" doc:"HeldBack: how many the row stands for. Otherwise: how many the message said were held back."`
}

func (s *Send) stamp(at time.Time) {
	s.At = at.UTC()
	s.ID = record.NewID(s.At)
}

// Sends picks the sends of a channel, or else those of a flow. Its zero value picks all.
type Sends struct{ Channel, Flow string }

func (s Sends) journal() string {
	switch {
	case s.Channel != "":
		return "sends/channel/" + s.Channel
	case s.Flow != "":
		return "sends/flow/" + s.Flow
	}
	return "sends"
}

func topicJournal(topic string) string { return "sends/topic/" + topic }

// note stages a send's lines, in place of those that it has.
func (s *Send) note(unit *engine.Unit, topic string) {
	journals := []string{Sends{}.journal(), Sends{Channel: s.Channel}.journal()}
	if s.Flow != "" {
		journals = append(journals, Sends{Flow: s.Flow}.journal())
	}
	if topic != "" {
		journals = append(journals, topicJournal(topic))
	}
	unit.Lines = append(unit.Lines, journal.Lines(s.ID, s, s.At.Add(sendsKeptFor), journals...)...)
}

// Recent lists sends, newest first.
func (n *Notifications) Recent(ctx context.Context, which Sends, paging store.Paging) (store.Page[Send], error) {
	return journal.Read[Send](ctx, n.options.Store, which.journal(), paging)
}

// Latest gives the send of the newest alert with a Topic, or nil.
func (n *Notifications) Latest(ctx context.Context, topic string) (*Send, error) {
	page, err := journal.Read[Send](ctx, n.options.Store, topicJournal(topic), store.Paging{Limit: 1})
	if err != nil || len(page.Items) == 0 {
		return nil, err
	}
	return &page.Items[0], nil
}
