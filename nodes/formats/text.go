package formats

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\xEF\xBB\xBF"

var (
	errNotUTF8 = errors.New("the text is not UTF-8: set Encoding to the file's, such as Windows-1252, or save it as UTF-8")
	errZeros   = errors.New("the text has zero bytes: if the file is UTF-16 without a byte order mark, set Encoding to UTF-16LE or UTF-16BE")
)

// charset gives the encoding of that name. UTF-8 needs none, and is nil.
func charset(name string) (encoding.Encoding, error) {
	if name == "" {
		return nil, nil
	}
	found, err := htmlindex.Get(name)
	if err != nil {
		return nil, wrong("Encoding", "%q is no known character set: write a name such as UTF-8, Windows-1252, ISO-8859-2 or Shift_JIS", name)
	}
	if found == unicode.UTF8 {
		return nil, nil
	}
	return found, nil
}

func nameOf(charset encoding.Encoding) string {
	name, _ := htmlindex.Name(charset) // it came from there
	return name
}

// text is a source as UTF-8, without its byte order mark.
type text struct {
	io.Reader
	// seeker is the source, if it can seek and needs no decoding.
	seeker  io.ReadSeeker
	decoded bool
}

// openText gives io.EOF for an empty source. A byte order mark overrules the named encoding.
func openText(source io.Reader, named encoding.Encoding) (text, error) {
	buffered := bufio.NewReader(source)
	first, err := buffered.Peek(1)
	if err != nil {
		return text{}, err
	}
	var decoder transform.Transformer = transform.Nop
	if named != nil {
		decoder = named.NewDecoder()
	} else if first[0] < 0xEF {
		// No byte order mark starts lower. Such text bypasses the decoder, which copies, cannot seek and waits for three bytes.
		seeker, _ := source.(io.ReadSeeker)
		return text{Reader: buffered, seeker: seeker}, nil
	}
	return text{Reader: transform.NewReader(buffered, unicode.BOMOverride(decoder)), decoded: true}, nil
}

// from gives the text from an offset on. Its Reader must stand at the start.
func (t text) from(offset int64) (io.Reader, error) {
	if t.seeker != nil {
		_, err := t.seeker.Seek(offset, io.SeekStart)
		return t.seeker, err
	}
	_, err := io.CopyN(io.Discard, t.Reader, offset)
	return t.Reader, err
}

// checkText finds the signs of a wrong encoding. A decoder leaves U+FFFD for bytes that are not its own.
func checkText(data []byte, named encoding.Encoding) error {
	switch {
	case len(data) > 1 && (data[0] == 0 || data[1] == 0):
		return errZeros
	case !utf8.Valid(data):
		return errNotUTF8
	case named != nil && bytes.ContainsRune(data, utf8.RuneError):
		return errors.New("the text has bytes that its Encoding does not know: set Encoding to the file's")
	}
	return nil
}

// lineEnd finds the first LF, CRLF or CR from start on, or gives -1. A CR that ends data may
// be half a CRLF, and counts only if nothing more will come.
func lineEnd(data []byte, start int, last bool) (end, next int) {
	// Without windows, each line of a file with no LF would cost a search of all data.
	const window = 1 << 10
	for ; start < len(data); start += window {
		part := data[start:min(start+window, len(data))]
		feed := bytes.IndexByte(part, '\n')
		if feed >= 0 {
			part = part[:feed]
		}
		switch at := bytes.IndexByte(part, '\r'); {
		case at < 0 && feed < 0:
		case at < 0:
			return start + feed, start + feed + 1
		case bytes.HasPrefix(data[start+at:], []byte("\r\n")):
			return start + at, start + at + 2
		case last || start+at+1 < len(data):
			return start + at, start + at + 1
		}
	}
	return -1, -1
}

func countLines(data []byte) int64 {
	count := bytes.Count(data, []byte{'\n'})
	if bytes.IndexByte(data, '\r') >= 0 {
		count += bytes.Count(data, []byte{'\r'}) - bytes.Count(data, []byte("\r\n"))
	}
	return int64(count)
}
