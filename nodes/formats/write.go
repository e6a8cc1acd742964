package formats

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"pinflow/engine/jsonedit"
)

// maxResult bounds what one record becomes, since a name or an empty cell may be repeated for each item of a list.
const maxResult = 48 << 20

var errTooLarge = fmt.Errorf("the result has more than %d MiB: work on one row at a time, with a File in or a Split", maxResult>>20)

// Frame is what a format writes around its rows.
type Frame struct {
	// Open and Close enclose all rows, and Between separates them.
	Open, Between, Close string
	// Before and After enclose each row.
	Before, After string
}

// Begin gives the format of a new file whose first record this is: a CSV file takes its columns from it.
// All rows of that file need the result's Encode and Frame. A format that needs no more gives itself.
func (f *Format) Begin(payload []byte) *Format {
	if f.table == nil || f.table.columns != nil {
		return f
	}
	begun, err := f.withColumns(*f.table, fieldNames(payload))
	if err != nil || begun.table.columns == nil {
		return f // Encode says what is wrong with the record
	}
	return begun
}

// Continue gives the format of the rows that are added to a file: a CSV file keeps its columns.
// For a file with no header, it gives itself.
func (f *Format) Continue(file io.Reader) (*Format, error) {
	switch {
	case f.table != nil:
		return f.continueTable(file)
	case f.tree != nil:
		return f, f.tree.checkStart(file)
	}
	return f, nil
}

// HasHeader reports whether a file's first row says what the others mean.
func (f *Format) HasHeader() bool { return f.table != nil }

// LineEnding is what ends a row that is a line.
func (f *Format) LineEnding() string {
	if f.table != nil {
		return f.table.ending
	}
	return "\n"
}

// MediaType is the content type of a whole file.
func (f *Format) MediaType() string {
	switch {
	case f.table != nil:
		return "text/csv; charset=" + f.table.charsetName()
	case f.tree != nil:
		return "application/xml"
	}
	return f.ContentType
}

// Whole gives a file that holds this record alone: as JSON, the value and no list of one.
func (f *Format) Whole(payload []byte, isJSON bool) ([]byte, error) {
	f = f.Begin(payload)
	row, err := f.Encode(payload, isJSON)
	if err != nil || f.Name == JSON.Name {
		return row, err
	}
	return append(f.Frame.Append([]byte(f.Frame.Open), row), f.Frame.Close...), nil
}

// Encode gives a record's row, which is its payload itself wherever that fits the format.
// In CSV and XML, a list gives a row for each of its items.
func (f *Format) Encode(payload []byte, isJSON bool) ([]byte, error) {
	return f.encode(payload, isJSON)
}

// Append adds a row to a batch. Batches can be joined.
func (f *Frame) Append(batch, row []byte) []byte {
	batch = append(append(batch, f.Between...), f.Before...)
	return append(append(batch, row...), f.After...)
}

// First fits a batch to follow Open. A stream is Open, its batches, and Close.
func (f *Frame) First(batch []byte) []byte { return batch[len(f.Between):] }

// Empty is a whole stream with no rows.
func (f *Frame) Empty() string { return f.Open + f.Close }

// encodeJSON writes text as a JSON string, unless it spells an object or an array.
func encodeJSON(payload []byte, isJSON bool) ([]byte, error) {
	if isJSON {
		return payload, nil
	}
	if !utf8.Valid(payload) {
		return nil, errors.New("the payload is neither JSON nor UTF-8 text: set Format to bytes")
	}
	if text, _ := trimSpace(payload); len(text) > 0 && (text[0] == '{' || text[0] == '[') && jsonedit.Valid(text) {
		return payload, nil
	}
	return jsonedit.AppendString(nil, string(payload)), nil
}

// eachItem visits the items of a list, or else the payload itself, as JSON.
func eachItem(payload []byte, isJSON bool, visit func(item []byte) error) error {
	value, err := encodeJSON(payload, isJSON)
	if err != nil {
		return err
	}
	if value = jsonedit.Trim(value); value[0] != '[' {
		return visit(value)
	}
	for _, item := range jsonedit.Members(value) {
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}

func encodeJSONLine(payload []byte, isJSON bool) ([]byte, error) {
	value, err := encodeJSON(payload, isJSON)
	if err != nil || bytes.IndexByte(value, '\n') < 0 && bytes.IndexByte(value, '\r') < 0 {
		return value, err
	}
	var line bytes.Buffer
	err = json.Compact(&line, value)
	return line.Bytes(), err
}

func encodeLine(payload []byte, isJSON bool) ([]byte, error) {
	if isJSON {
		return encodeJSONLine(payload, isJSON)
	}
	return bytes.TrimSuffix(payload, []byte{'\n'}), nil
}
