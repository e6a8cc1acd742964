package files

import (
	"io"
	"sync"
	"sync/atomic"
	"time"

	"pinflow/engine/record"
	"pinflow/nodes/formats"
)

// stdoutDelay is too short to notice, and long enough to gather rows for one write.
const stdoutDelay = 2 * time.Millisecond

type standardOutput struct {
	buffer
	listsMu sync.Mutex
	// lists are the runs whose array is open.
	lists map[record.ID]bool
	// tables are the CSV formats whose header is out, by key.
	tables map[string]*formats.Format
}

func newStandardOutput(w io.Writer, held *atomic.Int64) *standardOutput {
	s := &standardOutput{lists: map[record.ID]bool{}, tables: map[string]*formats.Format{}}
	s.eager, s.held = stdoutDelay, held
	s.store = func(batch []byte) (int, error) {
		n, err := w.Write(batch)
		if err != nil {
			err = cannot("write", "standard output", err)
		}
		return n, err
	}
	return s
}

// write makes one array of a run's rows if the format is a list, and a line of any other record.
func (s *standardOutput) write(format *formats.Format, r *record.Record) error {
	if s.held.Load() > maxHeldBytes {
		if err := s.Sync(); err != nil {
			return err
		}
	}
	if format.HasHeader() {
		return s.writeTable(format, r)
	}
	row, err := format.Encode(r.Payload, r.JSON)
	if err != nil {
		return unfit{err}
	}
	frame, run := format.Frame, r.Trace.Run
	if frame.Close == "" {
		return s.add(&frame, row)
	}
	if run.IsZero() {
		return s.add(&formats.JSONLines.Frame, row)
	}
	s.listsMu.Lock()
	defer s.listsMu.Unlock()
	if !s.lists[run] {
		frame.Between = frame.Open
	}
	err = s.add(&frame, row)
	s.lists[run] = s.lists[run] || err == nil
	return err
}

// writeTable writes the header once, however many runs follow.
func (s *standardOutput) writeTable(format *formats.Format, r *record.Record) error {
	s.listsMu.Lock()
	defer s.listsMu.Unlock()
	var frame formats.Frame
	table := s.tables[format.Key]
	if table == nil {
		table = format.Begin(r.Payload)
		frame.Before = table.Frame.Open
	}
	row, err := table.Encode(r.Payload, r.JSON)
	if err != nil {
		return unfit{err}
	}
	if err = s.add(&frame, row); err == nil && frame.Before != "" {
		s.tables[format.Key] = table
	}
	return err
}

func (s *standardOutput) endRun(format *formats.Format, run record.ID) error {
	s.listsMu.Lock()
	defer s.listsMu.Unlock()
	if s.lists[run] && format.Frame.Close != "" {
		if err := s.add(&formats.Bytes.Frame, []byte(format.Frame.Close)); err != nil {
			return err
		}
		delete(s.lists, run)
	}
	return s.Sync()
}
