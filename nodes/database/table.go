package database

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"
	"time"

	"pinflow/engine/expression"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
)

// command is a statement with its values.
type command struct {
	sql  string
	args []any
	// columns has, for a row of a table, the quoted column of each value.
	columns []string
}

// table writes rows, so that the designer needs no SQL.
type table struct {
	name    string
	columns parameters
	key     []string
}

func (t *table) quoted(d *dialect) string {
	return strings.Join(each(strings.Split(t.name, "."), d.quote), ".")
}

func each(names []string, form func(string) string) []string {
	formed := make([]string, len(names))
	for i, name := range names {
		formed[i] = form(name)
	}
	return formed
}

// commands gives one for each row: that of Columns, or else the payload or each of its items.
func (t *table) commands(d *dialect, scope *expression.Scope, r record.Record) (commands []command, err error) {
	payload := jsonedit.Trim(r.Payload)
	rows := [][]byte{payload}
	switch {
	case !t.columns.IsZero():
		var row []byte
		for _, column := range t.columns {
			row = append(jsonedit.AppendString(append(row, ','), column.Key), ':')
			if row, err = column.Value.AppendJSON(row, scope); err != nil {
				return nil, err
			}
		}
		row[0] = '{'
		rows[0] = append(row, '}')
	case !r.JSON:
		return nil, record.Failed(record.TypeFormat, "the payload is not JSON, so it names no columns; set Columns")
	case payload[0] == '[':
		rows = nil
		for _, row := range jsonedit.Members(payload) {
			rows = append(rows, row)
		}
	}
	for _, row := range rows {
		c, err := t.insert(d, row)
		if err != nil {
			return nil, err
		}
		commands = append(commands, c)
	}
	return commands, nil
}

func (t *table) insert(d *dialect, row []byte) (c command, err error) {
	if row[0] != '{' {
		return c, record.Failed(record.TypeFormat, "a row must be an object, not %s; set Columns", jsonedit.Kind(row))
	}
	var placeholders, others []string
	keyed := 0
	for key, value := range jsonedit.Members(row) {
		name := string(key)
		if name == "" || strings.ContainsRune(name, 0) {
			return c, record.Failed(record.TypeFormat, "%.40q cannot name a column; set Columns", name)
		}
		arg, err := d.argument(value)
		if err != nil {
			return c, err
		}
		if n, is := arg.(float64); is && strconv.FormatFloat(n, 'f', -1, 64) != string(value) {
			arg = string(value) // a column for text keeps 1.10, and one for numbers reads it
		}
		c.columns, c.args = append(c.columns, d.quote(name)), append(c.args, arg)
		placeholders = append(placeholders, d.placeholder(len(c.args)))
		if !slices.Contains(t.key, name) {
			others = append(others, d.quote(name))
		} else if arg != nil {
			keyed++
		}
	}
	if c.columns == nil {
		return c, record.Failed(record.TypeFormat, "the row has no field; set Columns")
	}
	if keyed < len(t.key) {
		return c, record.Failed(record.TypeFormat, "the row lacks a value for its Key (%s)", strings.Join(t.key, ", "))
	}
	c.sql = "INSERT INTO " + t.quoted(d) + " (" + strings.Join(c.columns, ", ") + ") VALUES (" + strings.Join(placeholders, ", ") + ")" + t.upsert(d, others)
	return c, nil
}

func (t *table) upsert(d *dialect, others []string) string {
	if len(t.key) == 0 {
		return ""
	}
	key := each(t.key, d.quote)
	if others == nil {
		others = key[:1]
	}
	if d == mysql {
		return " ON DUPLICATE KEY UPDATE " + strings.Join(each(others, func(c string) string { return c + " = VALUES(" + c + ")" }), ", ")
	}
	return " ON CONFLICT (" + strings.Join(key, ", ") + ") DO UPDATE SET " + strings.Join(each(others, func(c string) string { return c + " = excluded." + c }), ", ")
}

// dropZones makes UTC of the times that go into MySQL's columns for times, which take no zone.
func (t *table) dropZones(ctx context.Context, db *sql.DB, commands []command) error {
	holdsTimes := map[string]bool{}
	for _, c := range commands {
		for i, arg := range c.args {
			text, _ := arg.(string)
			at, err := time.Parse(time.RFC3339Nano, text)
			if err != nil {
				continue
			}
			column := c.columns[i]
			if _, known := holdsTimes[column]; !known {
				k, err := t.kindOf(ctx, db, column)
				if err != nil {
					return err
				}
				holdsTimes[column] = k == localTime || k == instant
			}
			if holdsTimes[column] {
				c.args[i] = formatTime(at.UTC(), localTime)
			}
		}
	}
	return nil
}

func (t *table) kindOf(ctx context.Context, db *sql.DB, column string) (kind, error) {
	rows, err := db.QueryContext(ctx, "SELECT "+column+" FROM "+t.quoted(mysql)+" LIMIT 0")
	if err != nil {
		return plain, err
	}
	defer rows.Close()
	r, err := mysql.result(rows)
	if err != nil {
		return plain, err
	}
	return r.kinds[0], nil
}

// missingKey finds a column of Key that Columns, if they are set, leave out.
func (t *table) missingKey() (name string, missing bool) {
	for _, name := range t.key {
		if !t.columns.IsZero() && !slices.ContainsFunc(t.columns, func(c expression.Pair[expression.Value]) bool { return c.Key == name }) {
			return name, true
		}
	}
	return "", false
}
