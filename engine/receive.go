package engine

import (
	"slices"
	"sync"

	"pinflow/engine/record"
)

// A receiver is a node with the trait Source and the pin Input. It is called with a trigger, and before it
// returns it feeds each row through its own Inlet, with the hop's Context and the trigger's Trace.Run.
//
// Its error is the run's failure and makes no dead letter, so it must leave what it has not fed for the next call.
// After a deploy, stop or crash it is called again with the same Trace.Run, and goes on from what it remembered.
// The schedule ends the run. A trigger from any other source has no Trace.Run.

// Found is what a receiver has found.
type Found struct {
	Files   int64 `json:"files"`
	Records int64 `json:"records"`
}

// Found adds to what the node that owns a pin has found for a run. Call it at least once, if need be with
// nothing, and just before each Remember with what is new since: the two are stored together, which keeps the
// numbers exact across a crash. The rest is stored with the hop, even if the node then fails.
func (h *Hop) Found(out *Output, run record.ID, found Found) {
	if !run.IsZero() && run != record.EndedRun {
		if !slices.Contains(h.finders, out.node.state) {
			h.finders = append(h.finders, out.node.state)
		}
		out.node.state.findings.add(run, found)
	}
}

// Called reports whether anything is wired to one of the node's input pins.
func (s *Setup) Called() bool { return s.node.called }

// findings are what a node has found and not yet staged.
type findings struct {
	mu    sync.Mutex
	byRun map[record.ID]Found
}

func (f *findings) add(run record.ID, found Found) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byRun == nil {
		f.byRun = map[record.ID]Found{}
	}
	before := f.byRun[run]
	f.byRun[run] = Found{Files: before.Files + found.Files, Records: before.Records + found.Records}
}

// StageFindings moves what the node has found into a unit.
func (s *NodeState) StageFindings(unit *Unit) {
	s.findings.mu.Lock()
	defer s.findings.mu.Unlock()
	for run, found := range s.findings.byRun {
		unit.Conditions = append(unit.Conditions, func(cells *Cells, _ *Unit) {
			if Read[Tally](cells, TallyCell(run)).Open {
				tally := Edit[Tally](cells, TallyCell(run))
				tally.Received, tally.Files, tally.Records = true, tally.Files+found.Files, tally.Records+found.Records
			}
		})
	}
	s.findings.byRun = nil
}

// StageFindings stages what the hop's receivers have found, for a condition that follows to read. End does so too.
func (h *Hop) StageFindings() {
	for _, finder := range h.finders {
		finder.StageFindings(h.unit)
	}
}
