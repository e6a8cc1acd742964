package bolt

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"unsafe"

	"go.etcd.io/bbolt"
)

// The parts of bbolt's page layout that a check needs.
const (
	pageHeaderSize = 16 // id (8), kind (2), count (2), further pages (4)
	elementSize    = 16 // branch: offset, key size, child (8); leaf: flags, offset, key size, value size
	headerSize     = 56 // of the file, in its first two pages; a checksum follows
	freelistAt     = 32 // in such a header, the first page of the list of free ones
	commitAt       = 48 // and the number of its commit
	noFreelist     = 1<<64 - 1
	branchPage     = 1
	leafPage       = 2
	bucketFlag     = 1
)

var native = binary.NativeEndian

func mapped(tx *bbolt.Tx) []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&tx.DB().Info().Data)), tx.Size())
}

// headersWhole checks both of the file's headers. Each lies within one sector, so a power cut does not tear it.
func headersWhole(tx *bbolt.Tx) bool {
	for page := range 2 {
		header, sum := mapped(tx)[page*tx.DB().Info().PageSize+pageHeaderSize:], fnv.New64a()
		sum.Write(header[:headerSize])
		if sum.Sum64() != native.Uint64(header[headerSize:]) {
			return false
		}
	}
	return true
}

// checkPages visits every page in use, as bbolt's own scan does, but where
// damage can be survived. An offset out of bounds panics, so it needs guard.
func checkPages(tx *bbolt.Tx) (used []bool, err error) {
	info := tx.DB().Info()
	check := pageCheck{
		file: mapped(tx),
		size: uint64(info.PageSize),
		seen: make([]bool, tx.Size()/int64(info.PageSize)),
	}
	return check.seen, check.tree(uint64(tx.Cursor().Bucket().Root()), nil, nil)
}

// markOwnPages adds what bbolt needs beside the tree: the two headers, and the list of free pages if it was written.
func markOwnPages(tx *bbolt.Tx, used []bool) {
	file, size := mapped(tx), uint64(tx.DB().Info().PageSize)
	for page := range uint64(2) {
		used[page] = true
		header := file[page*size+pageHeaderSize:]
		list := native.Uint64(header[freelistAt:])
		if native.Uint64(header[commitAt:]) != uint64(tx.ID()) || list == noFreelist {
			continue
		}
		for part := range 1 + uint64(native.Uint32(file[list*size+12:])) {
			used[list+part] = true
		}
	}
}

type pageCheck struct {
	file []byte
	size uint64
	seen []bool
}

// tree checks a page and all beneath it, whose keys lie from low to before high.
func (c *pageCheck) tree(id uint64, low, high []byte) error {
	page := c.take(id)
	if page == nil {
		return fmt.Errorf("page %d has a wrong header", id)
	}
	count := int(native.Uint16(page[10:]))
	for i := range count {
		e, next := elementOf(page, i), high
		if i+1 < count {
			next = elementOf(page, i+1).key
		}
		if len(e.key) == 0 || i == 0 && bytes.Compare(e.key, low) < 0 || next != nil && bytes.Compare(e.key, next) >= 0 {
			return fmt.Errorf("the keys of page %d are out of order", id)
		}
		var err error
		if native.Uint16(page[8:]) == branchPage {
			err = c.tree(e.child, e.key, next)
		} else if e.child != 0 {
			err = c.tree(e.child, nil, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// take gives a page with its further pages, or nil if it is no branch or leaf, or overlaps another.
func (c *pageCheck) take(id uint64) []byte {
	if id >= uint64(len(c.seen)) {
		return nil
	}
	page := c.file[id*c.size:]
	kind, count, end := native.Uint16(page[8:]), native.Uint16(page[10:]), id+1+uint64(native.Uint32(page[12:]))
	if native.Uint64(page) != id || kind != leafPage && (kind != branchPage || count == 0) || end > uint64(len(c.seen)) {
		return nil
	}
	for part := id; part < end; part++ {
		if c.seen[part] {
			return nil
		}
		c.seen[part] = true
	}
	return c.file[id*c.size : end*c.size : end*c.size]
}

type element struct {
	key []byte
	// child is a branch's page, or the root of a bucket that is not inline.
	child uint64
}

func elementOf(page []byte, i int) element {
	at := page[pageHeaderSize+i*elementSize:]
	field := func(n int) uint32 { return native.Uint32(at[4*n:]) }
	if native.Uint16(page[8:]) == branchPage {
		return element{at[field(0):][:field(1)], native.Uint64(at[8:])}
	}
	e, value := element{key: at[field(1):][:field(2)]}, at[field(1):][field(2):][:field(3)]
	if field(0)&bucketFlag != 0 {
		e.child = native.Uint64(value)
	}
	return e
}
