package postgres

import (
	"slices"

	"pinflow/engine/record"
	"pinflow/runtime/store/codec"
	"pinflow/runtime/store/rules"
)

// history is the rows of chains that a transaction has read or changed. It makes txn a rules.Tables.
type history struct {
	chainRows map[record.ID]*chainRow
	exchanges map[record.ID]*exchangeRow
	records   []recordRow
	tallies   map[int64]*tally
	// counted are the nodes whose groups of dead letters are in tallies with their stored counts.
	counted map[rules.Group]bool

	changedChains    []*chainRow
	changedExchanges []*exchangeRow
}

func newHistory() history {
	return history{chainRows: map[record.ID]*chainRow{}, exchanges: map[record.ID]*exchangeRow{}, tallies: map[int64]*tally{}, counted: map[rules.Group]bool{}}
}

type chainRow struct {
	rules.Chain
	exists, changed bool
}

type exchangeRow struct {
	rules.Exchange
	dead *int64
	// stored is the size of the value that the table has.
	stored          int
	exists, changed bool
}

type recordRow struct {
	chain, correction record.ID
	value             []byte
}

func (t *txn) chains() rules.Chains { return rules.Chains{Tables: t} }

// loadChains queues the reading of chains, with all their exchanges or just the last. A transaction that writes locks them.
func (t *txn) loadChains(ids []record.ID, whole bool) {
	ids = slices.DeleteFunc(ids, func(id record.ID) bool {
		_, known := t.chainRows[id]
		if !known {
			t.chainRows[id] = &chainRow{Chain: rules.Chain{ID: id}}
		}
		return known && !whole || id.IsZero()
	})
	if len(ids) == 0 {
		return
	}
	lock := ` FOR UPDATE`
	if t.readOnly {
		lock = ``
	}
	var id record.ID
	var value []byte
	t.each(`SELECT id, value FROM chains WHERE id = ANY($1) ORDER BY id`+lock, list(uuids(ids)), list(into(&id), &value), func() {
		if row := t.chainRows[id]; !row.exists {
			var err error
			row.Chain, err = rules.DecodeChain(id, value)
			row.exists = true
			t.check(err)
		}
	})
	if whole {
		t.loadExchangesWhere(`chain = ANY($1)`, ids)
	} else {
		t.loadExchangesWhere(`id = ANY(ARRAY(SELECT last FROM chains WHERE id = ANY($1)))`, ids)
	}
}

// loadExchanges queues the reading of exchanges.
func (t *txn) loadExchanges(ids []record.ID) {
	for _, id := range ids {
		if t.exchanges[id] == nil {
			t.exchanges[id] = &exchangeRow{}
		}
	}
	t.loadExchangesWhere(`id = ANY($1)`, ids)
}

// loadWithChains reads exchanges and their chains.
func (t *txn) loadWithChains(ids []record.ID) {
	t.loadExchanges(ids)
	t.send()
	t.loadChains(column(ids, func(id record.ID) record.ID { return t.exchanges[id].Chain }), false)
	t.send()
}

func (t *txn) loadExchangesWhere(condition string, ids []record.ID) {
	var id record.ID
	var dead *int64
	var value []byte
	t.each(`SELECT id, dead, value FROM exchanges WHERE `+condition, list(uuids(ids)), list(into(&id), &dead, &value), func() {
		if known := t.exchanges[id]; known == nil || known.ID.IsZero() {
			x, err := rules.DecodeExchange(id, value)
			t.exchanges[id] = &exchangeRow{Exchange: x, dead: dead, stored: len(value), exists: true}
			t.check(err)
		}
	})
}

func (t *txn) Chain(id record.ID) (rules.Chain, bool) {
	if t.chainRows[id] == nil {
		t.loadChains([]record.ID{id}, false)
		t.send()
	}
	return t.chainRows[id].Chain, t.chainRows[id].exists
}

func (t *txn) SaveChain(c rules.Chain) {
	row := t.chainRows[c.ID]
	if row.Chain, row.exists = c, true; !row.changed {
		row.changed, t.changedChains = true, append(t.changedChains, row)
	}
}

// List and Unlist have nothing to do, since a chain's own row says when it finished.
func (*txn) List(rules.Chain)   {}
func (*txn) Unlist(rules.Chain) {}

func (t *txn) Exchange(id record.ID) (rules.Exchange, bool) {
	if t.exchanges[id] == nil {
		t.loadExchanges([]record.ID{id})
		t.send()
	}
	if row := t.exchanges[id]; row.exists {
		return row.Exchange, true
	}
	return rules.Exchange{}, false
}

// edit gives an exchange's row, and has it stored.
func (t *txn) edit(id record.ID) *exchangeRow {
	row := t.exchanges[id]
	if row == nil {
		row = &exchangeRow{}
		t.exchanges[id] = row
	}
	if !row.changed {
		row.changed, t.changedExchanges = true, append(t.changedExchanges, row)
	}
	return row
}

func (t *txn) PutExchange(x *rules.Exchange) {
	t.RewriteExchange(x)
	t.tallyOf(&x.Exchange, nil).change++
}

func (t *txn) RewriteExchange(x *rules.Exchange) {
	row := t.edit(x.ID)
	row.Exchange, row.exists = *x, true
}

func (t *txn) DeleteExchange(x *rules.Exchange) {
	t.edit(x.ID).exists = false
	t.tallyOf(&x.Exchange, nil).change--
}

func (t *txn) PutRecord(chain, correction record.ID, rec *record.Record) {
	value := encode(func(w *codec.Writer) { w.Record(rec) })
	t.records, t.bytes = append(t.records, recordRow{chain, correction, value}), t.bytes+int64(len(value))
}

func (t *txn) saveHistory() {
	if rows := t.records; len(rows) > 0 {
		t.exec(`INSERT INTO records SELECT * FROM unnest($1::uuid[], $2::uuid[], $3::bytea[])`, column(rows, func(r recordRow) uuid { return r.chain }),
			column(rows, func(r recordRow) uuid { return r.correction }), column(rows, func(r recordRow) []byte { return r.value }))
	}
	t.saveChains(t.changedChains)
	t.saveExchanges(t.changedExchanges)
	t.records, t.changedChains, t.changedExchanges = nil, nil, nil
}

func (t *txn) saveChains(rows []*chainRow) {
	if len(rows) == 0 {
		return
	}
	t.exec(`INSERT INTO chains SELECT * FROM unnest($1::uuid[], $2::uuid[], $3::bigint[], $4::boolean[], $5::bytea[]) ON CONFLICT (id)
		DO UPDATE SET last = excluded.last, finished = excluded.finished, payload_gone = excluded.payload_gone, value = excluded.value`,
		column(rows, func(c *chainRow) uuid { return c.ID }), column(rows, func(c *chainRow) uuid { return c.Last }),
		column(rows, func(c *chainRow) *int64 {
			if c.changed = false; c.Prunable() {
				return new(c.Finished.UnixMicro())
			}
			return nil
		}),
		column(rows, func(c *chainRow) bool { return c.PayloadGone }), column(rows, func(c *chainRow) []byte { return encode(c.Encode) }))
}

func (t *txn) saveExchanges(changed []*exchangeRow) {
	var rows []*exchangeRow
	var gone []record.ID
	var values [][]byte
	for _, x := range changed {
		t.bytes -= int64(x.stored)
		if x.changed, x.stored = false, 0; x.exists {
			value := encode(x.Encode)
			rows, values, x.stored = append(rows, x), append(values, value), len(value)
			t.bytes += int64(x.stored)
		} else {
			gone = append(gone, x.ID)
		}
	}
	if gone != nil {
		t.exec(`DELETE FROM exchanges WHERE id = ANY($1)`, uuids(gone))
	}
	if rows != nil {
		t.exec(`INSERT INTO exchanges SELECT * FROM unnest($1::uuid[], $2::uuid[], $3::uuid[], $4::bigint[], $5::bigint[], $6::bytea[])
			ON CONFLICT (id) DO UPDATE SET tally = excluded.tally, dead = excluded.dead, value = excluded.value`,
			column(rows, func(x *exchangeRow) uuid { return x.ID }), column(rows, func(x *exchangeRow) uuid { return x.Chain }),
			column(rows, func(x *exchangeRow) uuid { return x.Correction }),
			column(rows, func(x *exchangeRow) int64 { return t.tallyOf(&x.Exchange.Exchange, nil).id }),
			column(rows, func(x *exchangeRow) *int64 { return x.dead }), values)
	}
}
