package files

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
)

const (
	ledgerKey = "runs"
	// ledgerRuns bounds each list of a ledger.
	ledgerRuns = 64
)

// ledger is all that a File out remembers of the runs that it replaces files for.
// Nothing in it can expire by time, since a dead letter of any run may still be retried.
type ledger struct {
	Open  []openRun   `json:"open,omitempty"`
	Ended []record.ID `json:"ended,omitempty"`
	// Horizon is the newest run that has left Ended. Ids sort by time, so it stands for all older ones.
	Horizon record.ID `json:"horizon,omitzero"`
	// Overtaken has the files that were put in place while an older run was open, each with the run that did so.
	Overtaken map[string]record.ID `json:"overtaken,omitempty"`
}

// openRun says how to find a run's temporary files, whatever the node's settings have become.
type openRun struct {
	Run    record.ID `json:"run"`
	Result record.ID `json:"result"`
	Format string    `json:"format,omitempty"`
	// File is set if Path has no expressions, and else Under is.
	File  string `json:"file,omitempty"`
	Under string `json:"under,omitempty"`
}

func recallLedger(inlet engine.Inlet) (*ledger, error) {
	l := &ledger{Overtaken: map[string]record.ID{}}
	return l, recallJSON(inlet, ledgerKey, l)
}

func (l *ledger) save(inlet engine.Inlet) error {
	value, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return inlet.Remember(ledgerKey, value)
}

func older(a, b record.ID) bool { return bytes.Compare(a[:], b[:]) < 0 }

func (l *ledger) isOpen(run record.ID) bool {
	return slices.ContainsFunc(l.Open, func(o openRun) bool { return o.Run == run })
}

func (l *ledger) hasEnded(run record.ID) bool {
	return slices.Contains(l.Ended, run) || !l.isOpen(run) && !older(l.Horizon, run)
}

// claim gives a file to a run, unless a newer run has it already.
func (l *ledger) claim(name string, end engine.RunEnd) bool {
	if older(end.Run, l.Overtaken[keyOf(name)]) {
		return false
	}
	if older(end.Oldest, end.Run) {
		l.Overtaken[keyOf(name)] = end.Run
	}
	return true
}

// open reports whether the run is new to the ledger.
func (l *ledger) open(run openRun) bool {
	if slices.Contains(l.Open, run) {
		return false
	}
	l.Open = append(l.Open[max(len(l.Open)+1-ledgerRuns, 0):], run)
	return true
}

func (l *ledger) end(end engine.RunEnd) {
	run := end.Run
	maps.DeleteFunc(l.Overtaken, func(_ string, by record.ID) bool { return !older(end.Oldest, by) })
	l.Open = slices.DeleteFunc(l.Open, func(o openRun) bool { return o.Run == run })
	if !slices.Contains(l.Ended, run) {
		l.Ended = append(l.Ended, run)
	}
	if len(l.Ended) > ledgerRuns {
		// A run that is open must not seem to have ended, although none of its rows has come yet.
		if first := l.Ended[0]; older(l.Horizon, first) && older(first, end.Oldest) {
			l.Horizon = first
		}
		l.Ended = l.Ended[1:]
	}
}

func (n *outNode) openRun(run record.ID) openRun {
	o := openRun{Run: run, Result: n.result(run), Format: n.format.Format}
	if n.fixed != nil {
		o.File, o.Format = n.fixed.name, n.fixed.format.Name
	} else {
		o.Under = n.path.under(n.folder)
	}
	return o
}

// checkOpenRuns refuses settings under which the rows of an unfinished run would never be put in place.
func (n *outNode) checkOpenRuns() error {
	l, err := recallLedger(n.inlet)
	if err != nil {
		return err
	}
	for _, o := range l.Open {
		if now := n.openRun(o.Run); n.replaces && now.Result == o.Result && now.Format == o.Format {
			continue
		}
		var parts []string
		if err := n.folder.within(func(root *os.Root) (err error) { parts, err = o.findParts(root); return err }); err != nil {
			return err
		}
		if len(parts) > 0 {
			return flows.Problem{Field: "Path", Message: fmt.Sprintf("an unfinished run has rows in %s: let it end before you change "+
				"Path, Format or Mode, or stop the flow and move that file away", parts[0])}
		}
	}
	return nil
}

// findParts looks on the disk, since a restart forgets which files a run has written.
func (o openRun) findParts(root *os.Root) ([]string, error) {
	if o.File != "" {
		hidden := partName(o.Result, o.File)
		if _, err := root.Lstat(hidden); errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		return []string{hidden}, nil
	}
	var parts []string
	prefix := partPrefix(o.Result)
	err := fs.WalkDir(root.FS(), o.Under, func(name string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			return nil
		}
		if err == nil && strings.HasPrefix(entry.Name(), prefix) {
			parts = append(parts, name)
		}
		return err
	})
	return parts, err
}
