package formats

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"strings"
)

// maxColumns is what a spreadsheet holds.
const maxColumns = 16384

var (
	errOpenQuote  = errors.New(`a quote is opened and never closed: end the cell with ", and write a quote inside it as ""`)
	errAfterQuote = errors.New(`text follows a closing quote: write a quote inside a cell as "", or check Delimiter`)
)

// dialect is how a CSV file marks its cells.
type dialect struct {
	// delimiters has several while the header is looked for.
	delimiters string
	// padded says that space follows each delimiter.
	padded bool
}

// follow reports whether text ends inside quotes. A quote opens only at a cell's start, so 5" is plain text.
func (d dialect) follow(text []byte, quoted bool) (bool, error) {
	for i := 0; ; i++ {
		at := bytes.IndexByte(text[i:], '"')
		if at < 0 {
			return quoted, nil
		}
		switch i += at; {
		case !quoted:
			before := text[:i]
			if d.padded {
				before = bytes.TrimRight(before, " ")
			}
			quoted = len(before) == 0 || d.delimits(before[len(before)-1])
		case i+1 == len(text) || d.delimits(text[i+1]):
			quoted = false
		case text[i+1] == '"':
			i++
		default:
			return false, errAfterQuote
		}
	}
}

func (d dialect) delimits(b byte) bool { return strings.IndexByte(d.delimiters, b) >= 0 }

// countUnquoted counts a character outside pairs of quotes.
func countUnquoted(row []byte, char byte) (count int) {
	outside := true
	for part := range bytes.SplitSeq(row, []byte{'"'}) {
		if outside {
			count += bytes.Count(part, []byte{char})
		}
		outside = !outside
	}
	return count
}

// csvCutter ends a row at a line break outside quotes. encoding/csv cannot do that alone: it
// would hold a row of any length, and lose all the rows behind a quote that is never closed.
type csvCutter struct {
	dialect
	hold int
	// line is where the piece's current line starts, and firstEnd and firstNext are where its first ended.
	line, firstEnd, firstNext int
	// hopeless is how far a quote is known to stay open, which spares each line there the same search.
	hopeless int
	long     bool
}

func (*csvCutter) inList() bool { return false }

func (c *csvCutter) cut(data []byte, scanned int, last bool) (int, int) {
	for {
		end, next := lineEnd(data, max(scanned-1, c.line), last)
		reach, first := end, c.line == 0
		if end < 0 {
			reach = len(data)
		}
		switch {
		case first && (c.long || reach > c.hold):
			c.long, c.hopeless = end < 0, 0
			return end, next
		case reach > c.hold:
			return c.giveUp()
		case end < 0 && (first || !last):
			return -1, -1
		}
		quoted, err := c.follow(data[c.line:reach], !first)
		switch {
		case !first && (err != nil || quoted && end < 0):
			return c.giveUp()
		case !quoted || first && next <= c.hopeless:
			c.line, c.hopeless = 0, c.hopeless-next
			return end, next
		case first:
			c.firstEnd, c.firstNext = end, next
		}
		c.line = next
	}
}

// giveUp makes the line with the open quote a row, so that the lines behind it are read.
func (c *csvCutter) giveUp() (int, int) {
	c.line, c.hopeless = 0, c.line-c.firstNext
	return c.firstEnd, c.firstNext
}

// cellReader takes one row apart at a time.
type cellReader struct {
	dialect
	row    bytes.Reader
	reader *csv.Reader
}

func newCellReader(d dialect) *cellReader {
	c := &cellReader{dialect: d}
	c.reader = csv.NewReader(bufio.NewReader(&c.row))
	c.reader.Comma, c.reader.TrimLeadingSpace = rune(d.delimiters[0]), d.padded
	c.reader.FieldsPerRecord, c.reader.LazyQuotes, c.reader.ReuseRecord = -1, true, true
	return c
}

// cells gives a list that the next call reuses.
func (c *cellReader) cells(row []byte) ([]string, error) {
	quoted, err := c.follow(row, false)
	switch {
	case err != nil:
		return nil, err
	case quoted:
		return nil, errOpenQuote
	case len(row) >= maxColumns && countUnquoted(row, c.delimiters[0]) >= maxColumns:
		return nil, fmt.Errorf("the row has more than %d cells", maxColumns)
	}
	if bytes.IndexByte(row, '\r') >= 0 {
		row = bytes.ReplaceAll(bytes.ReplaceAll(row, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	c.row.Reset(row)
	return c.reader.Read()
}

// filled counts cells up to the last that is not blank.
func filled(cells []string) int {
	count := len(cells)
	for count > 0 && strings.TrimSpace(cells[count-1]) == "" {
		count--
	}
	return count
}

func splitCSV(f *Format, input text, from Place, limit int, d dialect) (*splitter, error) {
	source, err := input.from(from.Offset)
	rows := f.newSplitter(source, from, limit)
	rows.hold = max(limit, leastHeld)
	rows.cutter = &csvCutter{dialect: d, hold: rows.hold}
	return rows, err
}
