package files

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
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
	l := &ledger{}
	return l, recallJSON(inlet, ledgerKey, l)
}

func (l *ledger) save(inlet engine.Inlet) error {
	value, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return inlet.Remember(ledgerKey, value)
}

func (l *ledger) hasEnded(run record.ID) bool {
	isOpen := slices.ContainsFunc(l.Open, func(o openRun) bool { return o.Run == run })
	return slices.Contains(l.Ended, run) || !isOpen && bytes.Compare(run[:], l.Horizon[:]) <= 0
}

// HasRows implements engine.RowKeeper. A run that has ended may still have files to put in place.
func (n *outNode) HasRows(run record.ID) (bool, error) {
	l, err := recallLedger(n.inlet)
	return n.stdout != nil || slices.Contains(l.Ended, run) || slices.ContainsFunc(l.Open, func(o openRun) bool { return o.Run == run }), err
}

// open reports whether the run is new to the ledger.
func (l *ledger) open(run openRun) bool {
	if slices.Contains(l.Open, run) {
		return false
	}
	l.Open = append(l.Open[max(len(l.Open)+1-ledgerRuns, 0):], run)
	return true
}

func (l *ledger) end(run record.ID) {
	l.Open = slices.DeleteFunc(l.Open, func(o openRun) bool { return o.Run == run })
	if !slices.Contains(l.Ended, run) {
		l.Ended = append(l.Ended, run)
	}
	if len(l.Ended) > ledgerRuns {
		if oldest := l.Ended[0]; bytes.Compare(oldest[:], l.Horizon[:]) > 0 {
			l.Horizon = oldest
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
