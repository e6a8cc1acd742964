package postgres

import (
	"context"
	"errors"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/rules"
)

func ignoreMissing(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// readRow reads an exchange with its chain, and perhaps its record, in one round.
func (s *Store) readRow(ctx context.Context, id record.ID, withRecord bool) (*row, error) {
	var at *row
	err := s.read(ctx, func(t *txn) error {
		var exchange, chain, rec []byte
		t.each(`SELECT `+rowColumns+` FROM exchanges x WHERE id = $1`, list(uuid(id), withRecord), list(&exchange, &chain, &rec), func() {
			at = &row{t: t, record: rec}
			at.decode(id, exchange, chain)
		})
		return nil
	})
	if err == nil && at == nil {
		err = store.ErrNotFound
	}
	return at, err
}

// Exchange implements store.History.
func (s *Store) Exchange(ctx context.Context, id record.ID) (store.Exchange, error) {
	at, err := s.readRow(ctx, id, false)
	if err != nil {
		return store.Exchange{}, err
	}
	return at.x.In(at.chain.Standing), nil
}

// Record implements store.History.
func (s *Store) Record(ctx context.Context, id record.ID) (record.Record, error) {
	at, err := s.readRow(ctx, id, true)
	if err == nil && at.record == nil {
		err = store.ErrPayloadGone
	}
	if err != nil {
		return record.Record{}, err
	}
	return rules.DecodeRecord(at.record)
}

// Chain implements store.History.
func (s *Store) Chain(ctx context.Context, id record.ID) (told []store.Exchange, err error) {
	err = s.read(ctx, func(t *txn) error {
		x, found := t.Exchange(id)
		if !found {
			return store.ErrNotFound
		}
		t.loadChains([]record.ID{x.Chain}, true)
		t.send()
		told = t.chains().Tell(x.Chain)
		return nil
	})
	return told, err
}

// StartRetries implements store.History.
func (s *Store) StartRetries(ctx context.Context, holder engine.NodeKey, retries []store.Retry, now time.Time, documents ...store.Change) error {
	return s.write(ctx, func(t *txn) error {
		if !t.isLive(holder) {
			return rules.ErrNoLane
		}
		t.loadWithChains(column(retries, func(retry store.Retry) record.ID { return retry.Of }))
		for i := range retries {
			if e := t.chains().StartRetry(&retries[i], now); e != nil {
				e.Holder = holder
				t.addEntry(*e)
				t.countsOf(holder).Entered++
			}
		}
		t.changeDocuments(documents)
		return nil
	})
}

// Discard implements store.History.
func (s *Store) Discard(ctx context.Context, deadLetters []record.ID, now time.Time) (discarded int, err error) {
	for batch := range slices.Chunk(deadLetters, rules.BatchRows) {
		found := 0
		if err := s.write(ctx, func(t *txn) error {
			t.loadWithChains(batch)
			found = t.chains().Discard(batch, now)
			return nil
		}); err != nil {
			return discarded, err
		}
		discarded += found
	}
	return discarded, nil
}
