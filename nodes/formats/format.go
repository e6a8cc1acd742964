// Package formats owns how records are laid out in a stream of bytes: it cuts
// any io.Reader into rows, and frames records for any io.Writer. It knows
// nothing of where the bytes come from or go to.
package formats

import (
	"path"
	"slices"
	"strings"

	"pinflow/engine/record"
)

// Format is one way to lay out records.
type Format struct {
	Name string
	// Key is the same for two formats if one can go on where the other stopped.
	Key string
	// JSON says that every row that is read is a JSON value, and ContentType is the type of such a row.
	JSON        bool
	ContentType string
	Frame       Frame

	extensions []string
	// binary formats are read as they are: nothing is decoded, trimmed or skipped.
	binary bool
	unit   string
	cutter func(from Place) cutter
	trim   func(piece []byte) (row []byte, skipped int)
	open   func(f *Format, input text, from Place, limit int) (batches, error)
	encode func(payload []byte, isJSON bool) ([]byte, error)

	reads readRules
	// table is how CSV is written, and tree how XML is.
	table *table
	tree  *tree
}

// The formats. CSV and XML need settings, so they come from Choose.
var (
	JSONLines = &Format{
		Name: "jsonl", Key: "jsonl", JSON: true, ContentType: record.JSONType, Frame: Frame{After: "\n"},
		extensions: []string{".jsonl", ".ndjson"}, unit: "line",
		open: openPlain, cutter: newLineCutter, trim: trimSpace, encode: encodeJSONLine,
	}
	JSON = &Format{
		Name: "json", Key: "json", JSON: true, ContentType: record.JSONType, Frame: Frame{Open: "[", Between: ",", Before: "\n", Close: "\n]\n"},
		extensions: []string{".json"}, unit: "item",
		open: openPlain, cutter: newJSONCutter, trim: trimSpace, encode: encodeJSON,
	}
	csvFormat = &Format{
		Name: "csv", Key: "csv", JSON: true, ContentType: record.JSONType,
		extensions: []string{".csv", ".tsv"}, unit: "row",
		open: openCSV, cutter: newLineCutter, trim: trimLine,
	}
	xmlFormat = &Format{
		Name: "xml", Key: "xml", JSON: true, ContentType: record.JSONType,
		extensions: []string{".xml"}, open: openXML,
	}
	Lines = &Format{
		Name: "lines", Key: "lines", ContentType: "text/plain; charset=utf-8", Frame: Frame{After: "\n"},
		extensions: []string{".txt", ".log"}, unit: "line",
		open: openPlain, cutter: newLineCutter, trim: trimLine, encode: encodeLine,
	}
	Bytes = &Format{
		Name: "bytes", Key: "bytes", ContentType: "application/octet-stream",
		extensions: []string{".bin"}, unit: "file", binary: true,
		cutter: func(Place) cutter { return wholeCutter{} },
		trim:   func(piece []byte) ([]byte, int) { return piece, 0 },
		encode: func(payload []byte, _ bool) ([]byte, error) { return payload, nil },
	}
)

// Stream is the name of standard input or output, which is JSON Lines unless a format is named.
const Stream = "-"

// named gives the format of that name or, with no name, the one that the file's extension stands for.
func named(name, file string) (*Format, error) {
	if name == "" && file == Stream {
		return JSONLines, nil
	}
	extension := strings.ToLower(path.Ext(file))
	for _, format := range [...]*Format{JSONLines, JSON, csvFormat, xmlFormat, Lines, Bytes} {
		if format.Name == name || name == "" && slices.Contains(format.extensions, extension) {
			return format, nil
		}
	}
	return nil, wrong("Format", "the extension of %q does not tell its format: set Format to jsonl, json, csv, xml, lines or bytes", file)
}

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\r' || b == '\t' }

func trimSpace(piece []byte) ([]byte, int) {
	start, end := 0, len(piece)
	for start < end && isSpace(piece[start]) {
		start++
	}
	for start < end && isSpace(piece[end-1]) {
		end--
	}
	return piece[start:end], start
}

// trimLine keeps a line's own spaces, unless it holds nothing else.
func trimLine(piece []byte) ([]byte, int) {
	if text, _ := trimSpace(piece); len(text) == 0 {
		return nil, 0
	}
	return piece, 0
}
