package policy

import (
	"context"
	"fmt"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime/notify"
)

// overrideKind has one cell for each flow that routes some budget's alert in its own way.
const overrideKind = "alert-overrides"

// Route is what one level says of a budget's alert.
type Route struct {
	AlertMode      string `json:"alertMode" enum:"Inherit,Send,Silent"`
	AlertChannelID string `json:"alertChannelId,omitempty"`
}

// overrides maps the keys of a flow's budgets to its own routes.
type overrides map[string]Route

func overrideCell(flow string) engine.Cell { return engine.Cell{Kind: overrideKind, ID: flow} }

// keepOverrides drops those of a flow's overrides whose key is not used.
func keepOverrides(flow string, used map[string]bool) engine.Condition {
	return func(cells *engine.Cells, _ *engine.Unit) {
		for key := range *engine.Read[overrides](cells, overrideCell(flow)) {
			if !used[key] {
				delete(*engine.Edit[overrides](cells, overrideCell(flow)), key)
			}
		}
	}
}

// Alerting is where a budget's alert goes, and how the last one went.
type Alerting struct {
	Level     string       `json:"level,omitempty" enum:"Flow,Group,Policy" doc:"The level that decides. With none, nobody is alerted."`
	ChannelID string       `json:"channelId,omitempty" doc:"Empty if that level is Silent."`
	Override  Route        `json:"override" doc:"The flow's own level."`
	Last      *notify.Send `json:"last,omitempty" doc:"The alert that went out for the present refusals."`
}

// alerting asks the levels, the most specific first.
func (d *Decider) alerting(own overrides, g *Group) Alerting {
	override, overridden := own[budgetKey(d.Shared, g.ID)]
	// A channel can be deleted while the override's budget is not deployed.
	if !overridden || override.AlertMode == Send && !d.Policies.alerts.Has(override.AlertChannelID) {
		override = Route{AlertMode: Inherit}
	}
	shared := Route{Inherit, d.AlertChannel()}
	if shared.AlertChannelID != "" {
		shared.AlertMode = Send
	}
	levels := []string{"Flow", "Group", "Policy"}
	for i, route := range []Route{override, {g.AlertMode, g.AlertChannelID}, shared} {
		switch route.AlertMode {
		case Send:
			return Alerting{Level: levels[i], ChannelID: route.AlertChannelID, Override: override}
		case Silent:
			return Alerting{Level: levels[i], Override: override}
		}
	}
	return Alerting{Override: override}
}

// AlertChannel gives that of the shared policy, which also hears when the flow pauses itself.
func (d *Decider) AlertChannel() string { return d.shared().AlertChannelID }

func (d *Decider) shared() (p Policy) {
	if d.Shared != "" {
		item, _ := d.Policies.Get(d.Shared) // one that is gone is empty
		p = item.Value.Policy
	}
	return p
}

func (d *Decider) topic(group string) string {
	return "budget/" + d.Flow + "/" + budgetKey(d.Shared, group)
}

// alert stages the news of a budget's first refusal.
func (d *Decider) alert(cells *engine.Cells, then *engine.Unit, g *Group, failed *engine.Attempt, refusal string) {
	channel := d.alerting(*engine.Read[overrides](cells, overrideCell(d.Flow)), g).ChannelID
	if channel == "" {
		return
	}
	story, name, total := d.Policies.alerts.StoryOf(failed), d.shared().Name, *g.Budget.MaxAttemptsTotal.Limit
	if name == "" {
		name = "The flow's own"
	}
	alert := story.Alert("Retry budget alert", "a retry budget is used up",
		"Failures like this get no retry until a record succeeds or someone resets the budget.",
		notify.Fact{Label: "Policy", Value: name}, notify.Fact{Label: "Group", Value: g.Name}, notify.Fact{Label: "Budget", Value: fmt.Sprint(total)})
	alert.Topic, alert.Document = d.topic(g.ID), struct {
		Kind      string
		XchangeID record.ID `json:"XchangeId"`
		notify.Subject
		PolicyName, GroupName string
		MaxAttemptsTotal      int64
		BlockedReason         string
		Exception             *string
		OccurredOn            time.Time
	}{"RetryBudgetExhausted", failed.ID, story.Subject, name, g.Name, total, refusal, story.Exception(), time.Now().UTC()}
	d.Policies.alerts.Stage(then, channel, alert)
}

// Override sets where one flow's alert for a group goes. Its refusal is a flows.Problems.
func (p *Policies) Override(ctx context.Context, policy, flow, group string, route Route) error {
	var c checker
	if c.route("", &route.AlertMode, route.AlertChannelID); c.problems != nil {
		return c.problems
	}
	if route.AlertMode != Send {
		route.AlertChannelID = ""
	} else if !p.alerts.Has(route.AlertChannelID) {
		return flows.Problems{flows.Reference{Kind: flows.ChannelKind, ID: route.AlertChannelID, Field: "alertChannelId"}.Missing()}
	}
	_, err := p.store.Commit(context.WithoutCancel(ctx), []*engine.Unit{{Conditions: []engine.Condition{func(cells *engine.Cells, _ *engine.Unit) {
		own := engine.Edit[overrides](cells, overrideCell(flow))
		if *own == nil {
			*own = overrides{}
		}
		if (*own)[budgetKey(policy, group)] = route; route.AlertMode == Inherit {
			delete(*own, budgetKey(policy, group))
		}
	}}}})
	return err
}

// Channels lists the channels that a policy names.
func (p *Policy) Channels() (named []flows.Reference) {
	add := func(id, field string) {
		if id != "" {
			named = append(named, flows.Reference{Kind: flows.ChannelKind, ID: id, Field: field})
		}
	}
	add(p.AlertChannelID, "alertChannelId")
	for i, g := range p.Groups {
		add(g.AlertChannelID, fmt.Sprintf("groups[%d].alertChannelId", i))
	}
	return named
}
