package schedule

import (
	"pinflow/engine"
	"pinflow/engine/record"
)

// Rehearsal is a run in a dry run, which has neither lease nor history.
type Rehearsal struct{ run }

// Rehearse starts a run in a hop. The trigger has the given payload, or else the usual one.
func Rehearse(h *engine.Hop, out *engine.Output, manual bool, payload []byte) *Rehearsal {
	now := h.Now().UTC()
	r := &Rehearsal{run{RunAttempt: RunAttempt{RunID: record.NewID(now), Manual: manual}, Began: now}}
	h.When(func(cells *engine.Cells, _ *engine.Unit) {
		engine.Edit[engine.Tally](cells, engine.TallyCell(r.RunID)).Open = true
	})
	trigger := r.trigger()
	if len(payload) > 0 {
		trigger.Payload = payload
	}
	if branch := h.RunSource(out, trigger); branch.Error != nil {
		r.Error = recordFailure(h, branch)
	}
	return r
}

// End calls Done. No record of the run may wait any more.
func (r *Rehearsal) End(h *engine.Hop, done *engine.Output, cells *engine.Cells) {
	r.settle(*engine.Read[engine.Tally](cells, engine.TallyCell(r.RunID)), h.Now())
	callDone(h, done, r.run)
}
