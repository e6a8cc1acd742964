package formats

import (
	"bytes"
	"errors"
	"io"
)

const (
	smallestChunk = 4 << 10
	largestChunk  = 256 << 10
)

// splitter cuts a stream into rows. It holds one chunk, or one row if that is longer.
type splitter struct {
	format *Format
	source io.Reader
	limit  int
	// hold is how much of one piece is kept in memory.
	hold   int
	cutter cutter
	// parse, if set, makes a row's text its data. It gives nil for a row to pass over.
	parse func(text []byte) ([]byte, error)
	ended bool
	// failed is the source's error, which waits until the rows before it are out.
	failed error

	// unread is the current piece and what follows; its spare capacity takes the next read.
	unread  []byte
	scanned int
	chunk   int
	// at is where the current piece starts.
	at Place
	// long stands for the part of an overlong piece that was let go.
	long *longPiece
	// batch is the size of the last batch, as a guess at the next.
	batch int
}

type longPiece struct {
	head         []byte
	bytes, lines int64
}

// newSplitter takes a source that stands at the place.
func (f *Format) newSplitter(source io.Reader, from Place, limit int) *splitter {
	return &splitter{format: f, source: source, limit: limit, hold: limit, cutter: f.cutter(from), at: from, chunk: smallestChunk}
}

func (r *splitter) read() ([]Row, error) {
	rows := make([]Row, 0, r.batch+1)
	for {
		if rows = r.cutRows(rows); len(rows) > 0 {
			r.batch = len(rows)
			return rows, nil
		}
		if r.failed != nil {
			return r.finish(rows)
		}
		r.fill()
	}
}

func (r *splitter) cutRows(rows []Row) []Row {
	last := errors.Is(r.failed, io.EOF)
	for size := 0; len(rows) < batchRows && size < batchBytes; {
		end, next := r.cutter.cut(r.unread, r.scanned, last)
		if end < 0 {
			r.scanned = len(r.unread)
			break
		}
		row, length := r.row(r.unread[:end])
		seen := r.at.Seen
		r.advance(next)
		if length > 0 && length != seen {
			row.Next = r.at
			rows, size = append(rows, row), size+len(row.Data)
		}
	}
	return rows
}

// finish gives the row that the end of the input cut off, if there is one, and from then on the source's error.
func (r *splitter) finish(rows []Row) ([]Row, error) {
	if !errors.Is(r.failed, io.EOF) || r.ended {
		return nil, r.failed
	}
	row, length := r.row(r.unread)
	row.Next = r.at
	row.Next.Seen = length
	unclosed, whole := r.cutter.inList(), r.format.binary
	if unclosed {
		row.Err = errors.New("the input ends before its array is closed with ]")
		row.Next.Seen = 0 // the item was not used, so it counts once it is complete
	}
	r.ended = true
	if unclosed || whole && length == 0 || length > 0 && length != r.at.Seen {
		return append(rows, row), nil
	}
	return nil, io.EOF
}

// row makes the current piece a row, and gives its full length, or 0 if it is none.
func (r *splitter) row(piece []byte) (Row, int64) {
	row := Row{Offset: r.at.Offset, Line: r.at.Lines + 1}
	var length int64
	if r.long != nil {
		piece, length = r.long.head, r.long.bytes+int64(len(piece))
	}
	data, skipped := r.format.trim(piece)
	if skipped > 0 {
		row.Offset += int64(skipped)
		row.Line += countLines(piece[:skipped])
	}
	length = max(length, int64(len(data)))
	if length > int64(r.limit) {
		row.refuseLong(data, r.format.unit, length, r.limit)
		return row, length
	}
	if r.parse != nil && length > 0 {
		var parsed []byte
		switch parsed, row.Err = r.parse(data); {
		case row.Err != nil:
		case parsed == nil:
			return row, 0
		default:
			data = parsed
		}
	}
	row.Data = data[:len(data):len(data)]
	return row, length
}

func (r *splitter) advance(n int) {
	r.at = Place{Offset: r.at.Offset + int64(n), Lines: r.at.Lines + countLines(r.unread[:n]), InList: r.cutter.inList()}
	if r.long != nil {
		r.at.Offset += r.long.bytes
		r.at.Lines += r.long.lines
		r.long = nil
	}
	r.unread, r.scanned = r.unread[n:], 0
}

// fill reads once. A full chunk is left to the rows that point into it.
func (r *splitter) fill() {
	if len(r.unread) == cap(r.unread) {
		if r.long != nil || len(r.unread) > r.hold+smallestChunk {
			r.letGo()
		}
		size := min(max(r.chunk, 2*len(r.unread)), r.hold+largestChunk)
		r.unread = append(make([]byte, 0, size), r.unread...)
		r.chunk = min(4*r.chunk, largestChunk)
	}
	n, err := r.source.Read(r.unread[len(r.unread):cap(r.unread)])
	r.unread, r.failed = r.unread[:len(r.unread)+n], err
}

func (r *splitter) letGo() {
	if r.long == nil {
		r.long = &longPiece{head: bytes.Clone(r.unread[:keptOfLongRow])}
	}
	// A last CR stays, since it may be half a line break.
	gone := bytes.TrimSuffix(r.unread, []byte{'\r'})
	r.long.bytes += int64(len(gone))
	r.long.lines += countLines(gone)
	r.unread = r.unread[len(gone):]
	r.scanned = len(r.unread)
}
