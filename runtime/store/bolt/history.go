package bolt

import (
	"context"
	"encoding/binary"
	"slices"

	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
)

// withChain adds what its chain says of an exchange.
func (t *txn) withChain(x exchange) store.Exchange {
	return store.Exchange{Exchange: x.Exchange, PinError: x.pinError, Standing: t.keptChain(x.Chain).Standing}
}

// readExchange runs look on an exchange, or gives ErrNotFound.
func (s *Store) readExchange(ctx context.Context, id record.ID, look func(*txn, exchange) error) error {
	return s.read(ctx, func(t *txn) error {
		x, found := t.exchange(id)
		if !found {
			return store.ErrNotFound
		}
		return look(t, x)
	})
}

// Exchange implements store.History.
func (s *Store) Exchange(ctx context.Context, id record.ID) (result store.Exchange, err error) {
	err = s.readExchange(ctx, id, func(t *txn, x exchange) error {
		result = t.withChain(x)
		return nil
	})
	return result, err
}

// Chain implements store.History.
func (s *Store) Chain(ctx context.Context, id record.ID) (result []store.Exchange, err error) {
	err = s.readExchange(ctx, id, func(t *txn, x exchange) error {
		for _, kept := range slices.Backward(t.keptExchanges(t.keptChain(x.Chain))) {
			result = append(result, t.withChain(kept))
		}
		return nil
	})
	return result, err
}

// Record implements store.History.
func (s *Store) Record(ctx context.Context, id record.ID) (rec record.Record, err error) {
	err = s.readExchange(ctx, id, func(t *txn, x exchange) error {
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
			causes = append(causes, store.Cause{
				ID: store.CauseID(binary.BigEndian.Uint64(g.cause)), Count: int64(g.ids.Sequence()),
				Newest: t.withChain(t.keptExchange(record.ID(newest))), Since: t.keptExchange(record.ID(oldest)).StartedOn,
			})
		}
		return nil
	})
	return causes, err
}
