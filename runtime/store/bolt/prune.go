package bolt

import (
	"context"
	"slices"
	"time"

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
				if c, found := t.Chain(id); found && c.Forgettable() {
					t.deleteChain(timedKey(c.Finished, id[:]))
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

// dropRecords deletes a chain's record and the corrected ones.
func (t *txn) dropRecords(chain record.ID) (size int) {
	records := t.bucket(recordsBucket)
	for _, key := range new(budget).firstKeys(records, chain[:], nil) {
		size += len(get(records, key))
		t.delete(records, key)
	}
	return size
}

func (t *txn) deletePayload(key []byte) int {
	c := t.chains().KeptChain(timedID(key))
	t.Unlist(c)
	c.PayloadGone = true
	t.List(c)
	t.SaveChain(c)
	return t.dropRecords(c.ID)
}

func (t *txn) deleteChain(key []byte) int {
	const exchangeCost = pageSize / 4
	c := t.chains().KeptChain(timedID(key))
	exchanges := t.chains().Forget(c)
	t.delete(t.bucket(chainsBucket), c.ID[:])
	return t.dropRecords(c.ID) + exchanges*exchangeCost
}
