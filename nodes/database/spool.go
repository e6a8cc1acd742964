package database

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io"
	"os"

	"pinflow/engine/record"
)

const maxSpoolBytes = 16 << 30

// spool keeps a query's rows in a temporary file. So the database holds no lock, snapshot or connection
// while the flow works on them, however long that takes and whatever it writes to the same table.
// Each row is a line: its JSON, a tab, and its cursor value.
type spool struct{ *os.File }

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "pinflow-rows")
	if err != nil {
		return nil, spoolFailure(err)
	}
	// With no name, it goes with the process too.
	return &spool{file}, spoolFailure(os.Remove(file.Name()))
}

func spoolFailure(err error) error {
	if err == nil {
		return nil
	}
	return record.Failed(record.TypeIO, "cannot keep the rows in the temporary folder: %v", err)
}

// fill runs a query that can change nothing. With a cursor, the last column is its value.
func (s *spool) fill(ctx context.Context, db *sql.DB, d *dialect, c command, cursor bool, alive func()) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it has nothing to commit
	// Prepared, MySQL gives a value the same digits whether or not there are arguments.
	prepared, err := tx.PrepareContext(ctx, c.sql)
	if err != nil {
		return err
	}
	defer prepared.Close()
	rows, err := prepared.QueryContext(ctx, c.args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	found, err := d.result(rows)
	if err != nil {
		return err
	}
	return s.write(found, cursor, alive)
}

func (s *spool) write(rows *result, cursor bool, alive func()) (err error) {
	columns, valueKind := len(rows.names), plain
	if cursor {
		columns--
		if valueKind = rows.kinds[columns]; valueKind == instant {
			valueKind = localTime // MySQL takes no zone
		}
	}
	var line []byte
	out, size := bufio.NewWriterSize(s, 64<<10), int64(0)
	for rows.Next() {
		alive()
		if line, err = rows.appendRow(line[:0], columns); err != nil {
			return err
		}
		if line = append(line, '\t'); cursor {
			value := rows.values[columns]
			if n, is := value.(float32); is {
				value = float64(n) // as the server compares it
			}
			line = rows.dialect.appendValue(line, value, valueKind)
		}
		if size += int64(len(line)); size > maxSpoolBytes {
			return record.Unrecoverable("the query's rows have more than %d GiB; narrow it with WHERE", maxSpoolBytes>>30)
		}
		if _, err := out.Write(append(line, '\n')); err != nil {
			return spoolFailure(err)
		}
	}
	return cmp.Or(rows.Err(), spoolFailure(out.Flush()))
}

// each hands out the rows, which the taker may keep.
func (s *spool) each(take func(value string, row []byte) error) error {
	in := bufio.NewReaderSize(io.NewSectionReader(s, 0, 2*maxSpoolBytes), 64<<10)
	for {
		line, err := in.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return spoolFailure(err)
		}
		row, value, _ := bytes.Cut(line[:len(line)-1], []byte("\t"))
		if err := take(string(value), row[:len(row):len(row)]); err != nil {
			return err
		}
	}
}
