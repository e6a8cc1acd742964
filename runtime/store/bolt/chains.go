package bolt

import (
	"context"
	"slices"
	"time"

	"pinflow/engine/record"
	"pinflow/runtime/store/rules"
)

func (t *txn) chains() rules.Chains { return rules.Chains{Tables: t} }

func (t *txn) Chain(id record.ID) (rules.Chain, bool) {
	value := t.bucket(chainsBucket).Get(id[:])
	if value == nil {
		return rules.Chain{ID: id}, false
	}
	c, err := rules.DecodeChain(id, value)
	t.check(err)
	return c, true
}

func (t *txn) SaveChain(c rules.Chain) {
	w := t.writer()
	c.Encode(&w)
	t.put(t.bucket(chainsBucket), c.ID[:], t.seal(&w))
}

// finishedList is the bucket that orders a finished chain for Prune.
func finishedList(c rules.Chain) bucketID {
	if c.PayloadGone {
		return emptiedBucket
	}
	return finishedBucket
}

func (t *txn) List(c rules.Chain) {
	t.put(t.bucket(finishedList(c)), timedKey(c.Finished, c.ID[:]), []byte{})
}
func (t *txn) Unlist(c rules.Chain) {
	t.delete(t.bucket(finishedList(c)), timedKey(c.Finished, c.ID[:]))
}

// Discard implements store.History.
func (s *Store) Discard(ctx context.Context, deadLetters []record.ID, now time.Time) (discarded int, err error) {
	for batch := range slices.Chunk(deadLetters, batchRows) {
		found := 0
		err := s.write(ctx, func(t *txn) error {
			if found = t.chains().Discard(batch, now); found == 0 {
				return errUnchanged
			}
			return nil
		})
		if err != nil {
			return discarded, err
		}
		discarded += found
	}
	return discarded, nil
}
