package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

const (
	headerYes, headerNo = "Yes", "No"
	// usualDelimiters are in the order of how seldom they occur in a name.
	usualDelimiters = "\t;|,"
	// maxHeadBytes bounds the header and what stands above it.
	maxHeadBytes = 4 << 20
	// sampleRows are compared with the header before the first is handed on.
	sampleRows = 20

	nameColumns = "set Header to No, name all Columns in order, and set SkipRows to %d"
)

var (
	// separatorLine is how Excel is told the delimiter.
	separatorLine = regexp.MustCompile(`(?i)^"?sep=([\t -!#-~])"?[\t;,|]*$`)
	// value matches what no one calls a column: a decimal, a date, an email address.
	value       = regexp.MustCompile(`^(-?\d+[.,]\d+|\d+[-./]\d+[-./]\d+.*|\S+@\S+\.\w+)$`)
	wholeNumber = regexp.MustCompile(`^\d+$`)
)

// head is what the start of a CSV file says about its rows.
type head struct {
	dialect
	// names has "" for a column without one.
	names []string
	line  int64
	// body is where the rows start.
	body Place
}

// headReader looks at the start of a text, and can give that text again.
type headReader struct {
	*readRules
	format *Format
	input  text
	seen   bytes.Buffer
	rows   *splitter
	ahead  []Row
}

func newHeadReader(f *Format, input text) *headReader {
	return &headReader{readRules: &f.reads, format: f, input: input}
}

// look gives the text from its start, and keeps what is read of it.
func (r *headReader) look() text {
	more := io.LimitReader(r.input, int64(maxHeadBytes-r.seen.Len()))
	return text{Reader: io.MultiReader(bytes.NewReader(r.seen.Bytes()), io.TeeReader(more, &r.seen))}
}

// rewound gives the whole text, once looking is over.
func (r *headReader) rewound() text {
	return text{Reader: io.MultiReader(&r.seen, r.input.Reader), seeker: r.input.seeker}
}

func (r *headReader) next() (row Row, err error) {
	if len(r.ahead) == 0 {
		if r.ahead, err = r.rows.read(); err != nil {
			return row, err
		}
	}
	row, r.ahead = r.ahead[0], r.ahead[1:]
	return row, nil
}

// read gives io.EOF for a file with no header.
func (r *headReader) read() (*head, error) {
	start, delimiter, err := r.skipTop()
	var row Row
	if err == nil {
		row, err = r.firstRow(start, delimiter)
	}
	if r.seen.Len() >= maxHeadBytes && (err != nil || row.Next.Seen > 0) {
		return nil, fmt.Errorf("no header ends within the first %d MiB: check Format", maxHeadBytes>>20)
	}
	if err != nil {
		return nil, err
	}
	h := &head{line: row.Line, body: row.Next}
	if r.Header == headerNo {
		h.body = start
	}
	if err := r.describe(h, row.Data, delimiter); err != nil {
		return nil, atLine(row.Line, err)
	}
	return h, nil
}

// skipTop passes over SkipRows, blank rows and a sep= line. It gives the delimiter if that is known.
func (r *headReader) skipTop() (start Place, delimiter byte, err error) {
	r.rows, delimiter = r.format.newSplitter(r.look(), Place{}, maxHeadBytes), r.delimiter
	blank, skipped := usualDelimiters+` "`+string(rune(delimiter)), false
	for {
		row, err := r.next()
		if errors.Is(err, io.EOF) && skipped {
			err = fmt.Errorf("nothing follows the %d lines of SkipRows: lower it", r.SkipRows)
		}
		if err != nil {
			return start, 0, err
		}
		switch told := separatorLine.FindSubmatch(row.Data); {
		case told != nil && r.delimiter == 0:
			delimiter = told[1][0]
		case told != nil || len(bytes.Trim(row.Data, blank)) == 0:
		case row.Line <= int64(r.SkipRows):
			skipped = r.Header != headerNo
		default:
			return Place{Offset: row.Offset, Lines: row.Line - 1}, delimiter, nil
		}
	}
}

func (r *headReader) firstRow(start Place, delimiter byte) (row Row, err error) {
	d := dialect{delimiters: usualDelimiters, padded: true}
	if delimiter != 0 {
		d.delimiters = string(rune(delimiter))
	}
	r.ahead = nil
	if r.rows, err = splitCSV(r.format, r.look(), start, maxHeadBytes, d); err != nil {
		return row, err
	}
	return r.next()
}

func (r *headReader) describe(h *head, row []byte, delimiter byte) (err error) {
	if bytes.HasPrefix(row, []byte("PK\x03\x04")) || bytes.HasPrefix(row, []byte("\xD0\xCF\x11\xE0")) {
		return errors.New("this is a workbook or an archive, and no CSV text: save it as CSV")
	}
	if err := checkText(row, r.charset); err != nil && (r.Header != headerNo || errors.Is(err, errZeros)) {
		return err
	}
	if delimiter == 0 {
		if delimiter, err = findDelimiter(row); err != nil {
			return err
		}
	}
	h.delimiters = string(rune(delimiter))
	if r.Header == headerNo {
		for _, column := range r.Columns {
			h.names = append(h.names, column.Name)
		}
		return nil
	}
	count := countUnquoted(row, delimiter)
	h.padded = delimiter > ' ' && count > 0 && bytes.Count(row, []byte{delimiter, ' '}) >= count
	cells, err := newCellReader(dialect{h.delimiters, delimiter > ' '}).cells(row)
	if err != nil {
		return err
	}
	for _, cell := range cells[:filled(cells)] {
		h.names = append(h.names, strings.TrimSpace(strings.TrimPrefix(cell, byteOrderMark)))
	}
	return nil
}

// findDelimiter takes a tab or a semicolon beside fewer of the others, which are common in names.
func findDelimiter(header []byte) (byte, error) {
	found, most := byte(','), 0
	for _, other := range []byte(usualDelimiters) {
		switch count := countUnquoted(header, other); {
		case count == 0:
		case most == 0:
			found, most = other, count
		case count >= most || found == '|':
			return 0, fmt.Errorf("the header has both %q and %q: set Delimiter to the one between its columns", found, other)
		}
	}
	return found, nil
}

// checkNames refuses a header under which cells would be lost or misnamed.
func (r *headReader) checkNames(h *head) error {
	if r.Header == "" && len(h.names) > 0 && (wholeNumber.MatchString(h.names[0]) || slices.ContainsFunc(h.names, value.MatchString)) {
		return fmt.Errorf("%s looks like data and not like a header: set Header to No and name all Columns, or to Yes if these are names; "+
			"a title above the header needs SkipRows", clip(strings.Join(h.names, h.delimiters)))
	}
	known := map[string]bool{}
	for _, name := range h.names {
		if name != "" && known[name] {
			return fmt.Errorf("two columns are called %s: rename one, or "+nameColumns, clip(name), h.line)
		}
		known[name] = true
	}
	for _, column := range r.Columns {
		if !known[column.Name] {
			return fmt.Errorf("the header has no column %s, only %.300q: correct Columns, Delimiter or SkipRows", clip(column.Name), strings.Join(h.names, ", "))
		}
	}
	return nil
}

// checkFit refuses a header that is too narrow for most of the first rows, as a title is.
func (r *headReader) checkFit(h *head) error {
	reader, lone := newCellReader(h.dialect), len(h.names) == 1
	var fitting, wide int
	var first Row
	// A stream is not waited for once a row fits.
	for fitting+wide < sampleRows && (len(r.ahead) > 0 || fitting == 0 || lone) {
		row, err := r.next()
		if err != nil {
			break // reading the rows will meet it again
		}
		cells, err := reader.cells(row.Data)
		switch {
		case lone && r.delimiter == 0 && splitsOtherwise(row.Data), err == nil && h.unnamed(cells) >= 0:
			if wide++; wide == 1 {
				first = row
			}
		case err == nil && filled(cells) > 0:
			fitting++
		}
	}
	if wide == 0 || fitting >= wide && (!lone || wide == 1) {
		return nil
	}
	return fmt.Errorf("the header %s does not name all the cells of line %d, %s: if it is a title, set SkipRows to %d; if the cells are split wrongly, "+
		"set Delimiter; if a name is missing, "+nameColumns,
		clip(strings.Join(h.names, h.delimiters)), first.Line, clip(string(first.Data)), first.Line-1, h.line)
}

func splitsOtherwise(row []byte) bool {
	return slices.ContainsFunc([]byte(usualDelimiters), func(other byte) bool { return countUnquoted(row, other) > 0 })
}

// unnamed gives the index of the first filled cell that has no name, or -1.
func (h *head) unnamed(cells []string) int {
	for i, cell := range cells {
		if (i >= len(h.names) || h.names[i] == "") && strings.TrimSpace(cell) != "" {
			return i
		}
	}
	return -1
}
