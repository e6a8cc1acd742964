package postgres

import (
	"fmt"
	"hash/fnv"
	"maps"
	"slices"

	"pinflow/engine"
	"pinflow/runtime/store"
	"pinflow/runtime/store/rules"
)

// tally counts a group of exchanges, or of dead letters. Lists merge the groups that a filter selects.
type tally struct {
	rules.Group
	id             int64
	dead           bool
	stored, change int64
}

// tallyOf gives an exchange's group, or with a cause a dead letter's.
func (t *txn) tallyOf(x *engine.Exchange, cause *store.CauseID) *tally {
	g := tally{Group: rules.Group{Flow: x.Flow, Node: x.Node, Status: string(x.Status())}, dead: cause != nil}
	if g.dead {
		g.Cause = *cause
	}
	hash := fnv.New64a()
	_, _ = fmt.Fprintln(hash, g.Flow, g.Node, g.Status, g.dead, g.Cause)
	if g.id = int64(hash.Sum64()); t.tallies[g.id] == nil {
		t.tallies[g.id] = &g
	}
	return t.tallies[g.id]
}

// groups gives those that a query selects and that are not empty, as they are stored.
func (t *txn) groups(query store.Query) (groups []tally) {
	g, cause := tally{dead: query.DeadLetters}, int64(0)
	t.now(`SELECT id, flow, node, status, coalesce(cause, 0), sum(count)::bigint FROM tallies WHERE (cause IS NOT NULL) = $1 AND ($2 = '' OR flow = $2)
		GROUP BY id, flow, node, status, cause HAVING sum(count) > 0 ORDER BY flow, node, status, cause`,
		list(query.DeadLetters, text(query.Flow)), list(&g.id, &g.Flow, &g.Node, &g.Status, &cause, &g.stored), func() {
			if g.Cause = store.CauseID(cause); g.In(&query) {
				groups = append(groups, g)
			}
		})
	return groups
}

func (t *txn) Causes(x *engine.Exchange, cause store.CauseID) (known bool, count int) {
	if node := (rules.Group{Flow: x.Flow, Node: x.Node}); !t.counted[node] {
		t.counted[node] = true
		for _, g := range t.groups(store.Query{Flow: x.Flow, Node: x.Node, DeadLetters: true}) {
			if changed := t.tallies[g.id]; changed != nil {
				g.change = changed.change
			}
			t.tallies[g.id] = &g
		}
	}
	if own := t.tallyOf(x, &cause); own.stored+own.change > 0 {
		return true, 0
	}
	for _, g := range t.tallies {
		if g.dead && g.Flow == x.Flow && g.Node == x.Node && g.stored+g.change > 0 {
			count++
		}
	}
	return false, count
}

func (t *txn) File(x *engine.Exchange, cause store.CauseID) {
	g := t.tallyOf(x, &cause)
	g.change, t.edit(x.ID).dead = g.change+1, new(g.id)
}

func (t *txn) Unfile(x *engine.Exchange, cause store.CauseID) {
	t.tallyOf(x, &cause).change--
	t.edit(x.ID).dead = nil
}

const addToTallies = ` ON CONFLICT (id, process) DO UPDATE SET count = t.count + excluded.count`

func (t *txn) saveTallies() {
	for _, id := range slices.Sorted(maps.Keys(t.tallies)) {
		if g := t.tallies[id]; g.change != 0 {
			t.exec(`INSERT INTO tallies AS t VALUES ($1, $2, $3, $4, $5, CASE WHEN $6 THEN $7::bigint END, $8)`+addToTallies,
				id, t.store.id, text(g.Flow), text(g.Node), g.Status, g.dead, int64(g.Cause), g.change)
		}
	}
}
