package formats

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

const (
	maxXMLDepth = 100
	// firstChildren of the root must share a name, or the file is no list of records. A later stray is one bad row.
	firstChildren = 100
)

var (
	errTooDeep = fmt.Errorf("elements are nested more than %d deep", maxXMLDepth)
	tagStart   = regexp.MustCompile(`^<((?:[\pL_][\pL\d_.-]*:)?([\pL_][\pL\d_.-]*))\s`)
)

// xmlReader goes on from a place by reading up to it again, since only that tells which elements are open.
type xmlReader struct {
	*tape
	rules *readRules
	from  int64
	limit int
	// path is the end of the way to a record.
	path []string
	// open are the elements around the records.
	open []xml.Name

	first   string
	records int
	// others are some of the elements that are no records, and hasParent says that one of them could hold records.
	others    []string
	hasParent bool

	rows []Row
	size int
	err  error
}

func openXML(f *Format, input text, from Place, limit int) (batches, error) {
	r := &xmlReader{tape: newTape(input, max(limit, leastHeld)), rules: &f.reads, from: from.Offset, limit: limit}
	for name := range strings.FieldsFuncSeq(f.reads.Element, func(r rune) bool { return r == '/' }) {
		r.path = append(r.path, name[strings.IndexByte(name, ':')+1:])
	}
	return r, nil
}

func (r *xmlReader) read() ([]Row, error) {
	r.rows, r.size = nil, 0
	for r.err == nil && !r.batchIsReady() {
		r.err = r.step()
	}
	if r.failed != nil && !errors.Is(r.failed, io.EOF) {
		r.err = r.failed
	}
	if len(r.rows) > 0 {
		return r.rows, nil
	}
	return nil, r.err
}

func (r *xmlReader) batchIsReady() bool {
	// The first record waits for the second, which shows whether it is one.
	if len(r.rows) == 0 || r.records == 1 && r.path == nil {
		return false
	}
	waiting, _ := r.source.Peek(min(r.source.Buffered(), 64))
	return len(r.rows) >= batchRows || r.size >= batchBytes || len(waiting) < 64 && len(bytes.TrimSpace(waiting)) == 0
}

// step reads a record, or one token outside the records.
func (r *xmlReader) step() error {
	r.drop(r.used())
	token, err := r.decoder.RawToken()
	if errors.Is(err, io.EOF) {
		return r.end()
	}
	if err != nil {
		if tag := tagStart.FindSubmatch(r.kept); tag != nil && r.isRecord(string(tag[2])) {
			return r.reject(string(tag[1]), true, err)
		}
		return atLine(r.line(), r.explain(err))
	}
	switch token := token.(type) {
	case xml.StartElement:
		if r.isRecord(token.Name.Local) {
			return r.record(token)
		}
		err = r.enter(token.Name)
	case xml.EndElement:
		if len(r.open) == 0 {
			return atLine(r.line(), fmt.Errorf("</%s> closes nothing", qualified(token.Name)))
		}
		err = checkClosing(r.open[len(r.open)-1], token.Name)
		r.open = r.open[:len(r.open)-1]
	case xml.CharData:
		if text := bytes.TrimSpace(token); len(text) > 0 && (len(r.open) == 0 || r.path == nil) {
			return atLine(r.at.Lines+countLines(token[:bytes.Index(token, text)])+1,
				fmt.Errorf("the text %s stands outside any record: check Format and Element", clip(string(text))))
		}
	}
	if err != nil {
		return atLine(r.line(), err)
	}
	return nil
}

func (r *xmlReader) enter(name xml.Name) error {
	if r.open = append(r.open, name); len(r.open) > maxXMLDepth {
		return errTooDeep
	}
	if len(r.others) < 10 && !slices.Contains(r.others, name.Local) {
		r.others = append(r.others, name.Local)
	}
	r.hasParent = r.hasParent || len(r.path) > 1 && r.within(r.path[:len(r.path)-1])
	return nil
}

func (r *xmlReader) isRecord(name string) bool {
	switch {
	case r.rules.whole:
		return true
	case r.path == nil:
		return len(r.open) == 1
	}
	return name == r.path[len(r.path)-1] && r.within(r.path[:len(r.path)-1])
}

// within reports whether the innermost open elements have these names.
func (r *xmlReader) within(names []string) bool {
	inner := r.open[max(len(r.open)-len(names), 0):]
	return slices.EqualFunc(inner, names, func(open xml.Name, name string) bool { return open.Local == name })
}

func (r *xmlReader) end() error {
	switch {
	case len(r.open) > 0:
		return atLine(r.line(), fmt.Errorf("the file ends before </%s>", qualified(r.open[len(r.open)-1])))
	case r.records == 0 && len(r.others) > 1 && !r.hasParent:
		return fmt.Errorf("no element is called %s: set Element to one of %s, or to parent/child if there may be none", clip(r.rules.Element), strings.Join(r.others, ", "))
	}
	return io.EOF
}

func (r *xmlReader) record(start xml.StartElement) error {
	var stray error
	if r.first == "" {
		r.first = start.Name.Local
	}
	if r.path == nil && len(r.open) > 0 && start.Name.Local != r.first {
		stray = fmt.Errorf("<%s> holds both <%s> and <%s>: set Element to the name of a record, or to %[1]s if the whole file is one", r.open[0].Local, r.first, start.Name.Local)
		if r.records < firstChildren {
			r.rows = nil
			return atLine(r.line(), stray)
		}
	}
	value, err := r.element(start, len(r.open)+1)
	if err != nil {
		return r.reject(qualified(start.Name), false, err)
	}
	row, text := Row{Data: value, Offset: r.at.Offset, Line: r.at.Lines + 1}, r.kept[:r.used()]
	if length := max(len(text), len(value)); length > r.limit {
		row.refuseLong(text, "element", int64(length), r.limit)
	} else if row.Err = errors.Join(stray, checkText(text, r.rules.charset)); row.Err != nil {
		row.Data = bytes.Clone(text)
	}
	r.drop(len(text))
	r.add(row)
	return nil
}

// reject makes a bad row of the record that the decoder failed in.
func (r *xmlReader) reject(name string, inTag bool, cause error) error {
	row, line := Row{Offset: r.at.Offset, Line: r.at.Lines + 1, Err: r.explain(cause)}, r.line()
	if line != row.Line {
		row.Err = fmt.Errorf("in line %d, %w", line, row.Err)
	}
	start, length, err := r.skipRecord(name, inTag)
	switch {
	case err != nil && (errors.Is(cause, io.EOF) || strings.Contains(cause.Error(), "EOF")):
		return atLine(r.line(), err)
	case err != nil:
		return atLine(row.Line, row.Err)
	case length > int64(r.limit):
		row.refuseLong(start, "element", length, r.limit)
	default:
		row.Data = start
	}
	r.add(row)
	return nil
}

func (r *xmlReader) add(row Row) {
	if r.records++; row.Offset >= r.from {
		row.Next = r.at
		r.rows, r.size = append(r.rows, row), r.size+len(row.Data)
	}
}

// explain drops the decoder's line, which it counts from its own start.
func (r *xmlReader) explain(err error) error {
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	switch {
	case !ok:
		return err
	case bytes.IndexByte(r.kept, 0) >= 0:
		return errZeros
	case strings.Contains(syntax.Msg, "UTF-8"):
		return errNotUTF8
	case strings.Contains(syntax.Msg, "entity"):
		return fmt.Errorf("not valid XML: %.100s; write & as &amp;, and use no entity that a DOCTYPE defines", syntax.Msg)
	}
	return fmt.Errorf("not valid XML: %.200s", syntax.Msg)
}

func qualified(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}

func checkClosing(open, closing xml.Name) error {
	if open != closing {
		return fmt.Errorf("not valid XML: <%s> is closed by </%s>", qualified(open), qualified(closing))
	}
	return nil
}
