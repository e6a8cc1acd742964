package jsonedit

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
)

// SkipSpace gives the offset of the first byte from i on that is not white space.
func SkipSpace(data []byte, i int) int {
	const spaces uint64 = 1<<' ' | 1<<'\t' | 1<<'\r' | 1<<'\n'
	for i < len(data) && data[i] <= ' ' && spaces>>data[i]&1 != 0 {
		i++
	}
	return i
}

// Trim takes the white space off both ends of a document.
func Trim(doc []byte) []byte { return bytes.Trim(doc, " \t\r\n") }

// End gives the offset after the value that starts at i.
func End(data []byte, i int) int {
	switch data[i] {
	case '"':
		end, _ := textEnd(data, i)
		return end
	case '{', '[':
		return containerEnd(data, i)
	}
	for i < len(data) && data[i] > ' ' && data[i] != ',' && data[i]|0x20 != '}' {
		i++
	}
	return i
}

func textEnd(data []byte, i int) (end int, escaped bool) {
	for i++; ; {
		if i+8 <= len(data) {
			stops := textStops(binary.LittleEndian.Uint64(data[i : i+8]))
			if stops == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(stops) >> 3
		}
		switch data[i] {
		case '"':
			return i + 1, escaped
		case '\\':
			i, escaped = i+1, true
		}
		i++
	}
}

// containerEnd leaps from one closing bracket to the next. A stretch between two that has
// no opening bracket, no escape and an even number of quotes needs no closer look,
// and the searches that show this use vector instructions.
func containerEnd(data []byte, i int) int {
	opener, closer := data[i], data[i]+2
	i++
	for depth := 1; depth > 0; {
		stretch := data[i : i+bytes.IndexByte(data[i:], closer)+1]
		end := i + len(stretch)
		if bytes.IndexByte(stretch, opener) < 0 && bytes.IndexByte(stretch, '\\') < 0 && bytes.Count(stretch, []byte{'"'})%2 == 0 {
			i, depth = end, depth-1
			continue
		}
		for i < end {
			switch data[i] {
			case '"':
				i, _ = textEnd(data, i)
				continue
			case opener:
				depth++
			case closer:
				depth--
			}
			i++
		}
	}
	return i
}

// member is where a member of an object, or an item of a list, lies. An item's key is empty.
type member struct {
	start, keyEnd, value, end int
	escaped                   bool
}

func (m *member) key(data []byte) []byte {
	if m.escaped {
		return Unquote(data[m.start:m.keyEnd])
	}
	return data[m.start+1 : m.keyEnd-1]
}

// next moves on to the member after m, which at first ends just behind the opening bracket.
func (m *member) next(data []byte, inObject bool) bool {
	i := SkipSpace(data, m.end)
	if data[i] == ',' {
		i = SkipSpace(data, i+1)
	} else if data[i]|0x20 == '}' {
		return false
	}
	m.start, m.keyEnd = i, i
	if inObject {
		i, m.escaped = textEnd(data, i)
		if m.keyEnd = i; data[i] != ':' {
			i = SkipSpace(data, i)
		}
		i = SkipSpace(data, i+1)
	}
	if m.value = i; data[i] == '"' { // the common case, without a call
		m.end, _ = textEnd(data, i)
	} else {
		m.end = End(data, i)
	}
	return true
}

func appendMembers(members []member, data []byte) []member {
	at := SkipSpace(data, 0)
	if at == len(data) || data[at]|0x20 != '{' {
		return members
	}
	// Members are filled in place: copying one that was just written stalls the processor.
	for end := at + 1; ; {
		members = append(members, member{})
		m := &members[len(members)-1]
		if m.end = end; !m.next(data, data[at] == '{') {
			return members[:len(members)-1]
		}
		end = m.end
	}
}

// Members yields the keys and values of an object, or the items of a list with nil keys.
func Members(container []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		at := SkipSpace(container, 0)
		inObject := container[at] == '{'
		for m := (member{end: at + 1}); m.next(container, inObject); {
			var key []byte
			if inObject {
				key = m.key(container)
			}
			if !yield(key, container[m.value:m.end:m.end]) {
				return
			}
		}
	}
}

// Kind names a value's type for a message, such as "a list".
func Kind(value []byte) string {
	switch first(value) {
	case '{':
		return "an object"
	case '[':
		return "a list"
	case '"':
		return "text"
	case 't', 'f':
		return "a boolean"
	case 'n', 0:
		return "nothing"
	}
	return "a number"
}

// first gives the byte that tells a value's type, or 0 if there is no value.
func first(value []byte) byte {
	if at := SkipSpace(value, 0); at < len(value) {
		return value[at]
	}
	return 0
}
