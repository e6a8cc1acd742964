package database

import (
	"database/sql"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pinflow/engine/record"
	"pinflow/nodes/breaker"
	"pinflow/nodes/files"
	"pinflow/nodes/nodetest"
	"pinflow/test/servers"
)

type settings map[string]any

// rig is a flow on one database: in → n → got, where n is the node under test.
type rig struct {
	*nodetest.Flow
	servers.Database
	t       *testing.T
	dialect *dialect
	dir     string
	pools   *Pools
}

func newRig(t *testing.T, d *dialect) *rig {
	r := &rig{t: t, dialect: d, dir: t.TempDir()}
	switch d {
	case postgres:
		r.Database = servers.Postgres(t)
	case mysql:
		r.Database = servers.MariaDB(t)
	default:
		db, err := sql.Open("sqlite", "file:"+filepath.Join(r.dir, "my shop%25.db")+"?_busy_timeout=60000")
		r.must(err)
		t.Cleanup(func() { db.Close() })
		r.Database = servers.Database{DB: db, URL: "sqlite://my shop%.db"}
	}
	r.pools = NewPools(files.NewFolder(files.Options{Dir: r.dir}), &breaker.Set{})
	r.Flow = nodetest.New(t, In(r.pools), Out(r.pools))
	return r
}

func onEach(t *testing.T, test func(r *rig)) {
	t.Parallel()
	for _, d := range []*dialect{postgres, mysql, sqlite} {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			test(newRig(t, d))
		})
	}
}

// pick gives the text for the rig's database.
func (r *rig) pick(forPostgres, forMySQL, forSQLite string) string {
	return map[*dialect]string{postgres: forPostgres, mysql: forMySQL, sqlite: forSQLite}[r.dialect]
}

func (r *rig) sql(statements string) {
	r.t.Helper()
	r.Run(r.t, statements)
}

func (r *rig) node(id, nodeType string, config settings) string {
	if config["Connection"] == nil {
		config["Connection"] = r.URL
	}
	encoded, _ := json.Marshal(config)
	return " " + id + ":" + nodeType + string(encoded)
}

func (r *rig) try(nodeType string, config settings) error {
	return r.Deploy(nodetest.Doc("in:source got:sink"+r.node("n", nodeType, config), "in>n n>got"))
}

func (r *rig) use(nodeType string, config settings) {
	r.t.Helper()
	r.must(r.try(nodeType, config))
}

// send gives the payloads that a call sends on.
func (r *rig) send(payload string) (payloads []string) {
	r.t.Helper()
	before := len(r.Got("got"))
	_, err := r.Call("in", payload)
	r.must(err)
	for _, got := range r.Got("got")[before:] {
		payloads = append(payloads, string(got.Payload))
	}
	return payloads
}

func (r *rig) fails(payload string, kind record.Kind, says string) record.Error {
	r.t.Helper()
	_, err := r.Call("in", payload)
	r.says(err, says)
	failure := record.AsError(err)
	if failure.Kind != kind {
		r.t.Fatalf("%v is of kind %s", err, failure.Kind)
	}
	return *failure
}

func (r *rig) says(err error, text string) {
	r.t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		r.t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func (r *rig) equal(got []string, want ...string) {
	r.t.Helper()
	if !slices.Equal(got, want) {
		r.t.Fatalf("got  %s\nwant %s", got, want)
	}
}

func (r *rig) holds(query string, want ...string) {
	r.t.Helper()
	r.equal(r.Column(r.t, query), want...)
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
