package postgres

import (
	"bytes"
	"context"
	"slices"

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

// bounds closes a span's open ends.
func bounds(span rules.Span) (from, until uuid) {
	copy(from[:], span.From)
	if copy(until[:], span.Until); span.Until == nil {
		until = uuid(bytes.Repeat([]byte{0xff}, len(until)))
	}
	return from, until
}

// inGroup is the exchanges of a group g from $2 until $3.
func inGroup(query store.Query) string {
	if query.DeadLetters {
		return ` FROM exchanges WHERE dead = g AND id >= $2 AND id < $3 `
	}
	return ` FROM exchanges WHERE tally = g AND id >= $2 AND id < $3 `
}

func groupIDs(groups []tally) []int64 { return column(groups, func(g tally) int64 { return g.id }) }

func (s index) Count(ctx context.Context, query store.Query) (total int64, err error) {
	err = s.read(ctx, func(t *txn) error {
		groups, span := t.groups(query), rules.SpanOf(query)
		for _, g := range groups {
			total += g.stored
		}
		if from, until := bounds(span); !span.Whole() {
			t.each(`SELECT coalesce(sum((SELECT count(*)`+inGroup(query)+`)), 0)::bigint FROM unnest($1::bigint[]) g`, list(groupIDs(groups), from, until), list(&total), func() {})
		}
		return nil
	})
	return total, err
}

func (s index) Scan(ctx context.Context, query store.Query, within rules.Span, limit int, visit func(rules.Row) bool) error {
	return s.read(ctx, func(t *txn) error {
		from, until := bounds(within)
		var ids []record.ID
		var id record.ID
		t.now(`SELECT f.id FROM unnest($1::bigint[]) g, LATERAL (SELECT id`+inGroup(query)+`ORDER BY id DESC LIMIT $4) f ORDER BY f.id DESC LIMIT $4`,
			list(groupIDs(t.groups(query)), from, until, limit), list(into(&id)), func() { ids = append(ids, id) })

		var exchange, chain []byte
		at, wanted := &row{t: t}, true
		for some := range slices.Chunk(ids, rowsAtOnce) {
			t.now(`SELECT id, `+rowColumns+` FROM exchanges x WHERE id = ANY($1) ORDER BY id DESC`, list(uuids(some), query.Text != ""), list(into(&id), &exchange, &chain, &at.record), func() {
				wanted = wanted && at.decode(id, exchange, chain) && visit(at)
			})
			if !wanted {
				break
			}
		}
		return nil
	})
}

// rowColumns are an exchange x, its chain and, if $2, its record.
const rowColumns = `value, (SELECT value FROM chains WHERE id = x.chain), (SELECT value FROM records WHERE $2 AND chain = x.chain AND correction = x.correction)`

// rowsAtOnce bounds what a scan reads in vain when large records fill its batch early.
const rowsAtOnce = 128

type row struct {
	t      *txn
	x      rules.Exchange
	chain  rules.Chain
	record []byte
}

func (r *row) decode(id record.ID, exchange, chain []byte) bool {
	var err error
	if r.x, err = rules.DecodeExchange(id, exchange); err == nil {
		r.chain, err = rules.DecodeChain(r.x.Chain, chain)
	}
	r.t.check(err)
	return err == nil
}

func (r *row) Exchange() *rules.Exchange { return &r.x }
func (r *row) Standing() store.Standing  { return r.chain.Standing }

func (r *row) Record() (rec record.Record) {
	if r.record != nil {
		var err error
		rec, err = rules.DecodeRecord(r.record)
		r.t.check(err)
	}
	return rec
}

// Causes implements store.History.
func (s *Store) Causes(ctx context.Context, flow, node string) (causes []store.Cause, err error) {
	err = s.read(ctx, func(t *txn) error {
		groups := t.groups(store.Query{Flow: flow, Node: node, DeadLetters: true})
		var oldest, newest record.ID
		var ends []record.ID
		t.now(`SELECT (SELECT id FROM exchanges WHERE dead = g ORDER BY id LIMIT 1), (SELECT id FROM exchanges WHERE dead = g ORDER BY id DESC LIMIT 1)
			FROM unnest($1::bigint[]) g`, list(groupIDs(groups)), list(into(&oldest), into(&newest)), func() { ends = append(ends, oldest, newest) })
		t.loadWithChains(ends)
		for i := 0; i < len(groups) && t.err == nil; i++ {
			causes = append(causes, t.chains().Cause(groups[i].Cause, groups[i].stored, ends[2*i], ends[2*i+1]))
		}
		return nil
	})
	return causes, err
}
