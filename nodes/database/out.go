package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/nodes/into"
)

var rowCountField = jsonedit.Path{jsonedit.Key("rowCount")}

type outConfig struct {
	Address
	Table      string          `example:"orders" help:"The table to add a row to. Set this or Query."`
	Columns    parameters      `help:"With Table: each column and its value. Leave it empty to write the payload's fields."`
	Key        []string        `help:"With Table: the columns of a unique key. A row that is there already is updated."`
	Query      expression.Text `example:"UPDATE orders SET state = :state WHERE id = :id" widget:"sql" help:"One SQL statement, with :name for each value."`
	Parameters parameters      `help:"With Query: the value of each :name."`
	Into       string          `example:"payload.matches" help:"With Query: where the list of its rows goes. Leave it empty to keep the payload as it is."`
	Tuning
}

func (c outConfig) table() *table { return &table{c.Table, c.Columns, c.Key} }

func (c outConfig) Check() []flows.Problem {
	var p problems
	_, err := (&query{text: c.Query, parameters: c.Parameters}).check(p.checkLink(c.Address, c.Tuning))
	p.note("Query", err)
	switch byTable := c.Table != ""; {
	case byTable != c.Query.IsZero():
		p.note("Table", errors.New("set either Table or Query"))
	case byTable && (!c.Parameters.IsZero() || c.Into != ""):
		p.note("Table", errors.New("takes Columns and Key; Parameters and Into go with Query"))
	case !byTable && (!c.Columns.IsZero() || len(c.Key) > 0):
		p.note("Query", errors.New("takes Parameters and Into; Columns and Key go with Table"))
	}
	if name, missing := c.table().missingKey(); missing {
		p.note("Key", fmt.Errorf("%s is not among Columns", name))
	}
	if c.Into != "" {
		_, err = into.Parse(c.Into)
		p.note("Into", err)
	}
	return p
}

// Out is the node type sql-out.
func Out(pools *Pools) *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "sql-out", Title: "SQL out", Group: "Destinations", Icon: "database-zap",
		Summary: "Writes a row to a database, or runs a statement for each record.",
		Help: "With `Table`, it adds the payload as a row, or each item of a list, all or none. " +
			"Set `Key` to update a row that is there already; then a record that comes twice does no harm.\n\n" +
			"With `Query`, it runs your statement. Write `:name` for each value and set it under `Parameters`, so that record text never becomes SQL. " +
			"To look something up, set `Into`.\n\n" +
			"A broken constraint is a BadResult, and a lost connection an Error. Put a Retry before it to try again.",
		Outputs: []flows.Pin{{Name: engine.OutputPin, Help: "Gets the record once the database has committed, with meta.rowCount."}},
		Traits:  flows.Traits{Delivers: true, Connects: true, Mockable: true, Testable: true},
	}, func(cfg outConfig, setup *engine.Setup) (engine.Node, error) {
		n := &outNode{link: pools.link(cfg.Address, cfg.Tuning), out: setup.Output(engine.OutputPin), mock: setup.Mock}
		if cfg.Table != "" {
			n.table = cfg.table()
			return n, nil
		}
		n.query, n.creates = &query{text: cfg.Query, parameters: cfg.Parameters}, true
		if cfg.Into == "" {
			return n, nil
		}
		place, err := into.Parse(cfg.Into)
		n.into = &place
		return n, err
	})
}

// outNode has either a table or a query.
type outNode struct {
	*link
	table *table
	query *query
	into  *into.Place
	out   *engine.Output
	mock  engine.Mock
}

// answer is how many rows were written or read, and those that were read.
type answer struct {
	count int64
	rows  []byte
}

func (n *outNode) Handle(h *engine.Hop, r record.Record) error {
	scope := h.Scope(r)
	t, err := n.target(scope)
	if err != nil && n.mock != nil && len(n.Connection.Reads().Secrets) > 0 {
		t, err = target{dialect: postgres}, nil // a dry run lacks the secret's value
	}
	if err != nil {
		return err
	}
	commands, err := n.commands(t.dialect, scope, r)
	if err != nil {
		return err
	}
	var a answer
	if n.mock != nil {
		a, err = n.pretend(commands)
	} else {
		err = n.call(h.Context(), h.Repeat(), t, func(ctx context.Context, db *sql.DB, _ func()) (err error) {
			a, err = n.run(ctx, db, t.dialect, commands)
			return err
		})
	}
	if err == nil && n.into != nil {
		err = n.into.Set(&r, a.rows)
	}
	if err == nil {
		r.Meta, err = jsonedit.Set(r.Meta, rowCountField, strconv.AppendInt(nil, a.count, 10))
	}
	if err != nil {
		return err
	}
	return n.out.Send(h, r)
}

func (n *outNode) commands(d *dialect, scope *expression.Scope, r record.Record) ([]command, error) {
	if n.table != nil {
		return n.table.commands(d, scope, r)
	}
	s, args, err := n.query.bind(d, scope)
	if err != nil {
		return nil, err
	}
	if n.into != nil {
		err = n.into.Fits(r)
	}
	return []command{{sql: s.sql, args: args}}, err
}

func (n *outNode) run(ctx context.Context, db *sql.DB, d *dialect, commands []command) (a answer, err error) {
	if n.into != nil {
		return fetch(ctx, db, d, commands[0])
	}
	if n.table == nil {
		done, err := db.ExecContext(ctx, commands[0].sql, commands[0].args...)
		if err == nil {
			a.count, err = done.RowsAffected()
		}
		return a, err
	}
	if d == mysql {
		if err := n.table.dropZones(ctx, db, commands); err != nil {
			return a, err
		}
	}
	return answer{count: int64(len(commands))}, executeAll(ctx, db, commands)
}

func executeAll(ctx context.Context, db *sql.DB, commands []command) error {
	if len(commands) == 1 {
		_, err := db.ExecContext(ctx, commands[0].sql, commands[0].args...)
		return err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	for _, c := range commands {
		if _, err := tx.ExecContext(ctx, c.sql, c.args...); err != nil {
			_ = tx.Rollback() // a connection on which that fails is closed
			return err
		}
	}
	return tx.Commit()
}

func fetch(ctx context.Context, db *sql.DB, d *dialect, c command) (a answer, err error) {
	rows, err := db.QueryContext(ctx, c.sql, c.args...)
	if err != nil {
		return a, err
	}
	defer rows.Close()
	found, err := d.result(rows)
	if err != nil {
		return a, err
	}
	for a.rows = []byte("["); rows.Next(); a.count++ {
		if a.count > 0 {
			a.rows = append(a.rows, ',')
		}
		if a.rows, err = found.appendRow(a.rows, len(found.names)); err != nil {
			return a, err
		}
		if len(a.rows) > maxResultBytes {
			return a, record.Unrecoverable("the query's rows have more than %d MiB; read them with SQL in, one record for each", maxResultBytes>>20)
		}
	}
	a.rows = append(a.rows, ']')
	return a, rows.Err()
}

// pretend takes a mocked answer's body for the list of rows, and a status of 400 or more for a refusal.
func (n *outNode) pretend(commands []command) (answer, error) {
	var call engine.MockCall
	for _, c := range commands {
		call.Summary = strings.Join(strings.Fields(c.sql), " ")
		values := make([]string, len(c.args))
		for i, arg := range c.args {
			values[i] = shown(arg)
		}
		call.Body = fmt.Appendln(call.Body, strings.Join(values, ", "))
	}
	given := n.mock(call)
	a := answer{count: int64(len(commands)), rows: jsonedit.Trim([]byte(given.Body))}
	switch {
	case given.Failure != "":
		return a, record.Failed(record.TypeSQL, "%s", given.Failure)
	case given.Status >= 400:
		_, failure := (&complaint{Code: strconv.Itoa(given.Status), Message: given.Body}).failure()
		return a, failure
	case n.into == nil:
		return a, nil
	case len(a.rows) == 0:
		return answer{rows: []byte("[]")}, nil
	case !jsonedit.Valid(a.rows) || a.rows[0] != '[':
		return a, record.Failed(record.TypeFormat, "the mocked answer must be a JSON list of rows")
	}
	a.count = 0
	for range jsonedit.Members(a.rows) {
		a.count++
	}
	return a, nil
}
