package policy

import (
	"context"
	"fmt"

	"pinflow/engine"
	"pinflow/runtime/notify"
	"pinflow/runtime/retry"
)

// jitter is the share by which a delay varies either way.
const jitter = 0.1

// Decider is a policy as one node of a flow uses it.
type Decider struct {
	Flow string
	// Shared is the id of a shared policy, which is looked up for each failure. Without one, Inline decides.
	Shared string
	Inline *Evaluator
	// Policies may be nil if the policy is inline.
	Policies *Policies
	// Dry is set in a dry run, which alerts nobody.
	Dry bool
}

func (d *Decider) evaluator() *Evaluator {
	if d.Shared == "" {
		return d.Inline
	}
	if item, err := d.Policies.Get(d.Shared); err == nil {
		return item.Value.Evaluator
	}
	return nil
}

// Decide implements retry.Decider.
func (d *Decider) Decide(_ *engine.Hop, failed engine.Branch, e *engine.Entry) retry.Decision {
	evaluator := d.evaluator()
	if evaluator == nil {
		return retry.Decision{Reason: "The policy " + d.Shared + " no longer exists"}
	}
	verdict := evaluator.Evaluate(failed.Error, int64(e.Attempts))
	decision := retry.Decision{Again: verdict.Retry, Wait: verdict.Delay, Jitter: jitter, Reason: verdict.Reason}
	if verdict.Group != nil {
		decision.Group = verdict.Group.ID
	}
	if verdict.Retry {
		decision.Permit = func(cells *engine.Cells, then *engine.Unit, failed *engine.Attempt) string {
			refusal, first := spend(cells, d.Shared, verdict.Group, &failed.Exchange)
			if first && d.Policies != nil && !d.Dry {
				d.alert(cells, then, verdict.Group, failed, refusal)
			}
			return refusal
		}
	}
	return decision
}

// Succeeded implements engine.SuccessWatcher.
func (d *Decider) Succeeded(h *engine.Hop, branch engine.Branch) {
	h.When(release(d.Flow, branch.Started))
}

// Usage gives the budget of each group that allows retries.
func (d *Decider) Usage(ctx context.Context) ([]Usage, error) {
	evaluator := d.evaluator()
	if evaluator == nil || d.Policies == nil {
		return nil, nil
	}
	spent, err := readCell[budgets](ctx, d.Policies.store, budgetCell(d.Flow))
	if err != nil {
		return nil, err
	}
	own, err := readCell[overrides](ctx, d.Policies.store, overrideCell(d.Flow))
	all := usageOf(d.Flow, d.Shared, evaluator, spent)
	for i, g := range evaluator.Allowing() {
		usage := &all[i]
		if usage.Alert = d.alerting(own, g); usage.Refused == 0 || err != nil {
			continue
		}
		var last *notify.Send
		if last, err = d.Policies.alerts.Latest(ctx, d.topic(g.ID)); last != nil && !last.At.Before(*usage.ExhaustedAt) {
			usage.Alert.Last = last
		}
	}
	return all, err
}

// Details says what is left of each total.
func (d *Decider) Details() (lines []engine.Detail) {
	all, _ := d.Usage(context.Background()) // the status call itself reports a store that fails
	for _, usage := range all {
		if usage.Total != nil {
			left := max(*usage.Total-usage.Used, 0)
			lines = append(lines, engine.Detail{Label: usage.GroupName, Value: fmt.Sprintf("%d of %d left", left, *usage.Total), Alarm: left == 0})
		}
	}
	return lines
}
