package formats

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"

	"pinflow/flows"
)

// Reading is the part of a node's config that says how files are read. It is meant to be embedded.
type Reading struct {
	Format string `choices:"jsonl,json,csv,xml,lines,bytes" help:"What makes one record: jsonl (a line of JSON), json (an item of the array, or else the whole value), csv (a row), xml (an element), lines (a line of text) or bytes (the whole file). Leave it empty to go by the file's extension."`
	ReadOptions
}

// ReadOptions are the settings for reading, whatever names the format.
type ReadOptions struct {
	Delimiter string   `formats:"csv" example:";" help:"The character between cells, or tab. Empty means what the header line uses, and a comma in new text."`
	SkipRows  int      `formats:"csv" min:"0" max:"10000" help:"How many lines stand above the header, such as a title. Blank lines count."`
	Header    string   `formats:"csv" choices:"Yes,No" advanced:"true" help:"Whether the first row names the columns. With No, Columns names them in order. Empty means Yes, unless that row looks like data."`
	Columns   []Column `formats:"csv" help:"The columns that hold something other than text."`
	Element   string   `formats:"xml" example:"order" help:"The element that makes one record, at any depth: order, or orders/order. Empty means each child of the root."`
	Lists     []string `formats:"xml" advanced:"true" help:"Elements that are read as a list even where there is only one."`
	Encoding  string   `advanced:"true" example:"Windows-1252" help:"The character set of the text. Empty means UTF-8, or what a byte order mark or an XML declaration says."`
	MaxBytes  int      `default:"16777216" min:"1" max:"50331648" advanced:"true" help:"The most bytes that one record may have. A longer one becomes a dead letter, and reading goes on."`
}

// Column gives a CSV column its type.
type Column struct {
	Name     string `required:"true" help:"The column's name in the header."`
	Type     string `choices:"Text,Number,Date,Boolean" default:"Text" help:"What its cells hold. An empty cell that is not Text becomes null."`
	Notation string `example:"1.234,56" help:"How the file writes it. A number: 1234.56 (the default), 1234,56, 1,234.56, 1.234,56, 1 234,56 or 1'234.56. A date: YYYY-MM-DD (the default), DD.MM.YYYY, M/D/YYYY HH:mm and so on."`
}

// Writing is the part of a node's config that says how files are written. It is meant to be embedded.
type Writing struct {
	Format     string   `choices:"jsonl,json,csv,xml,lines,bytes" help:"How records are written: jsonl (one JSON value on each line), json (an array), csv (rows under a header), xml (elements in a root), lines (plain text) or bytes (just the payload). Leave it empty to go by the file's extension."`
	Columns    []string `formats:"csv" help:"The columns of a new file, in order. Empty means the fields of its first record."`
	Delimiter  string   `formats:"csv" example:";" help:"The character between cells, or tab. Empty means what the file already uses, or a comma."`
	Decimal    string   `formats:"csv" choices:"Point,Comma" default:"Point" advanced:"true" help:"The decimal mark of numbers."`
	Encoding   string   `formats:"csv" advanced:"true" example:"UTF-8-BOM" help:"The character set: UTF-8 (the default), UTF-8-BOM, by which Excel recognises UTF-8, or one such as Windows-1252."`
	LineEnding string   `formats:"csv" choices:"LF,CRLF" default:"LF" advanced:"true" help:"What ends each row of a new file."`
	Root       string   `formats:"xml" example:"records" help:"The element around all records. Empty means records."`
	Element    string   `formats:"xml" example:"record" help:"The element of each record. Empty means record."`
}

// readRules are ReadOptions, checked.
type readRules struct {
	ReadOptions
	charset encoding.Encoding
	// delimiter is 0 if the header is to tell.
	delimiter byte
	types     map[string]cellType
	// whole makes the root of XML its one record.
	whole bool
}

// Choose gives the format that a file is read in. Its error is a flows.Problem.
func (r Reading) Choose(file string) (*Format, error) {
	base, err := named(r.Format, file)
	if err != nil {
		return nil, err
	}
	format, rules := *base, readRules{ReadOptions: r.ReadOptions}
	if rules.charset, err = charset(r.Encoding); err != nil {
		return nil, err
	}
	if rules.delimiter, err = delimiterOf(r.Delimiter); err != nil {
		return nil, err
	}
	if rules.types, err = cellTypes(r.Columns); err != nil {
		return nil, err
	}
	if r.Header == headerNo && len(r.Columns) == 0 {
		return nil, wrong("Columns", "must name every column, in order, since Header is No")
	}
	if rules.charset != nil {
		// A place counts decoded bytes, so it means nothing in another encoding.
		format.Key += " " + nameOf(rules.charset)
	}
	format.reads = rules
	return &format, nil
}

// Choose gives the format that a file is written in. Its error is a flows.Problem.
func (w Writing) Choose(file string) (*Format, error) {
	format, err := named(w.Format, file)
	switch format {
	case csvFormat:
		return w.csv(file)
	case xmlFormat:
		return w.xml()
	}
	return format, err
}

func delimiterOf(given string) (byte, error) {
	switch {
	case given == "":
		return 0, nil
	case strings.EqualFold(given, "tab") || given == `\t`:
		return '\t', nil
	case len(given) > 1 || strings.ContainsAny(given, "\"\r\n\x00"):
		return 0, wrong("Delimiter", "must be tab, or one ASCII character such as ; or |, and no quote or line break")
	}
	return given[0], nil
}

// Problems finds what is wrong with the settings. file is "" if each file's own extension will tell its format.
func (r Reading) Problems(file string) []flows.Problem { return problems(r.Choose, file) }

// Problems finds what is wrong with the settings. file is "" if each file's own extension will tell its format.
func (w Writing) Problems(file string) []flows.Problem { return problems(w.Choose, file) }

func problems(choose func(file string) (*Format, error), file string) []flows.Problem {
	files := []string{file}
	if file == "" {
		files = []string{"*.csv", "*.xml"}
	}
	for _, file := range files {
		_, err := choose(file)
		if problem, ok := errors.AsType[flows.Problem](err); ok {
			return []flows.Problem{problem}
		}
	}
	return nil
}

func wrong(field, message string, args ...any) error {
	return flows.Problem{Field: field, Message: fmt.Sprintf(message, args...)}
}
