package files

import (
	"context"
	"fmt"
	"io"
	"time"

	"pinflow/engine/record"
	"pinflow/nodes/formats"
)

// batchesAhead keeps the hops busy while the reader is not scheduled, and bounds what is read ahead.
const batchesAhead = 2

// rows are cut and checked on a goroutine of their own, while hops run on the caller's.
type rows struct {
	name   string
	format *formats.Format
	// id is what the rows' ids follow from.
	id record.ID

	batches chan []formats.Row
	// err is why batches was closed.
	err error
	// left are the rows that were taken from batches and have not run yet.
	left []formats.Row
}

func (r *rows) label() string {
	if r.name == standardStream {
		return "standard input"
	}
	return r.name
}

// readAhead reads until the source ends or stop is closed.
func (r *rows) readAhead(reader *formats.Reader, stop <-chan struct{}) {
	r.batches = make(chan []formats.Row, batchesAhead)
	go func() {
		defer close(r.batches)
		for {
			var batch []formats.Row
			if batch, r.err = reader.Read(); r.err != nil {
				return
			}
			select {
			case r.batches <- batch:
			case <-stop:
				return
			}
		}
	}()
}

// standardInput outlives revisions: a read cannot be called off, and what it brings belongs to the next one.
type standardInput struct {
	source io.Reader
	// turn is held by the node that reads.
	turn chan struct{}
	rows *rows
}

func newStandardInput(source io.Reader) *standardInput {
	// A terminal or a pipe is an *os.File too, whose Seek fails.
	return &standardInput{source: struct{ io.Reader }{source}, turn: make(chan struct{}, 1)}
}

func (s *standardInput) use(ctx context.Context, format *formats.Format, limit int, feed func(*rows) error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.rows == nil {
		s.rows = &rows{name: standardStream, format: format, id: record.NewID(time.Now())}
		s.rows.readAhead(format.NewReader(s.source, formats.Place{}, limit), nil)
	}
	if s.rows.format.Key != format.Key {
		return fmt.Errorf("standard input is already being read as %s: restart Pinflow to change its Format", s.rows.format.Name)
	}
	return feed(s.rows)
}
