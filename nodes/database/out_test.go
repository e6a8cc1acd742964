package database

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/nodes/nodetest"
	"pinflow/runtime/trial"
	"pinflow/test/servers"
)

func TestValuesKeepTheirFormBothWays(t *testing.T) {
	onEach(t, func(r *rig) {
		r.sql("CREATE TABLE t (id bigint, yes boolean, nothing1 int, note text, said text, day date, " + r.pick(
			"price numeric(12,2), huge numeric, part real, doc json, at timestamptz, wall timestamp, raw bytea)",
			"price decimal(12,2) zerofill, huge decimal(40,10), part float, doc json, at timestamp(3) NULL, wall datetime, raw blob)",
			"price text, huge text, part real, doc json, at timestamp, wall text, raw blob)"))
		const row = `{"id":9007199254740993,"yes":%s,"nothing1":null,"note":"'); DROP TABLE t; -- \\ ü😀","said":"2024-03-01T12:00:00+01:00","day":"2024-02-29",` +
			`"price":%s,"huge":%s,"part":0.1,"doc":%s,"at":%q,"wall":"2024-03-01T12:00:00","raw":{"$bytes":"AP8n"}}`
		const huge, doc = "123456789012345678901234567890.0123456789", `{"b":1.10,"a":[9007199254740993]}`
		r.use("sql-out", settings{"Table": "t"})
		r.send(fmt.Sprintf(row, "true", "1.10", huge, doc, "2024-03-01T12:00:00.25+01:00"))
		want := fmt.Sprintf(row, r.pick("true", "1", "1"), r.pick("1.10", "1.10", `"1.10"`), r.pick(huge, huge, `"`+huge+`"`),
			r.pick(doc, fmt.Sprintf("%q", doc), doc), "2024-03-01T11:00:00.25Z")

		r.use("sql-in", settings{"Query": "SELECT * FROM t"})
		r.equal(r.send("{}"), want)
		r.use("sql-out", settings{"Query": "SELECT * FROM t WHERE id = :id AND part < :most", "Parameters": settings{"id": "{{ payload.id }}", "most": 0.25}, "Into": "payload.found"})
		r.equal(r.send(`{"id":9007199254740993}`), `{"id":9007199254740993,"found":[`+want+`]}`)
		r.equal(r.send(`{"id":9007199254740992}`), `{"id":9007199254740992,"found":[]}`)
	})
}

func TestAKeyUpsertsAndAListIsWrittenWhole(t *testing.T) {
	onEach(t, func(r *rig) {
		table, odd := r.dialect.quote("my order"), r.dialect.quote("a\"b`c")
		r.sql("CREATE TABLE " + table + " (id int PRIMARY KEY, n int NOT NULL DEFAULT 0 CHECK (n < 100), " + odd + " text)")
		r.use("sql-out", settings{"Table": "my order", "Key": []string{"id"}})
		r.send(`[{"id":1,"n":1},{"id":2,"n":2,"a\"b` + "`" + `c":"x"},{"id":1,"n":3},{"id":2}]`)
		r.equal([]string{string(r.Got("got")[0].Meta)}, `{"rowCount":4}`)
		r.send("[]")
		failure := r.fails(`[{"id":3,"n":1},{"id":4,"n":100}]`, record.KindBadResult, r.pick("23514", "4025", "CHECK"))
		if !json.Valid([]byte(failure.Body)) {
			t.Error(failure.Body)
		}
		r.fails(`{"id":5,"n) VALUES (1, 1); --":1}`, record.KindBadResult, "n) VALUES")
		r.fails(`{"id":null,"n":1}`, record.KindError, "lacks a value for its Key")
		for _, unfit := range []string{"text", "7", "{}", "[[1]]", `{"":1}`} {
			r.fails(unfit, record.KindError, "set Columns")
		}
		r.use("sql-out", settings{"Table": "my order", "Key": []string{"id"}, "Columns": settings{"id": 2, "n": "{{ len(payload) }}"}})
		r.equal(r.send("[7,7,7,7]"), "[7,7,7,7]")
		r.holds("SELECT n FROM "+table+" ORDER BY id", "3", "4")
		r.holds("SELECT "+odd+" FROM "+table+" ORDER BY id", "NULL", "x")
	})
}

func TestOnlyPlaceholdersAreBound(t *testing.T) {
	onEach(t, func(r *rig) {
		own := r.pick(`$x$:no;'$x$::text || E'\':no'`, `concat(":no;'", '\':no') # :no'`, `':no;'''':no'`)
		r.use("sql-out", settings{
			"Query":      "-- :no's\nSELECT /* :no; ? */ :a AS a, 'it''s :no?' AS b, :a AS " + r.dialect.quote(":c") + ", " + own + "\n AS d; -- end",
			"Parameters": settings{"a": "{{ payload.a }}"}, "Into": "payload",
		})
		r.equal(r.send(`{"a":"' OR :a; --"}`), `[{"a":"' OR :a; --","b":"it's :no?",":c":"' OR :a; --","d":":no;'':no"}]`)
	})
}

func TestWrongSettingsSayWhatToDo(t *testing.T) {
	t.Parallel()
	r := newRig(t, sqlite)
	for says, config := range map[string]settings{
		"under Parameters set name":  {"Query": "SELECT '{{ payload.a }}'"},
		"not among Parameters":       {"Query": "SELECT :a"},
		"no quotes around it":        {"Query": "SELECT ':a'", "Parameters": settings{"a": 1}},
		"write :name":                {"Query": "SELECT ?"},
		"more than one statement":    {"Query": "SELECT 1; SELECT 2"},
		"may not start with BEGIN":   {"Query": "/**/ begin"},
		"either Table or Query":      {},
		"go with Query":              {"Table": "t", "Into": "payload"},
		"id is not among Columns":    {"Table": "t", "Key": []string{"id"}, "Columns": settings{"n": 1}},
		"cannot come from record":    {"Table": "t", "Connection": "sqlite://{{ payload.a }}"},
		"must start with postgres":   {"Table": "t", "Connection": "oracle://u@localhost/d"},
		"needs a user and a databas": {"Table": "t", "Connection": "mysql://u@localhost"},
		"except ?sslmode=":           {"Table": "t", "Connection": "postgres://u@localhost/d?passfile=x"},
		"and nothing else":           {"Table": "t", "Connection": "sqlite://a.db?_pragma=x"},
	} {
		r.says(r.try("sql-out", config), says)
	}
	r.says(r.try("sql-out", settings{"Table": "{{ payload.table }}"}), "Table")
	r.says(r.try("sql-in", settings{"Query": "SELECT * FROM t LIMIT 5", "Cursor": "id"}), "would hide new rows")
}

func TestOnlyThisMachineIsReachedWithoutVerifiedTLS(t *testing.T) {
	for written, want := range map[string]string{
		"postgres://u@db.example.com/d": verified, "mariadb://u@db.example.com/d": verified, "mysql://u@localhost/d": unencrypted,
		"postgres://u@[::1]/d": unencrypted, "postgresql://u@db.example.com/d?sslmode=require": unverified,
	} {
		text, _ := expression.ParseText(written)
		if got, err := sampleTarget(text); err != nil || got.sslmode != want {
			t.Errorf("%s: %s, %v", written, got.sslmode, err)
		}
	}
}

func TestSQLiteStaysInTheFilesFolder(t *testing.T) {
	t.Parallel()
	r, outside := newRig(t, sqlite), t.TempDir()
	r.must(os.Symlink(outside, filepath.Join(r.dir, "folder")))
	r.must(os.Symlink(filepath.Join(outside, "x.db"), filepath.Join(r.dir, "link.db")))
	for _, path := range []string{outside + "/x.db", "../" + filepath.Base(outside) + "/x.db", "folder/x.db", "link.db"} {
		r.use("sql-out", settings{"Connection": "sqlite://" + path, "Query": "CREATE TABLE t (n)"})
		r.fails("{}", record.KindError, "IOException")
	}
	for _, query := range []string{"ATTACH '%s/x.db' AS x", "ATTACH '%s' || '/x.db' AS x", "VACUUM INTO '%s/x.db'", "EXPLAIN PRAGMA temp_store_directory = '%s'"} {
		r.use("sql-out", settings{"Connection": "sqlite://new/made.db", "Query": fmt.Sprintf(query, outside)})
		r.fails("{}", record.KindBadResult, "no other file")
	}
	if left, _ := os.ReadDir(outside); len(left) > 0 {
		t.Fatal(left)
	}
	r.use("sql-in", settings{"Connection": "sqlite://missing.db", "Query": "SELECT 1"})
	r.fails("{}", record.KindError, "missing.db")
}

func TestAFailedLoginShowsNoPassword(t *testing.T) {
	onEach(t, func(r *rig) {
		r.sql("CREATE TABLE t (n int)")
		test := func(connection string) (string, error) {
			text, _ := expression.ParseText(connection)
			l := r.pools.link(Address{text}, Tuning{TimeoutSeconds: 60})
			defer l.Close()
			return l.TestConnection(t.Context(), expression.NewPool(nil).Get())
		}
		if reached, err := test(r.URL); err != nil || !strings.Contains(reached, r.pick("PostgreSQL 1", "MariaDB 1", "SQLite 3")) {
			r.t.Fatal(reached, err)
		}
		if r.dialect == sqlite {
			return
		}
		plain, _, _ := strings.Cut(r.URL, "?")
		_, err := test(plain + "?sslmode=verify-full")
		r.says(err, "sslmode=disable")
		r.use("sql-out", settings{"Connection": strings.Replace(r.URL, servers.Password, "not-the-password", 1), "Table": "t"})
		failure := r.fails(`{"n":1}`, record.KindError, r.pick("28P01", "1045", ""))
		draft, err := r.Runtime.Drafts.Stored(t.Context(), r.ID)
		r.must(err)
		if all := fmt.Sprintf("%v %s %s %s", failure, failure.Body, r.Logs(), draft.Value); strings.Contains(all, "not-the-password") {
			r.t.Fatal(all)
		}
	})
}

func TestASlowStatementTimesOut(t *testing.T) {
	onEach(t, func(r *rig) {
		r.sql("CREATE TABLE t (n int)")
		slow := r.pick("SELECT pg_sleep(600)", "SELECT sleep(600)", "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n")
		for _, nodeType := range []string{"sql-in", "sql-out"} {
			r.use(nodeType, settings{"Query": slow, "TimeoutSeconds": 0.2})
			r.fails("{}", record.KindError, record.TypeTimeout)
		}
	})
}

func TestAnOutageOpensTheBreakerButARefusalDoesNot(t *testing.T) {
	t.Parallel()
	r, server := newRig(t, sqlite), servers.OwnPostgres(t)
	r.Database = server.Database(t)
	r.sql("CREATE TABLE t (n int UNIQUE)")
	r.use("sql-out", settings{"Table": "t", "BreakerFailures": 2})
	r.send(`{"n":1}`)
	for range 3 {
		r.fails(`{"n":1}`, record.KindBadResult, "23505")
	}
	server.Stop(t)
	r.fails(`{"n":2}`, record.KindError, record.TypeSQL)
	r.fails(`{"n":2}`, record.KindError, record.TypeSQL)
	r.fails(`{"n":2}`, record.KindError, "circuit open for postgres://127.0.0.1:")
	server.Start(t)
	r.use("sql-out", settings{"Table": "t"})
	r.send(`{"n":2}`)
}

func TestNodesShareOneBoundedPool(t *testing.T) {
	t.Parallel()
	r := newRig(t, postgres)
	r.sql("CREATE TABLE t (pid int)")
	config := settings{"Query": "INSERT INTO t SELECT pg_backend_pid() FROM pg_sleep(0.02)"}
	r.must(r.Deploy(nodetest.Doc("in:source"+r.node("a", "sql-out", config)+r.node("b", "sql-out", config), "in>a in>b")))
	var callers sync.WaitGroup
	for range 3 * poolSize {
		callers.Go(func() { _, _ = r.Call("in", "{}") })
	}
	callers.Wait()
	r.holds(fmt.Sprintf("SELECT count(*) = %d AND count(DISTINCT pid) <= %d FROM t", 6*poolSize, poolSize), "true")
	if r.Close(); len(r.pools.open) > 0 {
		t.Fatal("a pool stays open")
	}
}

func TestATrialShowsTheStatementAndTouchesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, sqlite)
	doc := nodetest.Doc(r.node("n", "sql-out", settings{"Query": "SELECT :a", "Parameters": settings{"a": "{{ payload.a }}"}, "Into": "payload.rows"}), "")
	flow, _ := r.Runtime.Catalogue.Read("", []byte(doc))
	result, err := trial.Run(t.Context(), r.Runtime.Catalogue, trial.Trial{Flow: flow, Node: "n", Payload: []byte(`{"a":"x"}`)})
	r.must(err)
	r.equal([]string{result.Steps[1].Text, result.Steps[1].Record.Payload, result.Steps[2].Record.Payload}, "SELECT ?", "\"x\"\n", `{"a":"x","rows":[]}`)
	if made, _ := os.ReadDir(r.dir); len(made) > 0 {
		t.Fatal(made)
	}
}
