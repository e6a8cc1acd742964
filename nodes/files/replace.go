package files

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"pinflow/engine"
	"pinflow/engine/record"
)

// maxKnownRuns bounds a cache; the store has the facts.
const maxKnownRuns = 1024

// runs knows which results have been put in place.
type runs struct {
	// Rows are added under the read lock, so none goes into a file that is being renamed.
	sync.RWMutex
	ended map[record.ID]bool
}

func (r *runs) note(result record.ID, ended bool) {
	if r.ended == nil || len(r.ended) >= maxKnownRuns {
		r.ended = map[record.ID]bool{}
	}
	r.ended[result] = ended
}

// result names what a run writes to this node's Path. Nodes with the same Path share it.
func (n *outNode) result(run record.ID) record.ID { return run.Derive(n.path.key) }

// partPrefix starts the names of a result's files until its run ends.
func partPrefix(result record.ID) string { return ownPrefix + result.String() + "-" }

func partName(result record.ID, name string) string {
	return path.Join(path.Dir(name), partPrefix(result)+path.Base(name))
}

// part is the temporary file that a node used last, which saves naming it for each row.
type part struct {
	result       record.ID
	name, hidden string
}

// addToRun buffers a row of a run's result. A row that comes after the run's
// end, as a dead letter that is retried does, is added to the finished file.
func (n *outNode) addToRun(to destination, r *record.Record) (*appender, error) {
	run := r.Trace.Run
	runs, result := &n.folder.runs, n.result(run)
	runs.RLock()
	ended, known := runs.ended[result]
	if known && n.entered[result] {
		defer runs.RUnlock()
	} else {
		runs.RUnlock()
		runs.Lock()
		defer runs.Unlock()
		var err error
		if ended, err = n.enter(run); err != nil {
			return nil, err
		}
	}
	if !ended {
		last := n.lastPart.Load()
		if last == nil || last.result != result || last.name != to.name {
			last = &part{result, to.name, partName(result, to.name)}
			n.lastPart.Store(last)
		}
		to.name, to.replaces = last.hidden, last.name
	}
	return n.folder.writers.add(to, r)
}

// enter puts a run in the ledger before its first row, unless it has ended. It needs the write lock.
func (n *outNode) enter(run record.ID) (ended bool, err error) {
	l, ended, err := n.lookUp(run)
	if err == nil && !ended && l.open(n.openRun(run)) {
		err = l.save(n.inlet)
	}
	n.entered[n.result(run)] = err == nil
	return ended, err
}

// lookUp needs the write lock.
func (n *outNode) lookUp(run record.ID) (l *ledger, ended bool, err error) {
	if l, err = recallLedger(n.inlet); err != nil {
		return nil, false, err
	}
	ended = l.hasEnded(run) || n.folder.runs.ended[n.result(run)]
	n.folder.runs.note(n.result(run), ended)
	return l, ended, nil
}

// endResult puts a run's files in place. The end is stored after the last
// file is made and before the first is renamed, so that doing it all again
// cannot take a result that is already in place for a run with no rows.
func (n *outNode) endResult(end engine.RunEnd) error {
	n.folder.runs.Lock()
	defer n.folder.runs.Unlock()
	run := end.Run
	delete(n.entered, n.result(run))
	l, ended, err := n.lookUp(run)
	// A run that has ended may still have files to put in place.
	if err != nil || !end.Received && !l.isOpen(run) && !slices.Contains(l.Ended, run) {
		return err
	}
	return n.folder.within(func(root *os.Root) error {
		parts, err := n.openRun(run).findParts(root)
		if err == nil && len(parts) == 0 && !ended && !end.Failed && !n.path.perRecord {
			parts, err = n.makeEmptyPart(root, n.result(run))
		}
		if err != nil {
			return err
		}
		return n.publish(root, l, end, parts)
	})
}

// publish leaves a file as if the runs had ended in their order. A failed run's rows go beside it, since their source may not bring them again.
func (n *outNode) publish(root *os.Root, l *ledger, end engine.RunEnd, parts []string) error {
	result, names := n.result(end.Run), make([]string, len(parts))
	for i, hidden := range parts {
		if err := n.complete(hidden); err != nil {
			return err
		}
		name := path.Join(path.Dir(hidden), strings.TrimPrefix(path.Base(hidden), partPrefix(result)))
		if end.Failed {
			names[i] = name + ".failed-" + end.Run.String()
		} else if l.claim(name, end) {
			names[i] = name
		}
	}
	l.end(end)
	if err := l.save(n.inlet); err != nil {
		return err
	}
	n.folder.runs.note(result, true)
	for i, hidden := range parts {
		if names[i] == "" {
			if err := root.Remove(hidden); err != nil {
				return cannot("delete", hidden, err)
			}
		} else if err := putInPlace(root, hidden, names[i]); err != nil {
			return cannot("replace", names[i], err)
		}
	}
	return nil
}

// complete stores a temporary file's last rows, and tidies up after a crash if no row has done so since.
func (n *outNode) complete(hidden string) error {
	to, err := n.locate(hidden)
	if err != nil {
		return err
	}
	if _, err := n.folder.writers.open(to); err != nil {
		return err
	}
	return n.folder.writers.retire(hidden)
}

func (n *outNode) makeEmptyPart(root *os.Root, result record.ID) ([]string, error) {
	scope := n.scopes.Get()
	defer scope.Release()
	to, err := n.destination(scope)
	if err != nil {
		return nil, err
	}
	hidden := partName(result, to.name)
	if err := n.folder.writeAside(root, hidden, to.name, []byte(to.format.Frame.Empty())); err != nil {
		return nil, cannot("replace", to.name, err)
	}
	if err := syncEntry(root, hidden); err != nil {
		return nil, cannot("replace", to.name, err)
	}
	return []string{hidden}, nil
}

// replace gives a file new content at one stroke.
func (f *Folder) replace(name string, content []byte) error {
	err := f.within(func(root *os.Root) error {
		hidden := ownName(name, rand.Text())
		err := f.writeAside(root, hidden, name, content)
		if err == nil {
			err = putInPlace(root, hidden, name)
		}
		if err != nil {
			_ = root.Remove(hidden)
		}
		return err
	})
	if err != nil {
		return cannot("replace", name, err)
	}
	return nil
}

func (f *Folder) writeAside(root *os.Root, hidden, name string, content []byte) error {
	file, err := create(root, hidden, os.O_WRONLY|os.O_TRUNC)
	if err != nil {
		return err
	}
	defer file.Close()
	if err = inheritMode(root, file, name); err == nil {
		_, err = file.Write(content)
	}
	if err == nil {
		err = f.syncFile(file)
	}
	if err != nil {
		_ = root.Remove(hidden)
	}
	return err
}

// inheritMode keeps a private file private when another takes its place, and refuses what cannot be replaced.
func inheritMode(root *os.Root, file *os.File, replaces string) error {
	info, err := root.Stat(replaces)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errNotRegular
	}
	return file.Chmod(info.Mode().Perm() | 0o600)
}

func putInPlace(root *os.Root, hidden, name string) error {
	if err := root.Rename(hidden, name); err != nil {
		return err
	}
	return syncEntry(root, name)
}
