package bolt

import (
	"context"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// Prune implements store.History. A chain, a payload, a mark and a line each count as one removal.
func (s *Store) Prune(ctx context.Context, before store.Horizons) (int, error) {
	var used budget
	err := s.write(ctx, func(t *txn) error {
		t.pruneList(emptiedBucket, before.Chains, &used, t.deleteChain)
		t.pruneList(finishedBucket, before.Chains, &used, t.deleteChain)
		t.pruneList(finishedBucket, before.Payloads, &used, t.deletePayload)
		t.pruneList(expiriesBucket, before.Marks, &used, func(key []byte) int {
			t.deleteMark(key[timeSize:])
			return markCost
		})
		t.pruneList(lineExpiriesBucket, before.Marks, &used, t.deleteLine)
		if used.rows == 0 {
			return errUnchanged
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return used.rows, nil
}

// Forget implements store.History.
func (s *Store) Forget(ctx context.Context, chains []record.ID) error {
	for batch := range slices.Chunk(chains, batchRows) {
		err := s.write(ctx, func(t *txn) error {
			for _, id := range batch {
				if c, found := t.chain(id); found && c.Fate != engine.Waiting && c.Pending.IsZero() {
					t.deleteChain(timedKey(c.finished, id[:]))
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// pruneList calls remove, which gives about how many bytes it touched, for the keys of a list that lie before a time.
func (t *txn) pruneList(list bucketID, before time.Time, used *budget, remove func(key []byte) int) {
	for _, key := range used.firstKeys(t.bucket(list), nil, func(key []byte) bool { return timeOf(key).Before(before) }) {
		if used.spent() {
			return
		}
		used.spend(remove(key))
	}
}

// dropRecords takes a chain off the list that a key is from, and deletes its record and the corrected ones.
func (t *txn) dropRecords(key []byte) (c chain, size int) {
	c = t.keptChain(timedID(key))
	t.leaveFate(c)
	records := t.bucket(recordsBucket)
	for _, key := range new(budget).firstKeys(records, c.id[:], nil) {
		size += len(get(records, key))
		t.delete(records, key)
	}
	return c, size
}

func (t *txn) deletePayload(key []byte) int {
	c, size := t.dropRecords(key)
	c.PayloadGone = true
	t.enterFate(c, engine.Finished, c.finished)
	return size
}

func (t *txn) deleteChain(key []byte) int {
	const exchangeCost = pageSize / 4
	c, size := t.dropRecords(key)
	kept := t.keptExchanges(c)
	for i := range kept {
		t.deleteExchange(&kept[i])
	}
	t.delete(t.bucket(chainsBucket), c.id[:])
	return size + len(kept)*exchangeCost
}
