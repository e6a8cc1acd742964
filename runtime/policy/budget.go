package policy

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// budgetKind has one cell for each flow, which holds all its budgets.
const budgetKind = "budgets"

// Spending is how a flow has used one group's total. This is also its stored form.
type Spending struct {
	Used int64 `json:"used"`
	// ExhaustedAt is when the total was used up, or zero.
	ExhaustedAt time.Time `json:"exhaustedAt,omitzero"`
	// Refused counts the failures that have got no retry since.
	Refused       int64     `json:"refused,omitempty"`
	LastFailureAt time.Time `json:"lastFailureAt,omitzero"`
	LastExchange  record.ID `json:"lastExchange,omitzero"`
}

// budgets maps the keys of a flow's budgets to their spending.
type budgets map[string]*Spending

// budgetKey names a group of a shared policy, or with an empty id an inline one.
func budgetKey(policy, group string) string { return policy + "/" + group }

func budgetCell(flow string) engine.Cell { return engine.Cell{Kind: budgetKind, ID: flow} }

// spend takes one retry from a group's total, or says why there is none left, and whether it is the first to hear that.
func spend(cells *engine.Cells, policy string, g *Group, failed *engine.Exchange) (refusal string, first bool) {
	all, key := engine.Edit[budgets](cells, budgetCell(failed.Flow)), budgetKey(policy, g.ID)
	if *all == nil {
		*all = budgets{}
	}
	spent := (*all)[key]
	if spent == nil {
		spent = &Spending{}
		(*all)[key] = spent
	}
	spent.LastFailureAt, spent.LastExchange = failed.FinishedOn.UTC(), failed.ID
	if refusal = g.refusalAt(spent.Used); refusal == "" {
		// Someone may have raised the total since it ran out.
		spent.Used, spent.ExhaustedAt, spent.Refused = spent.Used+1, time.Time{}, 0
	} else {
		spent.Refused++
	}
	if spent.ExhaustedAt.IsZero() && g.refusalAt(spent.Used) != "" {
		spent.ExhaustedAt = time.Now().UTC()
	}
	return refusal, spent.Refused == 1
}

// drop removes those of a flow's budgets that a test picks.
func drop(flow string, picks func(key string, spent *Spending) bool) engine.Condition {
	return func(cells *engine.Cells, _ *engine.Unit) {
		cell := budgetCell(flow)
		for key, spent := range *engine.Read[budgets](cells, cell) {
			if !picks(key, spent) {
				continue
			}
			left := *engine.Edit[budgets](cells, cell)
			if maps.DeleteFunc(left, picks); len(left) == 0 {
				engine.Delete[budgets](cells, cell)
			}
			return
		}
	}
}

// release gives back the budgets that had run out before a successful attempt started.
func release(flow string, started time.Time) engine.Condition {
	return drop(flow, func(_ string, spent *Spending) bool {
		return !spent.ExhaustedAt.IsZero() && !spent.ExhaustedAt.After(started)
	})
}

// readCell reads a cell outside a commit.
func readCell[T any](ctx context.Context, documents store.Documents, cell engine.Cell) (value T, err error) {
	document, err := documents.Document(ctx, store.Kind(cell.Kind), cell.ID)
	if errors.Is(err, store.ErrNotFound) {
		return value, nil
	}
	if err == nil {
		err = json.Unmarshal(document.Value, &value)
	}
	return value, err
}
