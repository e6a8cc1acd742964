package files

import (
	"cmp"
	"os"
	"path"
	"sync/atomic"

	"pinflow/engine/record"
	"pinflow/nodes/formats"
)

// destination is a file and how it is written.
type destination struct {
	folder *Folder
	name   string
	format *formats.Format
	// replaces is the file whose place this one will take, if any.
	replaces string
	// lasting files get many rows, so their note stays between batches.
	lasting bool
}

// appender adds batches to the end of one file. It opens the file for each
// batch, so it holds no descriptor and follows a file that is moved away.
//
// While a batch is written, a note beside the file says where it goes. That is
// how a crash's torn record is told from a line that a person left open.
type appender struct {
	buffer
	destination
	note string
	// layout is the format of the buffered rows, and found that of the file: each with its header, if it has one.
	layout atomic.Pointer[formats.Format]
	found  *formats.Format
	// left is the file as the last batch left it, and next is where the next one goes.
	left os.FileInfo
	next insertion
	// undo is a batch that failed and could not be taken back at the time.
	undo *insertion
	// listed says that the file's name has been synced.
	listed bool
}

// newAppender makes or repairs the file at once, so that a bad path fails a record and not a commit.
func newAppender(to destination, held *atomic.Int64) (*appender, error) {
	a := &appender{destination: to, note: ownName(to.name, record.IDOf([]byte(path.Base(to.name))).String()+".note")}
	a.store, a.held = a.write, held
	return a, a.withFile(func(root *os.Root, file *os.File) error {
		if to.replaces == "" {
			return nil
		}
		err := inheritMode(root, file, to.replaces)
		if err != nil && a.left.Size() == 0 {
			_ = root.Remove(to.name)
		}
		return err
	})
}

// withFile hands over the file once a.next is known.
func (a *appender) withFile(work func(root *os.Root, file *os.File) error) error {
	err := a.folder.within(func(root *os.Root) error {
		file, err := create(root, a.name, os.O_RDWR|os.O_APPEND)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := a.locate(root, file); err != nil {
			return err
		}
		return work(root, file)
	})
	if err != nil {
		return cannot("write", cmp.Or(a.replaces, a.name), err)
	}
	return nil
}

// locate looks at the file's end, unless nothing has touched it since the last batch.
func (a *appender) locate(root *os.Root, file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	same := a.left != nil && os.SameFile(info, a.left)
	switch {
	case a.undo != nil && same && info.Size() >= a.undo.at:
		err = a.undo.takeBack(file, a.format)
	case same && info.Size() == a.left.Size() && info.ModTime().Equal(a.left.ModTime()):
		return nil
	case a.left == nil:
		err = repair(file, info, a.format, readNote(root, a.note))
	}
	if err != nil {
		return err
	}
	a.undo = nil
	if info, err = file.Stat(); err != nil {
		return err
	}
	if err = a.study(file, info.Size()); err != nil {
		return err
	}
	a.left, a.listed = info, a.listed && same
	return nil
}

func (a *appender) write(batch []byte) (int, error) {
	err := a.withFile(func(root *os.Root, file *os.File) error {
		at := a.next
		frame, rows, err := a.fit(batch)
		if err != nil {
			return err
		}
		if err := a.insert(root, file, frame, rows); err != nil {
			// Without the room to take it back now, the next try starts with that.
			_ = at.takeBack(file, a.format)
			a.undo = &at
			return err
		}
		// The batch is safe, and so is a note that stays as it was.
		if end := a.left.Size(); a.lasting {
			_ = writeNote(root, a.note, span{end, end}, false)
		} else {
			_ = root.Remove(a.note)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return len(batch), nil
}

func (a *appender) insert(root *os.Root, file *os.File, frame *formats.Frame, batch []byte) error {
	at := a.next
	// A list loses its closing bracket for a moment, and a torn CSV row looks whole, so their note must be on disk first.
	reopens := frame.Close != "" && at.at > 0 || a.format.HasHeader()
	if err := writeNote(root, a.note, span{at.at, at.end(frame, batch)}, reopens); err != nil {
		return err
	}
	if !a.listed || reopens && !a.lasting {
		if err := syncEntry(root, a.name); err != nil {
			return err
		}
		a.listed = true
	}
	if frame.Close != "" || at.at == 0 && a.format.HasHeader() {
		if err := file.Truncate(at.at); err != nil {
			return err
		}
	}
	if err := at.write(file, frame, batch); err != nil {
		return err
	}
	if err := a.folder.syncFile(file); err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil {
		a.left, a.next = info, insertion{at: info.Size() - int64(len(frame.Close))}
	}
	return err
}

func (a *appender) dropNote() {
	// A note that stays describes a finished batch, and does no harm.
	_ = a.folder.within(func(root *os.Root) error { return root.Remove(a.note) })
}

func writeText(file *os.File, text string) error {
	if text == "" {
		return nil
	}
	_, err := file.WriteString(text)
	return err
}

// insertion is where rows go in a file.
type insertion struct {
	at int64
	// lead ends a last line that was left open.
	lead string
	// first says that a list is there with no item yet.
	first bool
}

// start gives what goes before a batch, and the batch without a separator that nothing precedes.
func (i insertion) start(frame *formats.Frame, batch []byte) (string, []byte) {
	switch {
	case i.at == 0:
		return frame.Open, frame.First(batch)
	case i.first:
		return "", frame.First(batch)
	}
	return i.lead, batch
}

func (i insertion) end(frame *formats.Frame, batch []byte) int64 {
	lead, rows := i.start(frame, batch)
	return i.at + int64(len(lead)+len(rows)+len(frame.Close))
}

func (i insertion) write(file *os.File, frame *formats.Frame, batch []byte) error {
	lead, rows := i.start(frame, batch)
	if err := writeText(file, lead); err != nil {
		return err
	}
	if _, err := file.Write(rows); err != nil {
		return err
	}
	return writeText(file, frame.Close)
}

// takeBack removes whatever was written at the insertion, and closes a list again.
func (i insertion) takeBack(file *os.File, format *formats.Format) error {
	if err := file.Truncate(i.at); err != nil || i.at == 0 {
		return err
	}
	return writeText(file, format.Frame.Close)
}
