package files

import (
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strings"
	"unicode/utf8"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/nodes/formats"
)

const progressKey = "progress"

// progress is all that a File in remembers. It is one value, so that a run and its places change together.
type progress struct {
	// Run has begun and not ended. Ending says that all its rows were read.
	Run    record.ID             `json:"run,omitzero"`
	Ending bool                  `json:"ending,omitempty"`
	Files  map[string]*knownFile `json:"files"`
}

func recall(inlet engine.Inlet) (*progress, error) {
	p := &progress{Files: map[string]*knownFile{}}
	return p, recallJSON(inlet, progressKey, p)
}

// InRun implements engine.RunSource.
func (n *inNode) InRun(run record.ID) (bool, error) {
	var p struct{ Run record.ID }
	err := recallJSON(n.inlet, progressKey, &p)
	return p.Run == run, err
}

// recallJSON leaves into as it is if nothing was remembered.
func recallJSON(inlet engine.Inlet, key string, into any) error {
	stored, err := inlet.Recall(key)
	if err != nil || stored == nil {
		return err
	}
	return json.Unmarshal(stored, into)
}

// knownFile is a file as it was last seen, and the place in it.
type knownFile struct {
	// ID is what its rows' ids follow from. It stays while the file only grows.
	ID       record.ID `json:"id"`
	Format   string    `json:"format"`
	Size     int64     `json:"size"`
	Modified int64     `json:"modified"`
	// Blocks is a hash of the first and the last block of Size bytes.
	Blocks record.ID     `json:"blocks"`
	Place  formats.Place `json:"place,omitzero"`
	Done   bool          `json:"done,omitempty"`
	// Clipped says that a dead letter holds only the start of one of its rows.
	Clipped bool `json:"clipped,omitempty"`
}

func (k *knownFile) stamp() stamp { return stamp{k.Size, k.Modified} }

// escaped starts the key of a name that is no UTF-8, which JSON would not give back. No name holds it.
const escaped = "\x00"

// keyOf gives a file's key in Files.
func keyOf(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	return escaped + url.PathEscape(name)
}

func nameOf(key string) string {
	if name, isEscaped := strings.CutPrefix(key, escaped); isEscaped {
		key, _ = url.PathUnescape(name)
	}
	return key
}

// recognise compares a file with what is known of it. One that has changed other than by growing is fresh.
func recognise(file io.ReaderAt, is listed, format *formats.Format, known *knownFile) (now *knownFile, fresh bool, err error) {
	now = &knownFile{Format: format.Key, Size: is.size, Modified: is.modified}
	if now.Blocks, err = hashBlocks(file, now.Size); err != nil {
		return nil, false, err
	}
	if known != nil && known.Format == now.Format {
		if known.Size == now.Size && known.Modified == now.Modified && known.Blocks == now.Blocks {
			return known, false, nil
		}
		if known.Size < now.Size {
			if before, err := hashBlocks(file, known.Size); err == nil && before == known.Blocks {
				now.ID, now.Place, now.Clipped = known.ID, known.Place, known.Clipped
				return now, false, nil
			}
		}
	}
	now.ID = record.IDOf(fmt.Appendf(nil, "%s %d %d %s", is.name, now.Size, now.Modified, now.Blocks))
	return now, true, nil
}

func hashBlocks(file io.ReaderAt, size int64) (record.ID, error) {
	length := min(size, blockSize)
	blocks := make([]byte, 2*length)
	if _, err := file.ReadAt(blocks[:length], 0); err != nil {
		return record.ID{}, err
	}
	_, err := file.ReadAt(blocks[length:], size-length)
	return record.IDOf(blocks), err
}
