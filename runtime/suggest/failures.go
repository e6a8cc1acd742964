package suggest

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"pinflow/engine/record"
	"pinflow/runtime/store"
)

const maxFailures = 2000

// errorKind is the failures that have the same line.
type errorKind struct {
	Line           string `json:"error"`
	Count          int    `json:"count"`
	Retried        int    `json:"retried"`
	RetrySucceeded int    `json:"retrySucceeded"`

	result   record.Kind
	failures []*store.Exchange
}

// gather sorts the newest failures into kinds, the most frequent first.
func (s *Suggester) gather(ctx context.Context, query store.Query) (kinds []*errorKind, err error) {
	query.Where = []store.Condition{{Field: store.FieldStatus, Rule: store.In, Values: []string{"error", "badresult"}}}
	newest, err := s.Store.Exchanges(ctx, query, store.Paging{Limit: maxFailures})
	if err != nil {
		return nil, err
	}
	byLine, chains, throws := map[[2]string]*errorKind{}, map[record.ID]bool{}, thrownMessages{}
	for i := range newest.Items {
		x := &newest.Items[i]
		lastOfChain := !chains[x.Chain]
		chains[x.Chain] = true
		// No policy is ever asked about these.
		if x.Error.Kind == record.KindUnrecoverable || x.Error.Type == record.TypeDeadLetter {
			continue
		}
		line := lineOf(x.Error, throws.of(ctx, s, x))
		key := [2]string{string(x.Error.Kind), line}
		if byLine[key] == nil {
			byLine[key] = &errorKind{Line: line, result: x.Error.Kind}
			kinds = append(kinds, byLine[key])
		}
		if err := s.count(ctx, byLine[key], x, lastOfChain); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(kinds, func(a, b *errorKind) int { return cmp.Compare(b.Count, a.Count) })
	return kinds, nil
}

// count adds a failure to its kind. Only the last failure of a chain can have been followed by its success.
func (s *Suggester) count(ctx context.Context, kind *errorKind, x *store.Exchange, lastOfChain bool) error {
	kind.Count, kind.failures = kind.Count+1, append(kind.failures, x)
	if x.ID == x.Last {
		return nil
	}
	if kind.Retried++; !lastOfChain || !x.Succeeded {
		return nil
	}
	success, err := s.Store.Exchange(ctx, x.Last)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	// A record that someone had to correct would never have got through by waiting.
	if err == nil && success.Correction == x.Correction {
		kind.RetrySucceeded++
	}
	return err
}
