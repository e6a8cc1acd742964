package database

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pinflow/engine/record"
	"pinflow/nodes/nodetest"
)

func sorted(texts []string) []string { return slices.Sorted(slices.Values(texts)) }

func TestACursorSkipsNoRowThatSharesItsValue(t *testing.T) {
	onEach(t, func(r *rig) {
		for name, c := range map[string]struct{ column, low, high string }{
			"big":     {"bigint", "9007199254740992", "9007199254740993"},
			"money":   {"decimal(12,2)", "1.10", "1.11"},
			"part":    {r.pick("real", "float", "real"), "0.7", "0.9"},
			"name":    {"varchar(9)", "'<a'", "'<b'"},
			"day":     {"date", "'2024-01-01'", "'2024-01-02'"},
			"wall":    {r.pick("timestamp", "datetime(6)", "datetime"), "'2024-01-01 10:00:00.000001'", "'2024-01-01 10:00:00.000002'"},
			"instant": {r.pick("timestamptz", "timestamp NULL", "timestamp"), "'2024-01-01 10:00:00'", "'2024-01-01 10:00:01'"},
		} {
			table := "t_" + name
			r.sql("CREATE TABLE " + table + " (n int, at " + c.column + ")")
			add := func(n int, at string) { r.sql(fmt.Sprintf("INSERT INTO %s VALUES (%d, %s)", table, n, at)) }
			reads := func(want string) {
				r.t.Helper()
				var got string
				for _, row := range sorted(r.send("{}")) {
					got += row[len(`{"n":`):][:1]
				}
				r.equal([]string{name, got}, name, want)
			}
			r.use("sql-in", settings{"Query": "SELECT * FROM " + table + " WHERE n > :least; -- all", "Parameters": settings{"least": 0}, "Cursor": "at"})
			add(1, c.low)
			add(9, "NULL")
			reads("1")
			reads("")
			add(1, c.low)
			add(2, c.low)
			reads("12")
			add(3, c.high)
			add(4, c.low)
			reads("34")
			reads("")
		}
	})
}

func TestARunThatIsCutShortGoesOnWhereItWas(t *testing.T) {
	onEach(t, func(r *rig) {
		r.sql("CREATE TABLE t (n int, at int)")
		r.use("sql-in", settings{"Query": "SELECT n, at FROM t", "Cursor": "at"})
		random, at, want := rand.New(rand.NewPCG(1, 2)), 0, []string{}
		var got []string
		ids := map[record.ID]bool{}
		r.Fail("got", func(row record.Record) error {
			if random.IntN(6) == 0 {
				return &record.Error{Kind: record.KindError, Outage: true}
			}
			got, ids[row.ID] = append(got, string(row.Payload)), true
			return nil
		})
		call := func() error {
			_, err := r.CallRecord("in", record.Record{Trace: record.Trace{Run: record.ID{1}}})
			return err
		}
		for round := range 12 {
			var rows []string
			for range 5 {
				n := random.IntN(3)
				at += random.IntN(8) / 7
				rows, want = append(rows, fmt.Sprintf("(%d, %d)", n, at)), append(want, fmt.Sprintf(`{"n":%d,"at":%d}`, n, at))
			}
			r.sql("INSERT INTO t VALUES " + strings.Join(rows, ","))
			if _ = call(); round%4 == 0 {
				r.Restart()
			}
		}
		for tries := 0; call() != nil && tries < 100; {
			tries++
		}
		r.equal(sorted(got), sorted(want)...)
		if len(ids) != len(want) {
			r.t.Fatalf("%d ids for %d rows", len(ids), len(want))
		}
	})
}

func TestThePlaceBelongsToWhatChoosesTheRows(t *testing.T) {
	t.Parallel()
	r := newRig(t, sqlite)
	r.sql("CREATE TABLE t (id int, shop int); INSERT INTO t VALUES (1, 1), (2, 2), (3, 2), (4, 1)")
	use := func(query string) {
		r.use("sql-in", settings{"Query": query, "Parameters": settings{"shop": "{{ payload.shop }}"}, "Cursor": "id", "Into": "payload.row"})
	}
	use("SELECT id FROM t WHERE shop = :shop")
	r.equal(r.send(`{"shop":1}`), `{"shop":1,"row":{"id":1}}`, `{"shop":1,"row":{"id":4}}`)
	r.equal(r.send(`{"shop":2}`), `{"shop":2,"row":{"id":2}}`, `{"shop":2,"row":{"id":3}}`)
	use("SELECT id, shop\nFROM t WHERE shop = :shop")
	r.equal(r.send(`{"shop":1}`), `{"shop":1,"row":{"id":4,"shop":1}}`)
	r.use("sql-in", settings{"Query": "SELECT id FROM t WHERE id < 2 AND :now > ''", "Parameters": settings{"now": "{{ now() }}"}, "Cursor": "id"})
	r.equal(append(r.send("{}"), r.send("{}")...), `{"id":1}`)
	use("SELECT id FROM t WHERE shop <> :shop")
	r.equal(r.send(`{"shop":1}`), `{"shop":1,"row":{"id":2}}`, `{"shop":1,"row":{"id":3}}`)
}

func TestUncalledItReadsAtTheStartAndTheFlowMayWriteToItsTable(t *testing.T) {
	onEach(t, func(r *rig) {
		r.sql("CREATE TABLE t (id int, done int); INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)")
		r.Fail("got", func(row record.Record) error {
			if string(row.Payload) == `{"id":2}` {
				return errors.New("no")
			}
			return nil
		})
		r.must(r.Deploy(nodetest.Doc("got:sink"+r.node("n", "sql-in", settings{"Query": "SELECT id FROM t", "Cursor": "id"})+
			r.node("mark", "sql-out", settings{"Query": "UPDATE t SET done = done + 1 WHERE id = :id", "Parameters": settings{"id": "{{ payload.id }}"}}), "n>got got>mark")))
		r.Settle()
		r.sql("INSERT INTO t VALUES (4, 0)")
		r.Restart()
		r.Settle()
		r.holds("SELECT done FROM t ORDER BY id", "1", "0", "1", "1")
		if letters := r.DeadLetters(); len(letters) != 1 {
			r.t.Fatal(letters)
		}
	})
}

func TestItOnlyReads(t *testing.T) {
	onEach(t, func(r *rig) {
		r.sql("CREATE TABLE t (id int); INSERT INTO t VALUES (1)")
		r.use("sql-in", settings{"Query": "DELETE FROM t RETURNING id"})
		r.fails("{}", record.KindError, r.pick("read-only", "READ ONLY", "readonly"))
		r.use("sql-in", settings{"Query": "SELECT id, id FROM t"})
		r.fails("{}", record.KindError, "rename one with AS")
		r.use("sql-in", settings{"Query": "SELECT id FROM t", "Cursor": "other"})
		r.fails("{}", record.KindBadResult, "other")
		r.holds("SELECT id FROM t", "1")
	})
}
