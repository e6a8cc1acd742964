// Package codec owns the bytes of stored values: a checksum, then varints and
// counted bytes in a fixed order. A change to them needs a new format version.
package codec

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"time"
	"unique"

	"pinflow/engine/record"
)

// ErrDamaged says that a value is not as it was written.
var ErrDamaged = errors.New("a stored value does not match its checksum or its layout")

const checksumSize = 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Writer builds one value.
type Writer struct{ buf []byte }

// NewWriter starts a value in the capacity of scratch, which may be nil.
func NewWriter(scratch []byte) Writer {
	return Writer{append(scratch[:0], 0, 0, 0, 0)}
}

// Seal gives the finished value.
func (w *Writer) Seal() []byte {
	binary.LittleEndian.PutUint32(w.buf, crc32.Checksum(w.buf[checksumSize:], castagnoli))
	return w.buf
}

// Uint writes a number that is never negative.
func (w *Writer) Uint(n uint64) { w.buf = binary.AppendUvarint(w.buf, n) }

// Int writes a number.
func (w *Writer) Int(n int64) { w.buf = binary.AppendVarint(w.buf, n) }

// Bool writes a flag.
func (w *Writer) Bool(flag bool) {
	if flag {
		w.buf = append(w.buf, 1)
	} else {
		w.buf = append(w.buf, 0)
	}
}

// Text writes a string.
func (w *Writer) Text(text string) {
	w.Uint(uint64(len(text)))
	w.buf = append(w.buf, text...)
}

// Bytes writes a slice, and keeps nil apart from empty.
func (w *Writer) Bytes(data []byte) {
	if data == nil {
		w.Uint(0)
		return
	}
	w.Uint(uint64(len(data)) + 1)
	w.buf = append(w.buf, data...)
}

// ID writes an id; one that is unset takes a byte.
func (w *Writer) ID(id record.ID) {
	w.Bool(!id.IsZero())
	if !id.IsZero() {
		w.buf = append(w.buf, id[:]...)
	}
}

// Time writes an instant to the nanosecond; the zero time takes a byte.
func (w *Writer) Time(at time.Time) {
	w.Bool(!at.IsZero())
	if !at.IsZero() {
		w.Int(at.Unix())
		w.Uint(uint64(at.Nanosecond()))
	}
}

// Reader takes a value apart. After damage it gives zeros, and Close tells.
type Reader struct {
	rest    []byte
	damaged bool
}

// NewReader checks a value's checksum and starts reading it.
func NewReader(value []byte) Reader {
	if len(value) < checksumSize || binary.LittleEndian.Uint32(value) != crc32.Checksum(value[checksumSize:], castagnoli) {
		return Reader{damaged: true}
	}
	return Reader{rest: value[checksumSize:]}
}

// Close gives ErrDamaged unless the value was whole and has been read to its end.
func (r *Reader) Close() error {
	if r.damaged || len(r.rest) > 0 {
		return ErrDamaged
	}
	return nil
}

func (r *Reader) take(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		*r = Reader{damaged: true}
		return nil
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

// Uint reads a number that is never negative.
func (r *Reader) Uint() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		*r = Reader{damaged: true}
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// Int reads a number.
func (r *Reader) Int() int64 {
	zigzag := r.Uint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// Len reads the length of a list whose items take a byte or more.
func (r *Reader) Len() int {
	n := r.Uint()
	if n > uint64(len(r.rest)) {
		*r = Reader{damaged: true}
		return 0
	}
	return int(n)
}

// Bool reads a flag.
func (r *Reader) Bool() bool { return r.Uint() != 0 }

// Text reads a string.
func (r *Reader) Text() string { return string(r.take(r.Uint())) }

// name reads a string that many values share, without a copy for each.
func (r *Reader) name() string { return unique.Make(string(r.take(r.Uint()))).Value() }

// Bytes reads a slice, which points into the value.
func (r *Reader) Bytes() []byte {
	n := r.Uint()
	if n == 0 {
		return nil
	}
	return r.take(n - 1)
}

// ID reads an id.
func (r *Reader) ID() (id record.ID) {
	if r.Bool() {
		copy(id[:], r.take(uint64(len(id))))
	}
	return id
}

// Time reads an instant, in UTC.
func (r *Reader) Time() time.Time {
	if !r.Bool() {
		return time.Time{}
	}
	return time.Unix(r.Int(), int64(r.Uint())).UTC()
}
