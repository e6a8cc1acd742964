package postgres

import (
	"context"
	"slices"
	"time"

	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/rules"
)

// Prune implements store.History. A chain, a payload, a mark and a line each count as one removal.
func (s *Store) Prune(ctx context.Context, before store.Horizons) (removed int, err error) {
	err = s.write(ctx, func(t *txn) error {
		removed = 0
		for _, emptied := range []bool{true, false} {
			t.forget(t.finishedBefore(emptied, before.Chains, &removed))
		}
		t.dropPayloads(t.finishedBefore(false, before.Payloads, &removed))
		for _, table := range []string{"marks", "lines"} {
			t.now(`DELETE FROM `+table+` WHERE ctid = ANY(ARRAY(SELECT ctid FROM `+table+` WHERE expires < $1 LIMIT $2)) RETURNING 1`,
				list(before.Marks.UnixMicro(), rules.BatchRows-removed), list(nil), func() { removed++ })
		}
		if removed == 0 {
			t.foldShares()
		}
		return nil
	})
	return removed, err
}

// finishedBefore gives the oldest finished chains, as many as a batch has room for, and counts them.
func (t *txn) finishedBefore(payloadGone bool, before time.Time, removed *int) (ids []record.ID) {
	var id record.ID
	t.now(`SELECT id FROM chains WHERE payload_gone = $1 AND finished < $2 ORDER BY finished LIMIT $3`,
		list(payloadGone, before.UnixMicro(), rules.BatchRows-*removed), list(into(&id)), func() { ids = append(ids, id) })
	*removed += len(ids)
	return ids
}

// Forget implements store.History.
func (s *Store) Forget(ctx context.Context, chains []record.ID) error {
	for batch := range slices.Chunk(chains, rules.BatchRows) {
		if err := s.write(ctx, func(t *txn) error { t.forget(batch); return nil }); err != nil {
			return err
		}
	}
	return nil
}

func (t *txn) forget(ids []record.ID) {
	t.loadChains(slices.Clone(ids), true)
	t.send()
	var gone []record.ID
	for _, id := range ids {
		if c, found := t.Chain(id); found && c.Forgettable() {
			t.chains().Forget(c)
			t.chainRows[id].exists, gone = false, append(gone, id)
		}
	}
	t.exec(`DELETE FROM chains WHERE id = ANY($1)`, uuids(gone))
	t.dropRecords(gone)
}

func (t *txn) dropPayloads(ids []record.ID) {
	t.loadChains(slices.Clone(ids), false)
	t.dropRecords(ids)
	for _, id := range ids {
		c := t.chains().KeptChain(id)
		c.PayloadGone = true
		t.SaveChain(c)
	}
}

func (t *txn) dropRecords(chains []record.ID) {
	var size int64
	t.now(`DELETE FROM records WHERE chain = ANY($1) RETURNING length(value)`, list(uuids(chains)), list(&size), func() { t.bytes -= size })
}

// foldShares adds the counts of processes that have ended to those of process 0, so that sums stay short.
func (t *txn) foldShares() {
	const ended = `process <> 0 AND process NOT IN (SELECT id FROM processes)`
	t.exec(`WITH gone AS (DELETE FROM counters WHERE ` + ended + ` RETURNING *) INSERT INTO counters AS c SELECT node, 0, ` + sums + ` FROM gone GROUP BY node` + addToCounters)
	t.exec(`WITH gone AS (DELETE FROM tallies WHERE ` + ended + ` RETURNING *)
		INSERT INTO tallies AS t SELECT id, 0, flow, node, status, cause, sum(count) FROM gone GROUP BY id, flow, node, status, cause` + addToTallies)
	// A process that was only cut off comes back to ask whether its last commit was stored.
	t.exec(`WITH gone AS (DELETE FROM writers WHERE ` + ended + ` AND seen < now() - interval '1 day' RETURNING bytes)
		INSERT INTO writers AS w (process, bytes) SELECT 0, sum(bytes) FROM gone HAVING count(*) > 0` + addToBytes)
	t.exec(`DELETE FROM tallies WHERE id IN (SELECT id FROM tallies GROUP BY id HAVING sum(count) = 0)`)
}
