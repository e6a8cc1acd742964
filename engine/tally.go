package engine

import "pinflow/engine/record"

// The kinds of the cells that count a run.
const (
	TallyKind = "tally"
	// LossKind has a cell for each record that gave up, so that none counts twice. Its id starts with the run's.
	LossKind = "loss"
)

// Tally is what a run has come to so far. Only a run that opens its TallyCell is counted.
type Tally struct {
	Open bool `json:"open,omitempty"`
	// Received says that a receiver has reported.
	Received bool `json:"received,omitempty"`
	Found
	GaveUp int64 `json:"gaveUp"`
	// TriggerLost is why the trigger gave up, or a part of it. The trigger has the run's id.
	TriggerLost string `json:"triggerLost,omitempty"`
}

// TallyCell names the cell of a run's Tally.
func TallyCell(run record.ID) Cell { return Cell{Kind: TallyKind, ID: run.String()} }

// Lose counts a record that has ended without success in its run, once for all its parts and repeats.
func (c *Cells) Lose(trace record.Trace, why error) {
	if trace.Run.IsZero() || !Read[Tally](c, TallyCell(trace.Run)).Open {
		return
	}
	if trace.Correlation == trace.Run {
		Edit[Tally](c, TallyCell(trace.Run)).TriggerLost = why.Error()
		return
	}
	if loss := (Cell{Kind: LossKind, ID: trace.Run.String() + "/" + trace.Correlation.String()}); !*Read[bool](c, loss) {
		*Edit[bool](c, loss) = true
		Edit[Tally](c, TallyCell(trace.Run)).GaveUp++
	}
}

// losses yields what gives up in a unit, by its conditions too once they are resolved.
func (u *Unit) losses(yield func(record.Trace, *record.Error) bool) {
	for dead := range u.DeadLetters() {
		if !yield(dead.Record.Trace, dead.Error) {
			return
		}
	}
	for part := range u.Parts {
		for i := range part.Entries {
			if e := &part.Entries[i]; e.GaveUp && !yield(e.Record.Trace, e.Record.Error) {
				return
			}
		}
	}
}

// LosesInRun reports whether resolving the unit can change a Tally, even if it has no conditions.
func (u *Unit) LosesInRun() bool {
	for trace, why := range u.losses {
		if why != nil && !trace.Run.IsZero() {
			return true
		}
	}
	return false
}
