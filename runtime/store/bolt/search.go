package bolt

import (
	"context"

	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/rules"
)

// Exchanges implements store.History.
func (s *Store) Exchanges(ctx context.Context, query store.Query, paging store.Paging) (store.Page[store.Exchange], error) {
	return rules.Exchanges(ctx, index{s}, query, paging)
}

// Walk implements store.History.
func (s *Store) Walk(ctx context.Context, query store.Query, visit func([]store.Exchange) error) error {
	return rules.Walk(ctx, index{s}, query, visit)
}

type index struct{ *Store }

func (s index) Count(ctx context.Context, query store.Query) (total int64, err error) {
	err = s.read(ctx, func(t *txn) error {
		total = count(t.groups(query), rules.SpanOf(query))
		return nil
	})
	return total, err
}

func (s index) Scan(ctx context.Context, query store.Query, within rules.Span, _ int, visit func(rules.Row) bool) error {
	return s.read(ctx, func(t *txn) error {
		at := &row{t: t}
		for id := range newestFirst(t.groups(query), within) {
			if at.x = t.chains().KeptExchange(id); !visit(at) {
				break
			}
		}
		return nil
	})
}

// row reads only what it is asked for.
type row struct {
	t *txn
	x rules.Exchange
}

func (r *row) Exchange() *rules.Exchange { return &r.x }
func (r *row) Standing() store.Standing  { return r.t.chains().KeptChain(r.x.Chain).Standing }

func (r *row) Record() record.Record {
	rec, _ := r.t.record(r.x.Chain, r.x.Correction)
	return rec
}
