package files

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"strconv"
	"time"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/nodes/formats"
)

const (
	rememberEvery = time.Second
	// metaChunk is allocated at a time for the meta of many rows.
	metaChunk = 16 << 10
	// aroundRow allows for the line break and separator that a row leaves out.
	aroundRow = 8
)

// reading is one call of Produce or Handle.
type reading struct {
	*inNode
	*progress
	scope *expression.Scope
	// given is the run of the node's trigger, which whoever began it ends. Without one, the node has runs of its own.
	given record.ID
	// found is what has not been reported yet.
	found  engine.Found
	report func(engine.Found)

	// timer fills due a while after the first change that is not remembered yet.
	timer *time.Timer
	due   chan struct{}
	wait  time.Duration
	meta  []byte
}

func (r *reading) run(ctx context.Context) error {
	if r.Ending || !r.Run.IsZero() && !r.given.IsZero() {
		if err := r.end(ctx); err != nil {
			return err
		}
	}
	var err error
	if r.stdin {
		err = r.readStdin(ctx)
	} else {
		err = r.withInbox(ctx, r.scope, func(in inbox) error { return r.receive(ctx, in) })
	}
	r.Ending = err == nil && !r.Run.IsZero()
	if r.timer != nil || r.Ending {
		if failure := r.remember(); failure != nil {
			return failure
		}
	}
	if !r.Ending {
		return err
	}
	return r.end(ctx)
}

// begin remembers a run before its first row, so that no row is left in a run that never ends.
func (r *reading) begin() error {
	if !r.Run.IsZero() || !r.given.IsZero() {
		return nil
	}
	r.Run = record.NewID(time.Now())
	return r.remember()
}

func (r *reading) end(ctx context.Context) error {
	if err := r.inlet.EndRun(ctx, r.Run); err != nil {
		return err
	}
	r.Run, r.Ending = record.ID{}, false
	return r.remember()
}

// changed has the progress remembered soon.
func (r *reading) changed() {
	if r.timer == nil {
		due := r.due
		r.timer = time.AfterFunc(max(r.wait, rememberEvery), func() { due <- struct{}{} })
	}
}

func (r *reading) remember() error {
	if r.timer != nil {
		r.timer.Stop()
		r.timer, r.due = nil, make(chan struct{}, 1)
	}
	started := time.Now()
	value, err := json.Marshal(r.progress)
	if err != nil {
		return err
	}
	// With very many files this takes long, and must stay a small part of the work.
	r.wait = 20 * time.Since(started)
	r.report(r.found)
	r.found = engine.Found{}
	return r.inlet.Remember(progressKey, value)
}

func (r *reading) readStdin(ctx context.Context) error {
	format, err := r.format.Choose(standardStream)
	if err != nil {
		return err
	}
	r.status.Store("Reading standard input")
	err = r.folder.stdin.use(ctx, format, r.format.MaxBytes, func(input *rows) error { return r.feed(ctx, input, &knownFile{}) })
	r.status.Store("")
	return err
}

// readFile feeds the rows that are new in a file. Its error is errGrowing or errGone if there is nothing to do now.
func (r *reading) readFile(ctx context.Context, in inbox, was listed, format *formats.Format) error {
	name := was.name
	file, info, err := in.open(name)
	if errors.Is(err, errGrowing) {
		return err
	}
	if err != nil {
		// FTP answers alike for a file that is gone and for one that may not be read.
		if errors.Is(err, fs.ErrNotExist) && !exists(in, name) {
			return errGone
		}
		return in.cannot("read", name, err)
	}
	defer file.Close()
	is := listed{name, stampOf(info)}
	if is != was && r.settles() {
		return errGrowing
	}
	known, fresh, err := recognise(file, is, format, r.Files[keyOf(name)])
	if err != nil {
		return fileError{cannot("read", name, err)}
	}
	if known.Done {
		return nil
	}
	r.Files[keyOf(name)] = known
	// An empty new file is a result too; a file that grew by blank lines is not.
	if fresh {
		if err := r.begin(); err != nil {
			return err
		}
	}
	r.status.Store("Reading " + name)
	input, stop := &rows{name: name, format: format, id: known.ID}, make(chan struct{})
	defer close(stop)
	// What is added meanwhile is left for the next run, so a flow that appends to its own input ends.
	input.readAhead(format.NewReader(io.NewSectionReader(file, 0, known.Size), known.Place, r.format.MaxBytes), stop)
	if err = r.feed(ctx, input, known); err == nil {
		known.Done = true
		r.found.Files++
	}
	r.changed()
	return err
}

// feed runs a hop for each row, in order, and moves the place behind it.
func (r *reading) feed(ctx context.Context, input *rows, file *knownFile) error {
	metaStart := append(jsonedit.AppendString([]byte(`{"file":`), input.name), `,"line":`...)
	for {
		if len(input.left) == 0 || len(r.due) > 0 {
			if more, err := r.await(ctx, input); !more {
				return err
			}
			continue
		}
		if err := r.feedRow(ctx, input, metaStart); err != nil {
			return err
		}
		row := &input.left[0]
		if row.Err != nil && row.Next.Offset+row.Next.Seen-row.Offset > int64(len(row.Data)+aroundRow) {
			file.Clipped = true
		}
		file.Place, input.left = row.Next, input.left[1:]
		r.found.Records++
		r.changed()
	}
}

// await remembers the progress if that is due, and otherwise takes the next batch.
func (r *reading) await(ctx context.Context, input *rows) (more bool, err error) {
	batches := input.batches
	if len(input.left) > 0 {
		batches = nil
	}
	select {
	case <-ctx.Done():
		return false, ctx.Err()
	case <-r.due:
		err = r.remember()
		return err == nil, err
	case input.left, more = <-batches:
	}
	if more {
		return true, nil
	}
	if errors.Is(input.err, io.EOF) {
		return false, nil
	}
	return false, fileError{cannot("read", input.label(), input.err)}
}

func (r *reading) feedRow(ctx context.Context, input *rows, metaStart []byte) error {
	if err := r.begin(); err != nil {
		return err
	}
	row := &input.left[0]
	made := record.Record{
		// The length tells a last row that has grown from what it was.
		ID:      input.id.Derive(uint64(row.Offset)).Derive(uint64(len(row.Data))),
		Payload: row.Data, Meta: r.makeMeta(metaStart, row.Line),
		ContentType: input.format.ContentType, JSON: input.format.JSON && row.Err == nil,
		Trace: record.Trace{Run: cmp.Or(r.given, r.Run)},
	}
	if row.Err != nil {
		return r.inlet.Reject(ctx, made, record.Failed(record.TypeFormat, "%s, line %d: %v", input.label(), row.Line, row.Err))
	}
	return r.inlet.Feed(ctx, made)
}

func (r *reading) makeMeta(start []byte, line int64) []byte {
	if need := len(start) + len("9223372036854775807}"); cap(r.meta) < need {
		r.meta = make([]byte, 0, max(need, metaChunk))
	}
	meta := append(strconv.AppendInt(append(r.meta, start...), line, 10), '}')
	r.meta = meta[len(meta):]
	return meta[:len(meta):len(meta)]
}
