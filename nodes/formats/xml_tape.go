package formats

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
)

var errTapeFull = errors.New("a tag, text or comment is longer than MaxBytes allows")

// tape feeds an xml.Decoder, and keeps the bytes of the current record. That bounds what
// the decoder holds, gives a bad record's text, and lets a new decoder go on behind it.
type tape struct {
	source  *bufio.Reader
	decoded bool
	decoder *xml.Decoder
	// base is the offset at which the decoder started.
	base int64
	// kept starts at the place at.
	kept []byte
	at   Place
	hold int
	// failed is the source's own error.
	failed error
}

func newTape(input text, hold int) *tape {
	t := &tape{source: bufio.NewReaderSize(input, largestChunk), decoded: input.decoded, hold: hold}
	t.restart()
	return t
}

// restart knows no entity but XML's own five, so a DOCTYPE can neither fetch nor multiply text.
func (t *tape) restart() {
	t.decoder, t.base = xml.NewDecoder(t), t.at.Offset
	t.decoder.CharsetReader = t.declare
}

// declare follows the XML declaration, unless a byte order mark or Encoding has spoken.
func (t *tape) declare(name string, _ io.Reader) (io.Reader, error) {
	// A declaration that could be read undecoded is not in UTF-16, whatever it says.
	if t.decoded || strings.HasPrefix(strings.ToLower(name), "utf-16") {
		return t, nil
	}
	declared, err := charset(name)
	if declared != nil {
		t.source, t.decoded = bufio.NewReaderSize(declared.NewDecoder().Reader(t.source), largestChunk), true
	}
	return t, err
}

// Read is never called: a decoder prefers ReadByte.
func (t *tape) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

func (t *tape) ReadByte() (byte, error) {
	if len(t.kept) > t.hold {
		return 0, errTapeFull
	}
	b, err := t.source.ReadByte()
	if err != nil {
		t.failed = err
		return 0, err
	}
	t.kept = append(t.kept, b)
	return b, nil
}

// used is how much of kept the decoder's tokens cover.
func (t *tape) used() int { return int(t.base + t.decoder.InputOffset() - t.at.Offset) }

func (t *tape) drop(n int) {
	t.at.Offset += int64(n)
	t.at.Lines += countLines(t.kept[:n])
	t.kept = t.kept[:copy(t.kept, t.kept[n:])]
}

// line is where the decoder stands.
func (t *tape) line() int64 { return t.at.Lines + countLines(t.kept) + 1 }

// skipRecord passes the rest of a broken record, and gives its start and its length.
// inTag says that it broke within its start tag, which may be all of it.
func (t *tape) skipRecord(name string, inTag bool) (start []byte, length int64, err error) {
	from, endTag := t.at.Offset, []byte("</"+name)
	for {
		if text, closed := bytes.CutSuffix(t.kept, []byte(">")); closed {
			if inTag && bytes.HasSuffix(text, []byte("/")) || bytes.HasSuffix(bytes.TrimRight(text, " \t\r\n"), endTag) {
				break
			}
			inTag = false
		}
		if len(t.kept) > t.hold {
			if start == nil {
				start = bytes.Clone(t.kept[:keptOfLongRow])
			}
			gone := len(t.kept) - keptOfLongRow
			if t.kept[gone-1] == '\r' {
				gone--
			}
			t.drop(gone)
		}
		more, err := t.source.ReadSlice('>')
		if t.kept = append(t.kept, more...); err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			t.failed = err
			return nil, 0, fmt.Errorf("the file ends before </%s>", name)
		}
	}
	if start == nil {
		start = bytes.Clone(t.kept)
	}
	t.drop(len(t.kept))
	t.restart()
	return start, t.at.Offset - from, nil
}
