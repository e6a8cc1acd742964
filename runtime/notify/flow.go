package notify

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
)

// outcome is something that a flow's notification can be ticked for.
type outcome struct {
	name, what string
	ticked     func(flows.Notification) bool
}

var (
	deadLetter = &outcome{"Dead letter", "a record became a dead letter", func(n flows.Notification) bool { return n.OnDeadLetter }}
	outcomes   = map[engine.Status]*outcome{
		engine.StatusError:     {"Failure", "a record failed", func(n flows.Notification) bool { return n.OnFailure }},
		engine.StatusBadResult: {"Bad result", "a record was refused", func(n flows.Notification) bool { return n.OnBadResult }},
		engine.StatusSuccess:   {"Success", "a record went through", func(n flows.Notification) bool { return n.OnSuccess }},
	}
)

// Observer implements deploy.Watcher.
func (n *Notifications) Observer(document *flows.Flow) engine.Observer {
	if len(document.Notifications) == 0 && document.QuietAfterMinutes == 0 {
		return nil
	}
	return &observer{Notifications: n, document: document, pulse: n.pulseOf(document)}
}

// observer sends the notifications of one revision.
type observer struct {
	*Notifications
	document *flows.Flow
	// pulse is nil for a flow that never counts as quiet.
	pulse *pulse
}

func (o *observer) wants(what *outcome) bool {
	return slices.ContainsFunc(o.document.Notifications, what.ticked)
}

func (o *observer) Observe(unit *engine.Unit, results []engine.Attempt) {
	if o.pulse != nil && len(results) > 0 {
		o.pulse.beat(unit)
	}
	if o.wants(deadLetter) && unit.MayKill() || slices.ContainsFunc(results, func(a engine.Attempt) bool { return o.wants(outcomes[a.Status()]) }) {
		unit.Conditions = append(unit.Conditions, func(cells *engine.Cells, then *engine.Unit) { o.tellAll(cells, then, unit, results) })
	}
}

// tellAll runs after the unit's other conditions, which can make dead letters.
func (o *observer) tellAll(cells *engine.Cells, then, unit *engine.Unit, results []engine.Attempt) {
	dead := map[record.ID]bool{}
	for a := range unit.DeadLetters() {
		dead[a.ID] = true
		o.tell(cells, then, a, deadLetter, false)
	}
	for i := range results {
		a := &results[i]
		o.tell(cells, then, a, outcomes[a.Status()], dead[a.ID])
	}
}

// tell leaves out the channels that have just heard of the attempt as a dead letter.
func (o *observer) tell(cells *engine.Cells, then *engine.Unit, a *engine.Attempt, what *outcome, toldDead bool) {
	for _, row := range o.document.Notifications {
		if !what.ticked(row) || toldDead && row.OnDeadLetter {
			continue
		}
		story := storyOf(o.document, a)
		alert, result := story.Alert(what.name, what.what, ""), story.result()
		if what == deadLetter {
			alert.Message.Text, result.DeadLetter = a.Reason, true
		}
		alert.Document = result
		o.offer(cells, then, o.Channels.named(row.ChannelID), event{alert, what.name, o.options.Quiet})
	}
}

// AutoPaused implements deploy.Watcher.
func (n *Notifications) AutoPaused(then *engine.Unit, document *flows.Flow, last *engine.Attempt, failures int) {
	var channels []string
	for _, node := range n.flows.Built(document.ID) {
		if policy, ok := node.(interface{ AlertChannel() string }); ok && policy.AlertChannel() != "" {
			channels = append(channels, policy.AlertChannel())
		}
	}
	for _, row := range document.Notifications {
		if row.OnFailure {
			channels = append(channels, row.ChannelID)
		}
	}
	story := storyOf(document, last)
	alert := story.Alert("Auto-pause alert", "paused itself", "It delivers nothing until someone resumes it.", Fact{"Failures in a row", fmt.Sprint(failures)})
	alert.Document = struct {
		Kind             string
		SubscriptionID   string `json:"SubscriptionId"`
		SubscriptionName string
		Failures         int
		XchangeID        record.ID `json:"XchangeId"`
		Exception        *string
		OccurredOn       time.Time
	}{"SubscriptionAutoPaused", document.ID, document.Name, failures, last.ID, story.Exception(), time.Now().UTC()}
	slices.Sort(channels)
	for _, channel := range slices.Compact(channels) {
		n.Stage(then, channel, alert)
	}
}

// Note is what a Notifier node has to say of a record.
type Note struct {
	Node string
	// Channel is empty for the default one.
	Channel     string
	Title, Text string
	// Quiet is nil for the server's.
	Quiet *time.Duration
}

// Tell stages a note about a record. It reports false if there is no such channel.
func (n *Notifications) Tell(h *engine.Hop, a *engine.Attempt, note Note) bool {
	to, found := n.Channels.find(note.Channel)
	if !found {
		return false
	}
	what := "a record reached " + note.Node
	if a.Error != nil {
		what, note.Text = outcomes[a.Status()].what, cmp.Or(note.Text, a.Error.Reason)
	}
	story := n.StoryOf(a)
	alert, result := story.Alert("Notifier "+note.Node, what, note.Text), story.result()
	if alert.Message.Title = cmp.Or(note.Title, alert.Message.Title); a.Error == nil {
		alert.Message.Tone = Neutral
	}
	result.Title, result.Text = alert.Message.Title, alert.Message.Text
	alert.Document = result
	e := event{alert, note.Node + "." + string(a.Status()), *cmp.Or(note.Quiet, &n.options.Quiet)}
	h.When(func(cells *engine.Cells, then *engine.Unit) { n.offer(cells, then, to, e) })
	return true
}
