package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"pinflow/engine/jsonedit"
)

const (
	batchRows  = 1024
	batchBytes = 512 << 10
	// keptOfLongRow is how much of a row over the limit is kept to recognise it by.
	keptOfLongRow = 1 << 10
	// leastHeld is how far the end of a CSV or XML row is looked for, however low its limit.
	leastHeld = 1 << 20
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
	// Err says why the row cannot be used, and Data is then its text in the file. Reading goes on behind it.
	Err error
}

// Reader turns a stream into rows.
type Reader struct {
	open func() (batches, error)
	rows batches
	err  error
}

type batches interface{ read() ([]Row, error) }

// NewReader reads rows of at most limit bytes, from a place on. The source
// must stand at its start, and is moved by seeking if it is an io.Seeker.
func (f *Format) NewReader(source io.Reader, from Place, limit int) *Reader {
	return &Reader{open: func() (batches, error) {
		if f.binary {
			return f.newSplitter(source, from, limit), nil
		}
		input, err := openText(source, f.reads.charset)
		if err != nil {
			return nil, err
		}
		return f.open(f, input, from, limit)
	}}
}

// Read gives the next rows, or io.EOF. It waits for the source only while it has no whole row.
// Any other error means that the rest of the file is unread, so the file must be kept.
func (r *Reader) Read() (rows []Row, err error) {
	if r.rows == nil && r.err == nil {
		r.rows, r.err = r.open()
	}
	if r.err == nil {
		rows, r.err = r.rows.read()
	}
	return rows, r.err
}

// openPlain starts a format whose rows are the file's own bytes.
func openPlain(f *Format, input text, from Place, limit int) (batches, error) {
	source, err := input.from(from.Offset)
	rows := f.newSplitter(source, from, limit)
	rows.parse = func(data []byte) ([]byte, error) {
		if err := checkText(data, f.reads.charset); err != nil || !f.JSON {
			return data, err
		}
		err := checkJSON(data)
		if err != nil && f.Frame.Close == "" && bytes.ContainsAny(data[len(data)-1:], "[{,") {
			err = fmt.Errorf("%w; if the file is an array, or its values span lines, set Format to json", err)
		}
		return data, err
	}
	return rows, err
}

func checkJSON(data []byte) error {
	if jsonedit.Valid(data) {
		return nil
	}
	// Explain counts from the row's start, and the caller names the line in the file.
	if where, first := strings.CutPrefix(jsonedit.Explain(data).Error(), "line 1, "); first {
		return errors.New("not valid JSON: " + where)
	}
	return fmt.Errorf("not valid JSON: counted from this item's start, %w", jsonedit.Explain(data))
}

// refuseLong makes a row of length bytes, which starts with data, a bad one.
func (row *Row) refuseLong(data []byte, unit string, length int64, limit int) {
	row.Data = bytes.Clone(data[:min(len(data), keptOfLongRow)])
	row.Err = fmt.Errorf("the %s has %d bytes, and MaxBytes allows %d; only its start is kept here", unit, length, limit)
}

func atLine(line int64, err error) error { return fmt.Errorf("line %d: %w", line, err) }

// clip quotes the start of a file's text for a message.
func clip(text string) string { return fmt.Sprintf("%.60q", text) }
