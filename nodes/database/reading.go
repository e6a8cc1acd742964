package database

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"pinflow/engine/expression"
	"pinflow/engine/record"
)

const (
	saveEvery = time.Second
	// maxTies is how many rows of one cursor value are told apart. Further ones are read again, never skipped.
	maxTies = 250_000
	// cursorAlias names the extra column that has the cursor's value as the database compares it.
	cursorAlias = "pinflow_cursor"
)

// fingerprint tells a row from the others with its cursor value.
type fingerprint [8]byte

// place is how far a node has got.
type place struct {
	// Value is the JSON of the last row's cursor value, and Seen the fingerprints of the rows with it that were fed.
	Value string `json:"value,omitempty"`
	Seen  []byte `json:"seen,omitempty"`
	// Run is that of a node with no trigger, until it has ended.
	Run record.ID `json:"run,omitzero"`
}

// reading is one run of the query.
type reading struct {
	*inNode
	trigger record.Record
	// origin is what the rows' ids follow from.
	origin, run record.ID
	ownsRun     bool
	found       func(rows int64)

	key     string
	place   place
	unsaved int64
}

func (r *reading) read(ctx context.Context, scope *expression.Scope) error {
	t, err := r.target(scope)
	if err != nil {
		return err
	}
	s, args, err := r.query.bind(t.dialect, scope)
	if err != nil {
		return err
	}
	done, err := r.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer done()
	c := command{sql: s.sql, args: args}
	if r.cursor != "" {
		if c, err = r.resume(t, s, args, scope); err != nil {
			return err
		}
	}
	if r.ownsRun {
		r.run = cmp.Or(r.place.Run, record.NewID(time.Now()))
		r.place.Run = r.run
	}
	rows, err := newSpool()
	if err != nil {
		return err
	}
	defer rows.Close()
	err = r.call(ctx, false, t, func(ctx context.Context, db *sql.DB, alive func()) error {
		return rows.fill(ctx, db, t.dialect, c, r.cursor != "", alive)
	})
	if err != nil {
		return err
	}
	if err = r.feed(ctx, rows); err != nil && r.cursor == "" {
		return err // the next call reads these rows again, and counts them then
	}
	if err = cmp.Or(err, r.save()); err != nil || !r.ownsRun {
		return err
	}
	if err := r.inlet.EndRun(ctx, r.run); err != nil {
		return err
	}
	r.place.Run = record.ID{}
	return r.remember()
}

// resume recalls the place, and gives the query for the rows from there on.
func (r *reading) resume(t target, s *statement, args []any, scope *expression.Scope) (c command, err error) {
	if err := s.takesCursor(); err != nil {
		return c, inField("Query", err)
	}
	if r.key, err = r.placeKey(t, s, scope); err != nil {
		return c, err
	}
	r.origin = record.IDOf([]byte(r.name + r.key))
	stored, err := r.inlet.Recall(r.key)
	if stored != nil {
		err = json.Unmarshal(stored, &r.place)
	}
	if err != nil {
		return c, err
	}
	d := t.dialect
	column, condition := "q."+d.quote(r.cursor), " IS NOT NULL"
	if r.place.Value != "" {
		var from any
		from, err = d.argument([]byte(r.place.Value))
		args = append(args, from)
		condition = " >= " + d.placeholder(len(args))
	}
	value := column
	if d == sqlite {
		value = "+" + column // or the driver would parse a time, whose text is what SQLite compares
	}
	c.sql = "SELECT q.*, " + value + " AS " + cursorAlias + " FROM (\n" + s.sql + "\n) q WHERE " + column + condition + " ORDER BY " + column
	c.args = args
	return c, err
}

func (r *reading) feed(ctx context.Context, rows *spool) error {
	fed, twins := map[fingerprint]int{}, map[fingerprint]uint64{}
	for seen := r.place.Seen; len(seen) > 0; seen = seen[len(fingerprint{}):] {
		fed[fingerprint(seen)]++
	}
	saved, tie := time.Now(), ""
	return rows.each(func(value string, row []byte) error {
		sum := record.IDOf(row)
		mark := fingerprint(sum[8:])
		if value != tie {
			tie, twins = value, map[fingerprint]uint64{}
		}
		// Rows that are alike in every column differ by their number.
		twin := twins[mark]
		if len(twins) < maxTies {
			twins[mark]++
		}
		if fed[mark] > 0 {
			fed[mark]--
			return nil
		}
		if err := r.send(ctx, record.IDOf(append(r.origin[:], sum[:]...)).Derive(twin), row); err != nil {
			return err
		}
		r.passed(value, mark)
		if r.cursor == "" || time.Since(saved) < saveEvery {
			return nil
		}
		defer func() { saved = time.Now() }()
		return r.save()
	})
}

func (r *reading) send(ctx context.Context, id record.ID, row []byte) error {
	next := r.trigger
	next.ID, next.Error, next.Trace = id, nil, record.Trace{Run: r.run, Queued: r.trigger.Trace.Queued}
	if len(row) > maxResultBytes {
		next.Payload, next.JSON = []byte(record.Cut(string(row), 4096)), false
		return r.inlet.Reject(ctx, next, record.Failed(record.TypeFormat, "the row has more than %d MiB; only its start is kept", maxResultBytes>>20))
	}
	if err := r.into.Set(&next, row); err != nil {
		return err
	}
	return r.inlet.Feed(ctx, next)
}

func (r *reading) passed(value string, mark fingerprint) {
	if r.unsaved++; r.cursor == "" {
		return
	}
	if value != r.place.Value {
		r.place.Value, r.place.Seen = value, r.place.Seen[:0]
	}
	if ties := len(r.place.Seen) / len(mark); ties < maxTies {
		if r.place.Seen = append(r.place.Seen, mark[:]...); ties+1 == maxTies {
			r.log.Warn().Msgf("%d rows share one value of %s; any further ones are read again by each run until a greater value comes", maxTies, r.cursor)
		}
	}
}

// save stores the place, once the rows before it are safe.
func (r *reading) save() error {
	if r.unsaved == 0 {
		return nil
	}
	r.found(r.unsaved)
	r.unsaved = 0
	return r.remember()
}

func (r *reading) remember() error {
	if r.cursor == "" {
		return nil
	}
	encoded, _ := json.Marshal(r.place) // it is only text
	return r.inlet.Remember(r.key, encoded)
}
