package postgres

import (
	"context"
	"maps"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/runtime/store"
	"pinflow/runtime/store/rules"
)

// isLive is the condition that the node $1 is not gone.
const isLive = `EXISTS (SELECT FROM nodes WHERE nodes.key = $1 AND disposal IS NULL)`

type counts struct {
	engine.Counts
	timed, parked int64
}

// loadLive queues the question which of some nodes are not gone.
func (t *txn) loadLive(nodes []engine.NodeKey) {
	for _, key := range nodes {
		t.live[key] = false
	}
	var key engine.NodeKey
	t.each(`SELECT key FROM nodes WHERE key = ANY($1) AND disposal IS NULL`, list(bigints(nodes)), list(&key), func() { t.live[key] = true })
}

func bigints(nodes []engine.NodeKey) []int64 {
	return column(nodes, func(key engine.NodeKey) int64 { return int64(key) })
}

func (t *txn) isLive(node engine.NodeKey) bool {
	if _, known := t.live[node]; !known {
		t.loadLive([]engine.NodeKey{node})
		t.send()
	}
	return t.live[node]
}

// countsOf gives what the transaction adds to a node's counters.
func (t *txn) countsOf(node engine.NodeKey) *counts {
	if t.counts[node] == nil {
		t.counts[node] = &counts{}
	}
	return t.counts[node]
}

const addToCounters = ` ON CONFLICT (node, process) DO UPDATE SET entered = c.entered + excluded.entered, succeeded = c.succeeded + excluded.succeeded,
	failed = c.failed + excluded.failed, waiting = c.waiting + excluded.waiting, gave_up = c.gave_up + excluded.gave_up,
	purged = c.purged + excluded.purged, timed = c.timed + excluded.timed, parked = c.parked + excluded.parked`

func (t *txn) saveCounts() {
	for _, node := range slices.Sorted(maps.Keys(t.counts)) {
		c := t.counts[node]
		t.exec(`INSERT INTO counters AS c SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10 WHERE `+isLive+addToCounters,
			int64(node), t.store.id, c.Entered, c.Succeeded, c.Failed, c.Waiting, c.GaveUp, c.Purged, c.timed, c.parked)
	}
}

// sums adds up the processes' shares of a node's counters.
const sums = `coalesce(sum(entered), 0)::bigint, coalesce(sum(succeeded), 0)::bigint, coalesce(sum(failed), 0)::bigint, coalesce(sum(waiting), 0)::bigint,
	coalesce(sum(gave_up), 0)::bigint, coalesce(sum(purged), 0)::bigint, coalesce(sum(timed), 0)::bigint, coalesce(sum(parked), 0)::bigint`

// countFields are where sums go.
func countFields(c *engine.Counts, parked any) []any {
	return list(&c.Entered, &c.Succeeded, &c.Failed, &c.Waiting, &c.GaveUp, &c.Purged, nil, parked)
}

// nodes queues the reading of a flow's nodes.
func (t *txn) nodes(flow string) map[string]store.Node {
	nodes := map[string]store.Node{}
	var id string
	var n store.Node
	t.each(`SELECT id, key, type, s.* FROM nodes, LATERAL (SELECT `+sums+` FROM counters WHERE node = key) s WHERE flow = $1 AND disposal IS NULL`,
		list(text(flow)), append(list(&id, &n.Key, &n.Type), countFields(&n.Counts, &n.Parked)...),
		func() { nodes[id] = n })
	return nodes
}

// Nodes implements store.Work.
func (s *Store) Nodes(ctx context.Context, flow string) (nodes map[string]store.Node, err error) {
	err = s.read(ctx, func(t *txn) error { nodes = t.nodes(flow); return nil })
	return nodes, err
}

// Switch implements store.Work.
func (s *Store) Switch(ctx context.Context, changes ...store.Switch) error {
	return s.write(ctx, func(t *txn) error {
		t.changeDocuments(rules.Documents(changes))
		for _, change := range changes {
			if err := t.switchNodes(change); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *txn) switchNodes(change store.Switch) error {
	nodes := t.nodes(change.Flow)
	t.send()
	going, coming, err := rules.Plan(change, nodes)
	for _, id := range going {
		t.exec(`UPDATE nodes SET disposal = $2, revision = $3 WHERE key = $1`, int64(nodes[id].Key), string(change.Waiting), change.Revision)
		t.exec(`DELETE FROM counters WHERE node = $1`, int64(nodes[id].Key))
	}
	for _, id := range coming {
		t.exec(`INSERT INTO nodes (flow, id, type) VALUES ($1, $2, $3)`, text(change.Flow), text(id), text(change.Nodes[id]))
	}
	return err
}

// Dispose implements store.Work.
func (s *Store) Dispose(ctx context.Context) error {
	return s.inBatches(ctx, func(t *txn) (more bool) {
		var node int64
		var owner rules.Owner
		var disposal store.Disposal
		t.now(`SELECT key, flow, revision, id, disposal FROM nodes WHERE disposal IS NOT NULL LIMIT 1`, nil,
			list(&node, &owner.Flow, &owner.Revision, &owner.Node, &disposal), func() { more = true })
		if !more {
			return false
		}
		now, taken := time.Now(), t.take(`holder = $3`, node)
		for _, e := range taken {
			if disposal == store.Purge {
				t.chains().Purge(e, now)
			} else {
				t.chains().Strand(e, owner, now)
			}
		}
		if taken == nil {
			t.exec(`WITH gone AS (DELETE FROM marks WHERE node = $1 AND key IN (SELECT key FROM marks WHERE node = $1 LIMIT 10000) RETURNING key)
				DELETE FROM nodes WHERE key = $1 AND NOT EXISTS (SELECT FROM gone)`, node)
		}
		return true
	})
}
