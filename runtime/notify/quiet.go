package notify

import (
	"context"
	"sync/atomic"
	"time"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/runtime/store"
)

// pulseKind has a cell for each flow that can go quiet.
const pulseKind = "pulse"

// pulseStep is how finely results are dated, and how often flows are looked at.
const pulseStep = time.Second

// lastHeard is the stored form of a flow's pulse.
type lastHeard struct {
	At    time.Time `json:"at,omitzero"`
	Quiet bool      `json:"quiet,omitempty"`
}

func pulseCell(flow string) engine.Cell { return engine.Cell{Kind: pulseKind, ID: flow} }

// FlowDeletion is the store change that forgets a deleted flow.
func FlowDeletion(flow string) store.Change { return store.Change{Kind: pulseKind, ID: flow} }

// pulse dates the results of one revision.
type pulse struct {
	*Notifications
	document *flows.Flow
	// next spares all hops but one in each step a commit.
	next atomic.Int64
}

func (p *pulse) beat(unit *engine.Unit) {
	now, next := time.Now(), p.next.Load()
	if now.UnixNano() < next || !p.next.CompareAndSwap(next, now.Add(pulseStep).UnixNano()) {
		return
	}
	unit.Conditions = append(unit.Conditions, func(cells *engine.Cells, then *engine.Unit) {
		heard := engine.Edit[lastHeard](cells, pulseCell(p.document.ID))
		if heard.Quiet {
			p.announce(then, p.document, "back", Alert{Name: "Back", Message: Message{Tone: Good, Title: "records are coming through again"}}, heard.At)
		}
		*heard = lastHeard{At: now}
	})
}

// announce tells the log, and the channels that ask for it, that a flow has gone quiet or come back.
func (n *Notifications) announce(then *engine.Unit, document *flows.Flow, event string, alert Alert, since time.Time) {
	now, m, what := time.Now().UTC(), &alert.Message, alert.Message.Title
	m.Title = document.Name + ": " + what
	m.Facts = []Fact{{"Flow", document.Name}, {"Quiet since", timeFact(since).Value}, timeFact(now)}
	alert.Flow, alert.Document = document.ID, Result{
		Success: m.Tone == Good, StartedOn: since.UTC(), FinishedOn: now, Event: &event,
		Subject: Subject{SubscriptionID: document.ID, SubscriptionName: document.Name},
	}
	for _, row := range document.Notifications {
		if row.OnQuiet {
			n.post(then, pack(n.Channels.named(row.ChannelID), alert))
		}
	}
	then.After = append(then.After, func() { n.options.Log.Warn().Str("flow", document.ID).Str("event", event).Msg(what) })
}

func (n *Notifications) pulseOf(document *flows.Flow) *pulse {
	if document.QuietAfterMinutes == 0 {
		return nil
	}
	n.watching.Do(func() { n.flows.Go(n.watchPulses) })
	return &pulse{Notifications: n, document: document}
}

func (n *Notifications) watchPulses(ctx context.Context) {
	// due has, for each revision, the first time at which it can have gone quiet.
	var due map[*flows.Flow]time.Time
	for tick := time.Tick(pulseStep); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		next := map[*flows.Flow]time.Time{}
		for _, id := range n.flows.Deployed() {
			document := n.flows.Document(id)
			if document == nil || document.QuietAfterMinutes == 0 {
				continue
			}
			if next[document] = due[document]; !time.Now().Before(due[document]) {
				next[document] = n.look(ctx, document)
			}
		}
		due = next
	}
}

// look announces a flow that has gone quiet, and says when to look again. If the store fails, that is at the next step.
func (n *Notifications) look(ctx context.Context, document *flows.Flow) (again time.Time) {
	since, err := n.flows.RunningSince(ctx, document.ID)
	if err != nil || since.IsZero() {
		return time.Time{}
	}
	// The step is added since a result may have come that much after the one that was dated.
	patience := time.Duration(document.QuietAfterMinutes*float64(time.Minute)) + pulseStep
	err = n.outbox.Commit(func(cells *engine.Cells, then *engine.Unit) {
		now, cell := time.Now(), pulseCell(document.ID)
		heard := engine.Read[lastHeard](cells, cell)
		if heard.At.After(since) {
			since = heard.At
		}
		if again = since.Add(patience); now.Before(again) {
			return
		}
		if again = now.Add(patience); !heard.Quiet {
			*engine.Edit[lastHeard](cells, cell) = lastHeard{At: since, Quiet: true}
			text := "No record has finished for " + now.Sub(since).Round(time.Second).String() + "."
			n.announce(then, document, "gone-quiet", Alert{Name: "Gone quiet", Message: Message{Tone: Bad, Title: "gone quiet", Text: text}}, since)
		}
	})
	if err != nil {
		return time.Time{}
	}
	return again
}
