package formats

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pinflow/engine/jsonedit"
)

const (
	smallestChunk = 4 << 10
	largestChunk  = 256 << 10
	batchRows     = 1024
	// keptOfLongRow is how much of a row over the limit is kept to recognise it by.
	keptOfLongRow = 1 << 10
)

// Place is where reading goes on. The zero Place is the start.
type Place struct {
	// Offset counts bytes of the decoded text, and Lines its line breaks.
	Offset int64 `json:"offset,omitempty"`
	Lines  int64 `json:"lines,omitempty"`
	InList bool  `json:"inList,omitempty"`
	// Seen is the length of the row at Offset if the input ended in it. That
	// row is read again only if more of it has arrived.
	Seen int64 `json:"seen,omitempty"`
}

// Row is one record's bytes, which are never reused.
type Row struct {
	Data []byte
	// Offset and Line, from 1, are where the row starts.
	Offset, Line int64
	// Next is where to go on once the row is done with.
	Next Place
	// Err says why the row cannot be used; reading goes on behind it.
	Err error
}

// Reader cuts a stream into rows. It holds one chunk, or one row if that is longer.
type Reader struct {
	format *Format
	source io.Reader
	limit  int
	cutter cutter
	opened bool
	ended  bool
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

// NewReader reads rows of at most limit bytes, from a place on. The source
// must stand at its start, and is moved by seeking if it is an io.Seeker.
func (f *Format) NewReader(source io.Reader, from Place, limit int) *Reader {
	return &Reader{format: f, source: source, limit: limit, cutter: f.cutter(from), at: from, chunk: smallestChunk}
}

// Read gives the next rows, or io.EOF. It waits for the source only while it has no whole row.
func (r *Reader) Read() ([]Row, error) {
	if !r.opened {
		r.opened = true
		r.failed = r.open()
	}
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

// open decodes the source and moves to the place.
func (r *Reader) open() error {
	if r.format.binary {
		return nil
	}
	buffered := bufio.NewReader(r.source)
	first, err := buffered.Peek(1)
	if err != nil {
		return err
	}
	seeker, seeks := r.source.(io.Seeker)
	// No byte order mark starts lower. Other text bypasses the decoder, which copies, cannot seek and waits for three bytes.
	switch {
	case first[0] >= 0xEF:
		r.source = transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	case seeks:
		_, err = seeker.Seek(r.at.Offset, io.SeekStart)
		return err
	default:
		r.source = buffered
	}
	_, err = io.CopyN(io.Discard, r.source, r.at.Offset)
	return err
}

func (r *Reader) cutRows(rows []Row) []Row {
	for len(rows) < batchRows {
		end, next := r.cutter.cut(r.unread[r.scanned:])
		if end < 0 {
			r.scanned = len(r.unread)
			break
		}
		row, length := r.row(r.unread[:r.scanned+end])
		seen := r.at.Seen
		r.advance(r.scanned + next)
		if length > 0 && length != seen {
			row.Next = r.at
			rows = append(rows, row)
		}
	}
	return rows
}

// finish gives the row that the end of the input cut off, if there is one, and from then on the source's error.
func (r *Reader) finish(rows []Row) ([]Row, error) {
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

// row makes the current piece a row, and gives its full length.
func (r *Reader) row(piece []byte) (Row, int64) {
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
		data = bytes.Clone(data[:min(len(data), keptOfLongRow)])
		row.Err = fmt.Errorf("the %s has %d bytes, and MaxBytes allows %d; only its start is kept here", r.format.unit, length, r.limit)
	} else if r.format.JSON && length > 0 {
		if row.Err = checkJSON(data); row.Err != nil && r.format == JSONLines {
			row.Err = withAdvice(row.Err, data)
		}
	}
	row.Data = data[:len(data):len(data)]
	return row, length
}

func checkJSON(data []byte) error {
	if !utf8.Valid(data) {
		return errors.New("the text is not UTF-8: save the file as UTF-8")
	}
	if jsonedit.Valid(data) {
		return nil
	}
	// Explain counts from the row's start, and the caller names the line in the file.
	if where, first := strings.CutPrefix(jsonedit.Explain(data).Error(), "line 1, "); first {
		return errors.New("not valid JSON: " + where)
	}
	return fmt.Errorf("not valid JSON: counted from this item's start, %w", jsonedit.Explain(data))
}

// withAdvice names the likely cause of a broken line when that lies in the whole file.
func withAdvice(err error, line []byte) error {
	switch {
	case bytes.IndexByte(line, '\r') >= 0:
		return fmt.Errorf("%w; if lines end with a carriage return alone, save the file with LF or CRLF", err)
	case bytes.ContainsAny(line[len(line)-1:], "[{,"):
		return fmt.Errorf("%w; if the file is an array, or its values span lines, set Format to json", err)
	}
	return err
}

func (r *Reader) advance(n int) {
	r.at = Place{Offset: r.at.Offset + int64(n), Lines: r.at.Lines + countLines(r.unread[:n]), InList: r.cutter.inList()}
	if r.long != nil {
		r.at.Offset += r.long.bytes
		r.at.Lines += r.long.lines
		r.long = nil
	}
	r.unread, r.scanned = r.unread[n:], 0
}

// fill reads once. A full chunk is left to the rows that point into it.
func (r *Reader) fill() {
	if len(r.unread) == cap(r.unread) {
		if r.long != nil || len(r.unread) > r.limit+smallestChunk {
			r.letGo()
		}
		size := min(max(r.chunk, 2*len(r.unread)), r.limit+largestChunk)
		r.unread = append(make([]byte, 0, size), r.unread...)
		r.chunk = min(4*r.chunk, largestChunk)
	}
	n, err := r.source.Read(r.unread[len(r.unread):cap(r.unread)])
	r.unread, r.failed = r.unread[:len(r.unread)+n], err
}

func (r *Reader) letGo() {
	if r.long == nil {
		r.long = &longPiece{head: bytes.Clone(r.unread[:keptOfLongRow])}
	}
	r.long.bytes += int64(len(r.unread))
	r.long.lines += countLines(r.unread)
	r.unread, r.scanned = nil, 0
}

func countLines(data []byte) int64 { return int64(bytes.Count(data, []byte{'\n'})) }
