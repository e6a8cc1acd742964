package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"pinflow/engine"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
)

const (
	maxTries = 3
	// firstWait doubles for the next try.
	firstWait = 2 * time.Second
	// longestWait caps what a Retry-After can ask for.
	longestWait = time.Minute
	// maxNoted bounds the texts in the list of sends.
	maxNoted = 1000
)

// parcel is a notification on its way through one channel: the payload of an entry in that channel's track.
type parcel struct {
	Send     Send            `json:"send"`
	Page     string          `json:"page,omitempty"`
	Partner  string          `json:"partner,omitempty"`
	Topic    string          `json:"topic,omitempty"`
	Message  Message         `json:"message"`
	Document json.RawMessage `json:"document"`

	// Window is the quiet window that it went through, if any. It then stands for Events events, the last of which was at Happened.
	Window   windowName `json:"window,omitzero"`
	Events   int64      `json:"events,omitempty"`
	Happened time.Time  `json:"happened,omitzero"`
}

func pack(to Saved, alert Alert) parcel {
	document, _ := json.Marshal(alert.Document) // documents are plain values
	return parcel{
		Send: Send{
			Name: alert.Name, Title: record.Cut(alert.Message.Title, maxNoted),
			Channel: to.ID, ChannelName: to.Value.Name, Flow: alert.Flow, Exchange: alert.Exchange,
		},
		Page: alert.Page, Partner: alert.Partner, Topic: alert.Topic, Message: alert.Message, Document: document,
	}
}

// post stages a parcel's first try.
func (n *Notifications) post(unit *engine.Unit, p parcel) {
	p.Send.stamp(time.Now())
	p.Send.State, p.Send.Tries, p.Send.Error = Waiting, 0, ""
	p.Send.note(unit, p.Topic)
	n.enqueue(unit, &p, time.Time{})
}

func (n *Notifications) enqueue(unit *engine.Unit, p *parcel, due time.Time) {
	payload, _ := json.Marshal(p) // plain values
	n.outbox.Add(unit, engine.Entry{Track: p.Send.Channel, Due: due, Since: p.Send.At, Record: record.Record{ID: p.Send.ID, Payload: payload}})
}

// courier works off the outbox, in which each channel has a track. The track with no name holds the ends of quiet windows.
type courier struct{ *Notifications }

func (c courier) Holding(channel string) engine.Holding {
	rate, _ := c.rates.Load(channel)
	perSecond, _ := rate.(float64)
	return engine.Holding{Workers: 1, RatePerSecond: perSecond}
}

func (c courier) Carry(ctx context.Context, e *engine.Entry, unit *engine.Unit) bool {
	if e.Track == "" {
		unit.Conditions = append(unit.Conditions, c.endOfWindow(e))
		return true
	}
	var p parcel
	if err := json.Unmarshal(e.Record.Payload, &p); err != nil {
		c.options.Log.Error().Err(err).Str("channel", e.Track).Msg("a stored notification cannot be read")
		return true
	}
	failure := record.Failed(record.TypeFlow, "the channel no longer exists")
	var shortfall string
	to, exists := c.Channels.find(p.Send.Channel)
	if exists {
		shortfall, failure = c.deliver(ctx, to, &p, c.options.PublicURL)
	}
	if failure != nil && ctx.Err() != nil {
		return false
	}
	send := &p.Send
	send.Tries, send.Error = send.Tries+1, record.Cut(cmp.Or(ErrorText(failure), shortfall), maxNoted)
	switch {
	case failure == nil:
		send.State = Sent
	case exists && send.Tries < maxTries:
		c.enqueue(unit, &p, time.Now().Add(c.wait(send.Tries, failure)))
	default:
		send.State = Failed
		c.options.Log.Error().Str("channel", send.Channel).Str("flow", send.Flow).Str("error", send.Error).Msg("cannot send: " + send.Title)
		if exists && p.Window.Key != "" {
			unit.Conditions = append(unit.Conditions, c.owe(p))
		}
	}
	send.note(unit, p.Topic)
	return true
}

func (c courier) wait(tries int, failure *record.Error) time.Duration {
	own := firstWait << (tries - 1)
	if failure.Type == record.TypeCircuitOpen {
		return own
	}
	return max(own, min(c.options.Limits.Asked(failure), longestWait))
}

// deliver tries a parcel once.
func (n *Notifications) deliver(ctx context.Context, to Saved, p *parcel, linkBase string) (shortfall string, failure *record.Error) {
	// The id gives the idempotency key, which is so the same for each try.
	r := record.Record{ID: p.Send.ID, Payload: p.Document, JSON: true, ContentType: record.JSONType}
	r.Meta, _ = json.Marshal(struct {
		Exchange record.ID `json:"xchangeid,omitzero"`
		Partner  string    `json:"partner,omitempty"`
	}{p.Send.Exchange, p.Partner})
	if n.Channels.writesMessage(to.Value.Type) {
		r.Payload, _ = json.Marshal(p.message(linkBase))
	} else if p.Send.Suppressed > 0 {
		count, _ := json.Marshal(p.Send.Suppressed)
		r.Payload, _ = jsonedit.Set(r.Payload, jsonedit.Path{jsonedit.Key("SuppressedSinceLast")}, count) // it is a Result
	}
	told, failure := n.Channels.send(ctx, &to.Value, r)
	n.rates.Store(to.ID, told.perSecond)
	return told.shortfall, failure
}

func (p *parcel) message(linkBase string) Message {
	m, page := p.Message, p.Page
	m.Suppressed = p.Send.Suppressed
	switch {
	case page != "":
		m.LinkText = cmp.Or(m.LinkText, "Open in Pinflow")
	case !p.Send.Exchange.IsZero():
		page, m.LinkText = "/exchanges?exchange="+p.Send.Exchange.String(), "Open the exchange"
	case p.Send.Flow != "":
		page, m.LinkText = "/flows/"+p.Send.Flow, "Open the flow"
	}
	if m.Link = strings.TrimRight(linkBase, "/") + page; linkBase == "" || page == "" {
		m.Link, m.LinkText = "", ""
	}
	return m
}

// Test sends a made-up failure through a channel, once, and records nothing. Its link starts with origin if there is no public address.
func (n *Notifications) Test(ctx context.Context, to Saved, origin string) *record.Error {
	const name = "Test notification"
	now := time.Now().UTC()
	failure := "FlowException: This is a test. Nothing has failed."
	p := pack(to, Alert{
		Page: "/settings/channels/" + to.ID,
		Message: Message{
			Tone: Neutral, Test: true, Title: "Test message from Pinflow", Text: "This is a test of the channel. Nothing has failed.",
			Facts: []Fact{{"Channel", to.Value.Name}, timeFact(now)},
		},
		Document: Result{
			ID: new(record.NewID(now)), Exception: &failure, StartedOn: now, FinishedOn: now,
			Subject: Subject{SubscriptionID: "test", SubscriptionName: name, DocumentID: "test", DocumentName: name, CorrelationID: new(record.NewID(now))},
		},
	})
	p.Send.stamp(time.Now())
	p.Send.Exchange = p.Send.ID // for a config that reads meta.xchangeid
	_, refusal := n.deliver(ctx, to, &p, cmp.Or(n.options.PublicURL, origin))
	return refusal
}
