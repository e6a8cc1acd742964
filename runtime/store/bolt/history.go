package bolt

import (
	"context"

	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
	"pinflow/runtime/store/rules"
)

// readExchange runs look on an exchange, or gives ErrNotFound.
func (s *Store) readExchange(ctx context.Context, id record.ID, look func(*txn, rules.Exchange) error) error {
	return s.read(ctx, func(t *txn) error {
		x, found := t.Exchange(id)
		if !found {
			return store.ErrNotFound
		}
		return look(t, x)
	})
}

// Exchange implements store.History.
func (s *Store) Exchange(ctx context.Context, id record.ID) (result store.Exchange, err error) {
	err = s.readExchange(ctx, id, func(t *txn, x rules.Exchange) error {
		result = t.chains().WithChain(x)
		return nil
	})
	return result, err
}

// Chain implements store.History.
func (s *Store) Chain(ctx context.Context, id record.ID) (result []store.Exchange, err error) {
	err = s.readExchange(ctx, id, func(t *txn, x rules.Exchange) error {
		result = t.chains().Tell(x.Chain)
		return nil
	})
	return result, err
}

// Record implements store.History.
func (s *Store) Record(ctx context.Context, id record.ID) (rec record.Record, err error) {
	err = s.readExchange(ctx, id, func(t *txn, x rules.Exchange) error {
		var found bool
		if rec, found = t.record(x.Chain, x.Correction); !found {
			return store.ErrPayloadGone
		}
		codec.Detach(&rec)
		return nil
	})
	return rec, err
}

// Causes implements store.History.
func (s *Store) Causes(ctx context.Context, flow, node string) (causes []store.Cause, err error) {
	err = s.read(ctx, func(t *txn) error {
		for _, g := range t.groups(store.Query{Flow: flow, Node: node, DeadLetters: true}) {
			ids := g.ids.Cursor()
			oldest, _ := ids.First()
			newest, _ := ids.Last()
			causes = append(causes, t.chains().Cause(g.Cause, int64(g.ids.Sequence()), record.ID(oldest), record.ID(newest)))
		}
		return nil
	})
	return causes, err
}
