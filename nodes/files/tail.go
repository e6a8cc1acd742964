package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"pinflow/engine/jsonedit"
	"pinflow/nodes/formats"
)

const (
	blockSize = 4 << 10
	// noteLife is how long after its note a batch can still change a file. A later change is a person's.
	noteLife = 10 * time.Second
	// noteLayout has a fixed width, so that one note overwrites the last.
	noteLayout = "%20d %20d\n"

	byteOrderMark = "\xEF\xBB\xBF"
	space         = " \t\r\n"
)

// span is the part of a file that a batch is to fill.
type span struct{ start, end int64 }

type note struct {
	span
	written time.Time
}

func writeNote(root *os.Root, name string, batch span, sync bool) error {
	file, err := root.OpenFile(name, os.O_CREATE|os.O_WRONLY, fileMode)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := fmt.Fprintf(file, noteLayout, batch.start, batch.end); err != nil || !sync {
		return err
	}
	return file.Sync()
}

// readNote gives nil unless a crash left a whole note.
func readNote(root *os.Root, name string) *note {
	file, err := root.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil
	}
	found := &note{written: info.ModTime()}
	if _, err := fmt.Fscan(file, &found.start, &found.end); err != nil {
		return nil
	}
	return found
}

// repair cuts off the record that a crash tore. It was never acknowledged, so it will come again.
func repair(file *os.File, info os.FileInfo, format *formats.Format, last *note) error {
	size := info.Size()
	if last == nil || size < last.start || info.ModTime().Sub(last.written) > noteLife {
		return nil
	}
	torn := size < last.end
	if format.Frame.After == "" {
		if !torn {
			return nil
		}
		return insertion{at: last.start}.takeBack(file, format)
	}
	newline, err := lastIndex(file, size, func(b byte) bool { return b == '\n' })
	line := newline + 1
	// A line from before the batch is not the batch's to cut.
	if err != nil || line == size || line < last.start {
		return err
	}
	if !torn && format.JSON {
		// After a power cut the note may be older than the file's end.
		text, err := io.ReadAll(io.NewSectionReader(file, line, size-line))
		if err != nil {
			return err
		}
		torn = !jsonedit.Valid(text)
	}
	if !torn {
		return nil
	}
	return file.Truncate(line)
}

func findInsertion(file *os.File, size int64, format *formats.Format) (insertion, error) {
	if size == 0 || format == formats.Bytes {
		return insertion{at: size}, nil
	}
	head := make([]byte, min(size, blockSize))
	if _, err := file.ReadAt(head, 0); err != nil {
		return insertion{}, err
	}
	if head[0] >= 0xFE {
		return insertion{}, errors.New("it is not UTF-8 text, so rows cannot be appended: save it as UTF-8")
	}
	if format.Frame.Close != "" {
		return findListEnd(file, size, &format.Frame, bytes.TrimLeft(bytes.TrimPrefix(head, []byte(byteOrderMark)), space))
	}
	last, err := byteAt(file, size-1)
	if last == '\n' || last == '\r' || string(head) == byteOrderMark {
		return insertion{at: size}, err
	}
	return insertion{at: size, lead: format.LineEnding()}, err
}

// findListEnd gives the place behind the last item of an array or of a root element. head is the file's start, without space.
func findListEnd(file *os.File, size int64, frame *formats.Frame, head []byte) (insertion, error) {
	if len(head) == 0 && size <= blockSize {
		return insertion{}, nil
	}
	visible := func(b byte) bool { return bytes.IndexByte([]byte(space), b) < 0 }
	closing, err := lastIndex(file, size, visible)
	if err != nil {
		return insertion{}, err
	}
	want := strings.TrimSpace(frame.Close)
	closing = max(closing+1-int64(len(want)), 0)
	found := make([]byte, len(want))
	if _, err := file.ReadAt(found, closing); err != nil && !errors.Is(err, io.EOF) {
		return insertion{}, err
	}
	if string(found) != want || !bytes.HasPrefix(head, []byte(frame.Open[:1])) {
		if want != "]" {
			return insertion{}, fmt.Errorf("it holds no XML that ends in %s to append to: set Mode to Replace", want)
		}
		return insertion{}, errors.New("it holds no JSON array to append to: set Mode to Replace, or Format to jsonl")
	}
	item, err := lastIndex(file, closing, visible)
	if err != nil {
		return insertion{}, err
	}
	last, err := byteAt(file, item)
	return insertion{at: item + 1, first: last == '['}, err
}

func byteAt(file *os.File, offset int64) (byte, error) {
	var one [1]byte
	_, err := file.ReadAt(one[:], offset)
	return one[0], err
}

// lastIndex gives the offset of the last matching byte before end, or -1.
func lastIndex(file *os.File, end int64, matches func(byte) bool) (int64, error) {
	block := make([]byte, blockSize)
	for end > 0 {
		start := max(end-blockSize, 0)
		if _, err := file.ReadAt(block[:end-start], start); err != nil {
			return 0, err
		}
		for at := end - 1; at >= start; at-- {
			if matches(block[at-start]) {
				return at, nil
			}
		}
		end = start
	}
	return -1, nil
}
