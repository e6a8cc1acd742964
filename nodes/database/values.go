package database

import (
	"bytes"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
)

// bytesKey is the one key of an object that stands for bytes, which its value gives in base64.
const bytesKey = "$bytes"

// maxResultBytes bounds a row of sql-in, and all rows of sql-out.
const maxResultBytes = 16 << 20

// kind is what a column's type says of its values.
type kind uint8

const (
	plain kind = iota
	decimal
	single
	document
	binary
	date
	localTime
	instant
)

// argument gives what a JSON value is bound as.
func (d *dialect) argument(value []byte) (any, error) {
	switch value[0] {
	case 'n':
		return nil, nil
	case 't', 'f':
		return value[0] == 't', nil
	case '"':
		return string(jsonedit.Unquote(value)), nil
	case '{', '[':
		var encoded []byte
		for key, member := range jsonedit.Members(value) {
			if string(key) != bytesKey || member[0] != '"' || encoded != nil {
				return string(value), nil
			}
			encoded = member
		}
		if encoded == nil {
			return string(value), nil
		}
		decoded, err := base64.StdEncoding.AppendDecode([]byte{}, jsonedit.Unquote(encoded))
		if err != nil {
			return nil, record.Failed(record.TypeFormat, "the value of %s is not base64", bytesKey)
		}
		return decoded, nil
	}
	return d.number(string(value)), nil
}

// result reads rows as JSON objects.
type result struct {
	*sql.Rows
	dialect        *dialect
	names          []string
	kinds          []kind
	values, places []any
}

func (d *dialect) result(rows *sql.Rows) (*result, error) {
	columns, err := rows.ColumnTypes()
	r := &result{Rows: rows, dialect: d, values: make([]any, len(columns))}
	for i, column := range columns {
		if slices.Contains(r.names, column.Name()) {
			return nil, record.Failed(record.TypeFormat, "the query gives two columns named %s; rename one with AS", column.Name())
		}
		r.names, r.kinds = append(r.names, column.Name()), append(r.kinds, d.kinds[column.DatabaseTypeName()])
		r.places = append(r.places, &r.values[i])
	}
	return r, err
}

// appendRow appends the first so many columns of the current row.
func (r *result) appendRow(dst []byte, columns int) ([]byte, error) {
	if err := r.Scan(r.places...); err != nil {
		return nil, err
	}
	dst = append(dst, '{')
	for i, name := range r.names[:columns] {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = r.dialect.appendValue(append(jsonedit.AppendString(dst, name), ':'), r.values[i], r.kinds[i])
	}
	return append(dst, '}'), nil
}

// appendValue writes no line break.
func (d *dialect) appendValue(dst []byte, value any, k kind) []byte {
	switch v := value.(type) {
	case nil:
		return append(dst, "null"...)
	case bool, int64, uint64:
		return fmt.Append(dst, v)
	case float32:
		return appendFloat(dst, float64(v), single)
	case float64:
		return appendFloat(dst, v, k)
	case time.Time:
		return jsonedit.AppendString(dst, formatTime(v, k))
	case []byte:
		if d == sqlite {
			k = binary
		}
		return appendText(dst, string(v), k)
	}
	return appendText(dst, fmt.Sprint(value), k)
}

func appendFloat(dst []byte, n float64, k kind) []byte {
	if math.IsNaN(n) || math.IsInf(n, 0) {
		return jsonedit.AppendString(dst, strings.NewReplacer("+", "", "Inf", "Infinity").Replace(fmt.Sprint(n)))
	}
	var value any = n
	if k == single {
		value = float32(n)
	}
	digits, _ := json.Marshal(value) // it is finite
	return append(dst, digits...)
}

func formatTime(t time.Time, k kind) string {
	switch {
	case k == date && t.Equal(t.Truncate(24*time.Hour)):
		return t.UTC().Format(time.DateOnly)
	case k == localTime:
		return t.Format("2006-01-02T15:04:05.999999999")
	}
	return t.UTC().Format(time.RFC3339Nano)
}

func appendText(dst []byte, text string, k kind) []byte {
	if k == binary || !utf8.ValidString(text) {
		return fmt.Appendf(dst, `{%q:%q}`, bytesKey, base64.StdEncoding.EncodeToString([]byte(text)))
	}
	switch k {
	case decimal:
		// ZEROFILL pads a number, which JSON does not allow.
		for len(text) > 1 && text[0] == '0' && text[1] != '.' {
			text = text[1:]
		}
		fallthrough
	case document:
		if compact := bytes.NewBuffer(dst); jsonedit.Valid([]byte(text)) && json.Compact(compact, []byte(text)) == nil {
			return compact.Bytes()
		}
	case localTime, instant:
		if t, err := time.Parse(time.DateTime, text); err == nil {
			text = formatTime(t, k)
		}
	}
	return jsonedit.AppendString(dst, text)
}

// shown writes a bound value for a dry run.
func shown(arg any) string {
	if text, is := arg.(string); is {
		return strconv.Quote(text)
	}
	return string(sqlite.appendValue(nil, arg, plain))
}
