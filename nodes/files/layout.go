package files

import (
	"io"
	"os"

	"pinflow/engine/record"
	"pinflow/nodes/formats"
)

// take buffers a record's rows. The first record of a new CSV file decides its columns.
func (a *appender) take(r *record.Record) error {
	layout := a.layout.Load()
	if begun := layout.Begin(r.Payload); begun != layout {
		a.layout.CompareAndSwap(layout, begun)
		layout = a.layout.Load()
	}
	row, err := layout.Encode(r.Payload, r.JSON)
	if err != nil {
		return unfit{err}
	}
	return a.add(&layout.Frame, row)
}

// unfit is why a record cannot be written in a format.
type unfit struct{ error }

func (u unfit) Unwrap() []error {
	return []error{record.Failed(record.TypeFormat, "%v", u.error), u.error}
}

// study finds how the file is laid out, and where its next rows go.
func (a *appender) study(file *os.File, size int64) (err error) {
	if a.found, err = a.format.Continue(io.NewSectionReader(file, 0, size)); err != nil {
		return err
	}
	a.layout.CompareAndSwap(nil, a.found)
	if a.format.HasHeader() && a.found == a.format {
		a.next = insertion{}
		return nil
	}
	a.next, err = findInsertion(file, size, a.found)
	return err
}

// fit gives a batch as the file needs it, in case someone has changed its header since the rows were taken.
func (a *appender) fit(batch []byte) (*formats.Frame, []byte, error) {
	layout := a.layout.Load()
	if a.next.at == 0 {
		a.found = layout
	}
	batch, err := a.found.Adopt(batch, layout)
	return &layout.Frame, batch, err
}
