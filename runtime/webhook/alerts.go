package webhook

import (
	"fmt"
	"strconv"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/notify"
)

const droppedKind = "WebhookEventDropped"

// news is what an alert tells.
type news struct {
	kind, title, text string
	// exchange is the attempt that caused it, if one did.
	exchange record.ID
}

func dropped(delivery *engine.Entry) news {
	return news{droppedKind, "Webhook event dropped", fmt.Sprintf(
		"A delivery has had its last attempt, number %d, and is now a dead letter that you can replay. For 24 hours, further ones bring no alert.", delivery.Attempts,
	), delivery.Last}
}

func stopped(e *Endpoint, delivery *engine.Entry) news {
	fate := "New events are kept for it."
	if e.WhenStopped == Skip {
		fate = "New events are skipped."
	}
	return news{"WebhookDeliveryStopped", "Webhook delivery stopped", "The endpoint keeps failing, and gets nothing until someone re-enables it. " + fate, delivery.Last}
}

func overflowed(e *Endpoint, noRoom bool) news {
	cause := fmt.Sprintf("The stopped endpoint has reached its limit of %d kept events.", e.MaxHeld)
	if noRoom {
		cause = "The events that are kept for stopped endpoints have filled their share of the disk limit."
	}
	return news{kind: "WebhookEventsSkipped", title: "Webhook events skipped", text: cause + " Newer ones are lost to this endpoint until someone re-enables it."}
}

// alertDocument is what a channel that writes no message gets.
type alertDocument struct {
	Kind                string
	EndpointID          string    `json:"EndpointId"`
	URL                 string    `json:"Url"`
	SubscriptionID      string    `json:"SubscriptionId"`
	XchangeID           record.ID `json:"XchangeId,omitzero"`
	ConsecutiveFailures int64
	Exception           string
	OccurredOn          time.Time
}

// alert goes to the log too, since there may be no channel.
func (all *Endpoints) alert(then *engine.Unit, e *Endpoint, h *health, n news) {
	alert := notify.Alert{
		Name: n.title, Flow: then.Flow, Exchange: n.exchange, Page: "/webhooks/" + e.ID,
		Message: notify.Message{
			Tone: notify.Bad, Title: n.title + ": " + e.ID, Text: n.text, Error: h.LastError, LinkText: "Open the endpoint",
			Facts: []notify.Fact{
				{Label: "Endpoint", Value: e.ID},
				{Label: "Host", Value: e.origin},
				{Label: "Flow", Value: then.Flow},
				{Label: "Failures in a row", Value: strconv.FormatInt(h.ConsecutiveFailures, 10)},
			},
		},
		Document: alertDocument{n.kind, e.ID, e.origin, then.Flow, n.exchange, h.ConsecutiveFailures, h.LastError, time.Now().UTC()},
	}
	if n.kind == droppedKind {
		alert.Page, alert.Message.LinkText = alert.Page+"?exchange="+n.exchange.String(), "Open the delivery"
	}
	sent := all.Alerts.Stage(then, e.ChannelID, alert)
	then.After = append(then.After, func() {
		all.log.Warn().Str("endpoint", e.ID).Str("error", alert.Message.Error).Bool("alerted", sent).Msg(n.title)
	})
}
