package record

import (
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"
)

// ID names a record, an exchange or a delivery. Its text is a UUID.
type ID [16]byte

// NewID gives a version 7 UUID, so ids sort by the time given.
func NewID(at time.Time) ID {
	id := FirstIDAt(at)
	binary.BigEndian.PutUint64(id[8:], rand.Uint64()>>2|1<<63)
	return id
}

// FirstIDAt sorts before every id that NewID gives for that time or a later one.
func FirstIDAt(at time.Time) ID {
	const version, steps = 0x7000, 4096
	fraction := uint64(at.Nanosecond()) % uint64(time.Millisecond) * steps / uint64(time.Millisecond)
	var id ID
	binary.BigEndian.PutUint64(id[:], uint64(at.UnixMilli())<<16|version|fraction)
	return id
}

// IDOf gives the id that follows from some bytes.
func IDOf(data []byte) ID {
	sum := sha256.Sum256(data)
	return ID(sum[:16]).Derive(0)
}

// Derive gives the id that follows from this one and a step, such as an index
// or an offset. It runs once for each wire, so it mixes and does not hash.
func (id ID) Derive(step uint64) ID {
	high, low := binary.BigEndian.Uint64(id[:8]), binary.BigEndian.Uint64(id[8:])
	low += scramble(high ^ step)
	high += scramble(low + step)
	low += scramble(high)
	binary.BigEndian.PutUint64(id[:8], high&^0xf000|0x8000) // a version 8 UUID
	binary.BigEndian.PutUint64(id[8:], low>>2|1<<63)
	return id
}

func scramble(n uint64) uint64 {
	n = (n ^ n>>31) * 0x9e3779b97f4a7c15
	n = bits.RotateLeft64(n, 29) * 0xd6e8feb86659fd93
	return n ^ n>>32
}

// ParseID reads an id's text.
func ParseID(text string) (ID, error) {
	id, err := uuid.Parse(text)
	return ID(id), err
}

// IsZero reports whether the id is unset.
func (id ID) IsZero() bool { return id == ID{} }

func (id ID) String() string { return uuid.UUID(id).String() }

// MarshalText writes the id as a UUID.
func (id ID) MarshalText() ([]byte, error) { return uuid.UUID(id).MarshalText() }

// UnmarshalText reads a UUID.
func (id *ID) UnmarshalText(text []byte) error { return (*uuid.UUID)(id).UnmarshalText(text) }
