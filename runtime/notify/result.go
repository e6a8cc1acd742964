package notify

import (
	"cmp"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
)

// Subject is the flow and the record that a document is about. A document's source is the source node.
type Subject struct {
	SubscriptionID   string `json:"SubscriptionId"`
	SubscriptionName string
	DocumentID       string `json:"DocumentId"`
	DocumentName     string
	CorrelationID    *record.ID `json:"CorrelationId"`
}

// Result is the document of a flow's notifications and of the Notifier node.
type Result struct {
	// ID is the exchange's, if one was recorded.
	ID                    *record.ID `json:"Id"`
	Success               bool
	Exception             *string
	StartedOn, FinishedOn time.Time
	// OutputBad is always false.
	OutputBad, ResponseBad bool
	Subject
	SuppressedSinceLast int64
	// Event is null for a record's result.
	Event *string

	DeadLetter  bool   `json:",omitempty"`
	Title, Text string `json:",omitempty"`
}

func optional(id record.ID) *record.ID {
	if id.IsZero() {
		return nil
	}
	return &id
}

// Story is how one attempt went, in the parts that every alert about it has.
type Story struct {
	Subject
	attempt *engine.Attempt
}

// StoryOf names an attempt's flow and source as they are deployed now.
func (n *Notifications) StoryOf(a *engine.Attempt) Story { return storyOf(n.flows.Document(a.Flow), a) }

// storyOf takes a nil document for a flow that is gone.
func storyOf(document *flows.Flow, a *engine.Attempt) Story {
	s := Story{attempt: a, Subject: Subject{
		SubscriptionID: a.Flow, SubscriptionName: a.Flow, DocumentID: a.Source, DocumentName: a.Source, CorrelationID: optional(a.Correlation),
	}}
	if document != nil {
		s.SubscriptionName = document.Name
		for _, node := range document.Nodes {
			if node.ID == a.Source {
				s.DocumentName = cmp.Or(node.Name, node.ID)
			}
		}
	}
	return s
}

// Exception gives the whole error, or nil.
func (s Story) Exception() *string {
	if s.attempt.Error == nil {
		return nil
	}
	return new(s.attempt.Error.Error())
}

// Alert gives one about the attempt, with no Document yet. Its title starts with the flow's name.
func (s Story) Alert(name, what, text string, facts ...Fact) Alert {
	a := s.attempt
	m := Message{Tone: Good, Title: s.SubscriptionName + ": " + what, Text: text, Error: ErrorText(a.Error)}
	m.Facts = append([]Fact{{"Flow", s.SubscriptionName}}, facts...)
	if a.Error != nil {
		m.Tone, m.Facts = Bad, append(m.Facts, Fact{"Node", a.Error.Node})
	}
	if a.Number > 1 {
		m.Facts = append(m.Facts, Fact{"Attempt", strconv.Itoa(a.Number)})
	}
	m.Facts = append(m.Facts, timeFact(a.FinishedOn), Fact{"Record", a.RecordID.String()})
	for _, property := range a.Properties {
		m.Facts = append(m.Facts, Fact{property.Name, property.Value})
	}
	return Alert{Name: name, Flow: a.Flow, Exchange: a.ID, Partner: partnerOf(a.Record), Message: m}
}

func (s Story) result() Result {
	a := s.attempt
	return Result{
		ID: optional(a.ID), Success: a.Error == nil, Exception: s.Exception(), StartedOn: a.StartedOn.UTC(), FinishedOn: a.FinishedOn.UTC(),
		ResponseBad: a.Status() == engine.StatusBadResult, Subject: s.Subject,
	}
}

func partnerOf(r record.Record) string {
	return record.Cut(gjson.GetBytes(r.Meta, "partner").String(), maxNoted)
}

func timeFact(at time.Time) Fact { return Fact{"Time", at.UTC().Format(time.DateTime) + " UTC"} }
