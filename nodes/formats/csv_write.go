package formats

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding"

	"pinflow/engine/jsonedit"
)

// ErrNoColumn is the cause when a record has a field that its CSV file has no column for.
var ErrNoColumn = errors.New("has no column")

// table is how one CSV file is written.
type table struct {
	// delimiter is named by the settings, or else a default that an existing file overrules.
	delimiter byte
	named     bool
	comma     bool
	marked    bool
	charset   encoding.Encoding
	ending    string
	// columns is nil until the settings, the file or the first record name them.
	columns []string
	index   map[string]int
}

func (w Writing) csv(file string) (_ *Format, err error) {
	t := table{named: w.Delimiter != "", comma: w.Decimal == "Comma", marked: strings.EqualFold(w.Encoding, "UTF-8-BOM"), ending: "\n"}
	if w.LineEnding == "CRLF" {
		t.ending = "\r\n"
	}
	usual := ","
	if strings.EqualFold(path.Ext(file), ".tsv") {
		usual = "\t"
	}
	if t.delimiter, err = delimiterOf(cmp.Or(w.Delimiter, usual)); err != nil {
		return nil, err
	}
	if !t.marked {
		if t.charset, err = charset(w.Encoding); err != nil {
			return nil, err
		}
	}
	if strings.HasPrefix(t.charsetName(), "utf-16") {
		return nil, wrong("Encoding", "UTF-16 is read and not written: for Excel, use UTF-8-BOM")
	}
	format, err := csvFormat.withColumns(t, w.Columns)
	if err != nil {
		return nil, wrong("Columns", "%v", err)
	}
	format.Key = fmt.Sprintf("csv %q %s %q %s %q", w.Delimiter, w.Decimal, w.Encoding, w.LineEnding, w.Columns)
	return format, nil
}

func (t *table) charsetName() string {
	if t.charset == nil {
		return "utf-8"
	}
	return nameOf(t.charset)
}

// withColumns gives the format of a file with this header. The header is its Frame's Open.
func (f *Format) withColumns(t table, names []string) (*Format, error) {
	format := *f
	format.table, format.encode = &t, t.encode
	if len(names) == 0 {
		return &format, nil
	}
	if len(names) > maxColumns {
		return nil, fmt.Errorf("%d columns are more than the %d that a file may have", len(names), maxColumns)
	}
	t.columns, t.index = names, make(map[string]int, len(names))
	cells := make([]string, len(names))
	for i, name := range names {
		if _, repeated := t.index[strings.TrimSpace(name)]; repeated && name != "" {
			return nil, fmt.Errorf("two columns are called %s", clip(name))
		}
		t.index[strings.TrimSpace(name)], cells[i] = i, asText(name)
	}
	header, err := t.appendRow(nil, cells)
	if format.Frame.Open = string(header); t.marked {
		format.Frame.Open = byteOrderMark + format.Frame.Open
	}
	return &format, err
}

// fieldNames lists the fields of an object, or of all objects in a list, as they first occur.
func fieldNames(payload []byte) (names []string) {
	known := map[string]bool{}
	_ = eachItem(payload, false, func(item []byte) error { // Encode reports it
		if item[0] == '{' {
			for key := range jsonedit.Members(item) {
				if name := string(key); !known[name] {
					names, known[name] = append(names, name), true
				}
			}
		}
		return nil
	})
	return names
}

func (t *table) encode(payload []byte, isJSON bool) (rows []byte, err error) {
	if t.columns == nil {
		// Only a record that Begin could take no columns from comes here.
		if _, err := csvFormat.withColumns(*t, fieldNames(payload)); err != nil {
			return nil, err
		}
	}
	cells, taken := make([]string, len(t.columns)), make([]bool, len(t.columns))
	err = eachItem(payload, isJSON, func(item []byte) (err error) {
		if len(rows) > maxResult {
			return errTooLarge
		}
		clear(cells)
		clear(taken)
		if err = t.fill(cells, taken, item); err == nil {
			rows, err = t.appendRow(rows, cells)
		}
		return err
	})
	return rows, err
}

func (t *table) fill(cells []string, taken []bool, item []byte) error {
	if item[0] != '{' {
		return fmt.Errorf("a CSV row is made of an object, and this is %s: give it fields with a Set node", jsonedit.Kind(item))
	}
	if t.columns == nil {
		return errors.New("the record has no fields to make columns of")
	}
	for name, value := range jsonedit.Members(item) {
		at, err := t.column(name)
		if err != nil {
			return err
		}
		if taken[at] {
			return fmt.Errorf("the record has the field %s twice", clip(string(name)))
		}
		cells[at], taken[at] = t.cell(value), true
	}
	return nil
}

func (t *table) column(field []byte) (int, error) {
	at, found := t.index[string(bytes.TrimSpace(field))]
	if !found {
		at, found = t.index[strings.TrimSpace(asText(string(field)))]
	}
	if !found {
		return 0, fmt.Errorf("the field %s %w among %.300q: remove the field with a Set node, or add the column to Columns and to the file's header",
			clip(string(field)), ErrNoColumn, strings.Join(t.columns, ", "))
	}
	return at, nil
}

func (t *table) cell(value []byte) string {
	switch value[0] {
	case '"':
		return asText(string(jsonedit.Unquote(value)))
	case 'n':
		return ""
	case '{', '[', 't', 'f':
		line, _ := encodeJSONLine(value, true) // it is valid
		return string(line)
	}
	if t.comma {
		return strings.Replace(string(value), ".", ",", 1)
	}
	return string(value)
}

var signedNumber = regexp.MustCompile(`^[-+](\d+([., ']\d+)*|[.,]\d+)([eE][-+]?\d+)?$`)

// asText puts an apostrophe before what a spreadsheet would run as a formula.
func asText(cell string) string {
	text := strings.TrimLeft(cell, " \t\r\n")
	if len(text) < 2 || strings.IndexByte("=+-@", text[0]) < 0 || signedNumber.MatchString(text) {
		return cell
	}
	return "'" + cell
}

// rowWriter is pooled, since each csv.Writer has a buffer of 4 KiB.
type rowWriter struct {
	text   bytes.Buffer
	writer *csv.Writer
}

var rowWriters = sync.Pool{New: func() any {
	w := &rowWriter{}
	w.writer = csv.NewWriter(&w.text)
	return w
}}

func (t *table) appendRow(rows []byte, cells []string) ([]byte, error) {
	w, _ := rowWriters.Get().(*rowWriter)
	defer rowWriters.Put(w)
	w.text.Reset()
	w.writer.Comma = rune(t.delimiter)
	err := w.writer.Write(cells)
	if w.writer.Flush(); err != nil {
		return nil, err
	}
	row := bytes.TrimSuffix(w.text.Bytes(), []byte{'\n'})
	if t.charset != nil {
		if row, err = t.charset.NewEncoder().Bytes(row); err != nil {
			return nil, fmt.Errorf("%s has a character that %s lacks: set Encoding to UTF-8-BOM", clip(w.text.String()), t.charsetName())
		}
	}
	return append(append(rows, row...), t.ending...), nil
}
