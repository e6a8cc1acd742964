package exchange

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// The limits of a bulk retry. A replay has none.
const (
	MaxPlanned = 5000
	MaxRetried = 500
)

// Selection is the exchanges with some ids, or else those that a query matches; both without the excluded ones.
type Selection struct {
	IDs      []record.ID
	Query    *store.Query
	Excluded []record.ID
}

// OnlyFlow gives the flow that all of a selection belongs to, if a quick look tells.
func (e *Exchanges) OnlyFlow(ctx context.Context, selection Selection) (flow string) {
	if selection.Query != nil {
		for _, c := range selection.Query.Where {
			if c.Field == store.FieldFlow && c.Rule == store.Equals {
				return c.Values[0]
			}
		}
		return ""
	}
	if len(selection.IDs) > MaxPlanned {
		return ""
	}
	several := errors.New("several flows")
	err := e.each(ctx, selection, nil, func(batch []store.Exchange) error {
		for i := range batch {
			if flow = cmp.Or(flow, batch[i].Flow); flow != batch[i].Flow {
				return several
			}
		}
		return nil
	})
	if err != nil {
		return ""
	}
	return flow
}

// SkipReason says why a bulk retry leaves an exchange out.
type SkipReason string

// The reasons.
const (
	NotFound     SkipReason = "NotFound"
	Succeeded    SkipReason = "Succeeded"
	RetryWaiting SkipReason = "RetryWaiting"
	Pending      SkipReason = "Pending"
	FlowGone     SkipReason = "FlowGone"
	PayloadGone  SkipReason = "PayloadGone"
)

// Skip is a selected exchange that is not retried.
type Skip struct {
	ID     record.ID
	Reason SkipReason
}

// Plan is what a bulk retry does. Targets are the newest attempts of the selected chains, oldest first.
type Plan struct {
	Targets []record.ID
	Skipped []Skip
}

// each visits all of a selection, however long that takes: nothing is ever done to the part that a bounded search found.
func (e *Exchanges) each(ctx context.Context, selection Selection, missing func(record.ID), visit func([]store.Exchange) error) error {
	leftOut := make(map[record.ID]bool, len(selection.Excluded))
	for _, id := range selection.Excluded {
		leftOut[id] = true
	}
	if selection.Query != nil {
		return e.store.Walk(ctx, *selection.Query, func(batch []store.Exchange) error {
			return visit(slices.DeleteFunc(batch, func(x store.Exchange) bool { return leftOut[x.ID] }))
		})
	}
	for ids := range slices.Chunk(selection.IDs, MaxRetried) {
		var batch []store.Exchange
		for _, id := range ids {
			if leftOut[id] {
				continue
			}
			leftOut[id] = true
			switch x, err := e.store.Exchange(ctx, id); {
			case err == nil:
				batch = append(batch, x)
			case !errors.Is(err, store.ErrNotFound):
				return err
			case missing != nil:
				missing(id)
			}
		}
		if err := visit(batch); err != nil {
			return err
		}
	}
	return nil
}

// targets gives each selected chain's newest attempt once, oldest first. A limit of 0 is none.
func (e *Exchanges) targets(ctx context.Context, selection Selection, reset bool, limit int, skip func(Skip)) ([]record.ID, error) {
	tooMany := invalid("filter", "it selects more than %d exchanges; narrow it, or start a replay, which has no limit", limit)
	if limit > 0 && len(selection.IDs) > limit {
		return nil, invalid("ids", "%d are more than the limit of %d; start a replay, which has none", len(selection.IDs), limit)
	}
	var targets []record.ID
	selected := 0
	err := e.each(ctx, selection, func(id record.ID) { skip(Skip{id, NotFound}) }, func(batch []store.Exchange) error {
		if selected += len(batch); limit > 0 && selected > limit {
			return tooMany
		}
		for i := range batch {
			if reason := e.skipReason(&batch[i], reset); reason != "" {
				skip(Skip{batch[i].ID, reason})
			} else {
				targets = append(targets, batch[i].Last)
			}
		}
		return nil
	})
	slices.SortFunc(targets, func(a, b record.ID) int { return slices.Compare(a[:], b[:]) })
	return slices.Compact(targets), err
}

func (e *Exchanges) skipReason(x *store.Exchange, reset bool) SkipReason {
	switch {
	case !x.Pending.IsZero():
		return Pending
	case x.Succeeded:
		return Succeeded
	case x.Fate == engine.Waiting:
		return RetryWaiting
	case x.PayloadGone:
		return PayloadGone
	}
	if _, err := e.retryOf(&x.Exchange, Terms{Reset: reset}); err != nil {
		return FlowGone
	}
	return ""
}

// Plan says what BulkRetry would do.
func (e *Exchanges) Plan(ctx context.Context, selection Selection, reset bool) (plan Plan, err error) {
	plan.Targets, err = e.targets(ctx, selection, reset, MaxPlanned, func(s Skip) { plan.Skipped = append(plan.Skipped, s) })
	return plan, err
}

// BulkRetry stores the retries of a plan, and gives what it did: with an error, the part before it.
func (e *Exchanges) BulkRetry(ctx context.Context, selection Selection, terms Terms) (Plan, error) {
	plan, err := e.Plan(ctx, selection, terms.Reset)
	if err != nil {
		return Plan{}, err
	}
	if len(plan.Targets) > MaxRetried {
		return Plan{}, invalid("ids", "one call retries at most %d exchanges, not %d; send the preview's targets in rounds, or start a replay",
			MaxRetried, len(plan.Targets))
	}
	done := Plan{Skipped: plan.Skipped}
	byFlow := map[string][]store.Retry{}
	err = e.prepare(ctx, plan.Targets, terms, func(s Skip) { done.Skipped = append(done.Skipped, s) }, func(flow string, retry store.Retry) {
		byFlow[flow] = append(byFlow[flow], retry)
	})
	if err != nil {
		return Plan{}, err
	}
	for flow, retries := range byFlow {
		if err := e.start(ctx, flow, retries); err != nil {
			return done, err
		}
		for _, retry := range retries {
			if retry.Refusal != nil {
				done.Skipped = append(done.Skipped, Skip{retry.Of, reasonOf(retry.Refusal)})
			} else {
				done.Targets = append(done.Targets, retry.Of)
			}
		}
	}
	slices.SortFunc(done.Targets, func(a, b record.ID) int { return slices.Compare(a[:], b[:]) })
	return done, nil
}

// prepare makes the retries of planned targets. The store refuses those that someone has retried since.
func (e *Exchanges) prepare(ctx context.Context, targets []record.ID, terms Terms, skip func(Skip), add func(flow string, retry store.Retry)) error {
	return e.each(ctx, Selection{IDs: targets}, func(id record.ID) { skip(Skip{id, NotFound}) }, func(batch []store.Exchange) error {
		for i := range batch {
			if retry, err := e.retryOf(&batch[i].Exchange, terms); err != nil {
				skip(Skip{batch[i].ID, FlowGone})
			} else {
				add(batch[i].Flow, retry)
			}
		}
		return nil
	})
}

func reasonOf(refusal error) SkipReason {
	switch {
	case errors.Is(refusal, store.ErrNotFound):
		return NotFound
	case errors.Is(refusal, store.ErrPayloadGone):
		return PayloadGone
	}
	return Pending
}
