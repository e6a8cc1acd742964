package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"pinflow/nodes/formats"
	"pinflow/nodes/remote"
)

// doneFolder is where files are moved to, beside where they were, unless MoveTo names a folder.
const doneFolder = "done"

// receipt is how one look at a folder went.
type receipt struct {
	matched, growing int
	anyNew           bool
	// troubles are those of single files, which stay where they are.
	troubles []error
}

// note gives back an error that ends the run.
func (c *receipt) note(err error) error {
	if _, single := errors.AsType[fileError](err); single {
		c.troubles = append(c.troubles, err)
	} else if errors.Is(err, errGrowing) {
		c.growing++
	} else if !errors.Is(err, errGone) {
		return err
	}
	return nil
}

func (c *receipt) err() error {
	if len(c.troubles) < 2 {
		return errors.Join(c.troubles...)
	}
	failure := *asFailure(c.troubles[0])
	failure.Message += fmt.Sprintf(" (the first of %d files that failed)", len(c.troubles))
	return &failure
}

func (c *receipt) status(pattern string) string {
	switch {
	case c.matched == 0:
		return "No file matches " + pattern
	case c.growing > 0:
		return fmt.Sprintf("Still being written, and left for the next run: %d of %d files", c.growing, c.matched)
	case !c.anyNew:
		return "Nothing new to read"
	}
	return "All read"
}

// receive reads the files that match, and moves or deletes them in batches.
func (r *reading) receive(ctx context.Context, in inbox) error {
	files, err := r.match(in)
	if err != nil {
		return err
	}
	// A file that fits no format stops the run before it has done half its work.
	chosen := make(map[string]*formats.Format, len(files))
	for _, file := range files {
		if chosen[file.name], err = r.format.Choose(file.name); err != nil {
			return err
		}
	}
	r.forgetGone(in, chosen)
	result := receipt{matched: len(files)}
	if r.remote != nil && !r.rules.tidies() {
		// A closer look would cost a download. A file is never moved or deleted on so little evidence.
		files = slices.DeleteFunc(files, func(file listed) bool { return r.looksRead(file, chosen[file.name]) })
	}
	before := len(files)
	if files, err = r.settled(ctx, in, files); err != nil {
		return err
	}
	result.growing = before - len(files)
	for batch := range slices.Chunk(files, max(r.rules.BatchSize, 1)) {
		if err := r.receiveBatch(ctx, in, batch, chosen, &result); err != nil {
			return err
		}
	}
	r.status.Store(result.status(r.path))
	return result.err()
}

func (r *reading) receiveBatch(ctx context.Context, in inbox, batch []listed, chosen map[string]*formats.Format, result *receipt) error {
	var read []string
	for _, file := range batch {
		if err := ctx.Err(); err != nil {
			return err
		}
		result.anyNew = result.anyNew || !r.looksRead(file, chosen[file.name])
		if err := r.readFile(ctx, in, file, chosen[file.name]); err == nil {
			read = append(read, file.name)
		} else if err = result.note(err); err != nil {
			return err
		}
	}
	if len(read) == 0 || !r.rules.tidies() {
		return nil
	}
	// This returns once all that was fed is on disk.
	if err := r.remember(); err != nil {
		return err
	}
	for _, name := range read {
		if err := result.note(r.tidy(in, name)); err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) looksRead(file listed, format *formats.Format) bool {
	known := r.Files[keyOf(file.name)]
	return known != nil && known.Done && known.Format == format.Key && known.stamp() == file.stamp && file.modified != 0
}

// forgetGone keeps the place in a file that is still there, although Path no longer matches it.
func (r *reading) forgetGone(in inbox, matching map[string]*formats.Format) {
	for key := range r.Files {
		if name := nameOf(key); matching[name] == nil {
			if _, err := in.stat(name); errors.Is(err, fs.ErrNotExist) {
				delete(r.Files, key)
				r.changed()
			} else if err != nil && r.remote != nil && !remote.Refused(err) {
				return // the connection is gone
			}
		}
	}
}

// settled looks a second time, and gives the files that have not changed meanwhile.
func (r *reading) settled(ctx context.Context, in inbox, files []listed) ([]listed, error) {
	wait := r.settleTime()
	if len(files) == 0 || !r.settles() {
		return files, nil
	}
	// Only the local clock can be trusted to say how long a file has been quiet.
	if r.remote == nil {
		youngest := slices.MaxFunc(files, func(a, b listed) int { return cmp.Compare(a.modified, b.modified) })
		if wait -= max(time.Since(time.Unix(0, youngest.modified)), 0); wait <= 0 {
			return files, nil
		}
	}
	select {
	case <-time.After(wait):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	again, err := r.match(in)
	same := make(map[listed]bool, len(again))
	for _, file := range again {
		same[file] = true
	}
	return slices.DeleteFunc(files, func(file listed) bool { return !same[file] }), err
}

// tidy moves or deletes a file that has been read, unless there is more in it by now.
func (r *reading) tidy(in inbox, name string) error {
	known, verb := r.Files[keyOf(name)], "move"
	info, err := in.stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
	case stampOf(info) != known.stamp():
		return errGrowing
	case r.rules.After == afterMove:
		err = r.moveAside(in, name)
	case known.Clipped:
		r.log.Warn().Str("file", name).Msg("the file is moved to " + doneFolder + " and not deleted, since a dead letter holds only the start of one of its rows")
		err = r.moveAside(in, name)
	default:
		verb, err = "delete", in.remove(name)
	}
	if err != nil {
		return in.cannot(verb, name, err)
	}
	delete(r.Files, keyOf(name))
	r.changed()
	return nil
}

// moveAside replaces no earlier file: a name that is taken gets the time, and if need be a number.
func (r *reading) moveAside(in inbox, name string) error {
	to := path.Join(cmp.Or(r.rules.MoveTo, path.Join(path.Dir(name), doneFolder)), path.Base(name))
	extension := path.Ext(to)
	dated := strings.TrimSuffix(to, extension) + time.Now().UTC().Format("-20060102-150405")
	for try := 1; ; try++ {
		if _, err := in.stat(to); errors.Is(err, fs.ErrNotExist) {
			return in.move(name, to)
		} else if err != nil {
			return err
		}
		if to = dated + extension; try > 1 {
			to = fmt.Sprintf("%s-%d%s", dated, try, extension)
		}
	}
}
