package formats

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"
)

// continueTable takes the columns, delimiter and line ending from a file's start.
func (f *Format) continueTable(file io.Reader) (*Format, error) {
	start, err := io.ReadAll(io.LimitReader(file, 64<<10))
	if err != nil {
		return nil, err
	}
	t := *f.table
	if err := t.checkCharset(start); err != nil {
		return nil, err
	}
	if end, next := lineEnd(start, 0, true); end >= 0 {
		t.ending = string(start[end:next])
	}
	h, err := t.readHead(io.MultiReader(bytes.NewReader(start), file))
	if errors.Is(err, io.EOF) {
		return f, nil
	}
	if err != nil {
		return nil, err
	}
	if len(h.names) > 1 {
		t.delimiter = h.delimiters[0]
	}
	return f.withColumns(t, h.names)
}

func (t *table) readHead(file io.Reader) (*head, error) {
	input, err := openText(file, t.charset)
	if err != nil {
		return nil, err
	}
	format := *csvFormat
	format.reads = readRules{ReadOptions: ReadOptions{Header: headerYes}, charset: t.charset}
	if t.named {
		format.reads.delimiter = t.delimiter
	}
	return newHeadReader(&format, input).read()
}

// checkCharset keeps one file from getting rows in two encodings.
func (t *table) checkCharset(start []byte) error {
	if bytes.HasPrefix(start, []byte("\xFF\xFE")) || bytes.HasPrefix(start, []byte("\xFE\xFF")) {
		return errors.New("it is UTF-16 text, so rows cannot be appended: save it as UTF-8")
	}
	if end := bytes.LastIndexAny(start, "\r\n"); end >= 0 {
		start = start[:end]
	} else if len(start) > maxColumns {
		return nil // it may end within a character
	}
	isUTF8 := utf8.Valid(start)
	switch {
	case t.charset == nil && !isUTF8:
		return errNotUTF8
	case t.charset != nil && isUTF8 && utf8.RuneCount(start) < len(start):
		return fmt.Errorf("it is UTF-8 text, and the rows would be %s: leave Encoding empty", t.charsetName())
	}
	return nil
}

// Adopt lays out rows that were encoded for another header as this format's file needs them.
func (f *Format) Adopt(rows []byte, from *Format) (adopted []byte, err error) {
	t, old := f.table, from.table
	if t == old || t.delimiter == old.delimiter && t.ending == old.ending && slices.Equal(t.columns, old.columns) {
		return rows, nil
	}
	source := io.Reader(bytes.NewReader(rows))
	if old.charset != nil {
		source = old.charset.NewDecoder().Reader(source)
	}
	reader := csv.NewReader(source)
	reader.Comma = rune(old.delimiter)
	all, err := reader.ReadAll()
	if err != nil {
		return nil, err
	}
	for _, row := range all {
		cells := make([]string, len(t.columns))
		for i, cell := range row {
			at, err := t.column([]byte(old.columns[i]))
			if err == nil {
				cells[at] = cell
			} else if cell != "" {
				return nil, err
			}
		}
		if adopted, err = t.appendRow(adopted, cells); err != nil {
			return nil, err
		}
	}
	return adopted, nil
}
