package trial

import (
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"pinflow/engine"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime/schedule"
)

// timed is a source that starts by the clock. Next is zero if no time is left.
type timed interface {
	Next(after time.Time) time.Time
}

// openRun is a schedule's run whose records may still wait.
type openRun struct {
	*schedule.Rehearsal
	node string
	// latest is when its last hop so far ended.
	latest time.Duration
}

// planSources plans what the test sends and, if it has a length, the first tick of each timed source.
func (r *run) planSources() {
	for _, sent := range r.test.Send {
		r.plan(heldEntry{due: sent.At, act: func() { r.send(sent, true) }})
	}
	for _, node := range r.Flow.Nodes {
		if source, ticks := r.graph.Node(node.ID).(timed); ticks && r.test.For > 0 {
			r.planTick(node.ID, source, 0)
		}
	}
}

func (r *run) planTick(node string, source timed, after time.Duration) {
	next := source.Next(r.test.Start.Add(after))
	if due := next.Sub(r.test.Start); !next.IsZero() && due <= r.test.For {
		r.plan(heldEntry{due: due, act: func() {
			r.planTick(node, source, due)
			r.send(flows.TestRecord{To: flows.PinRef{Node: node, Pin: engine.OutputPin}}, false)
		}})
	}
}

func (r *run) recordOf(given flows.TestRecord) record.Record {
	return withPayload(record.Record{ID: record.NewID(r.clock()), Meta: given.Meta}, given.Payload)
}

// send runs a record's first hop.
func (r *run) send(sent flows.TestRecord, manual bool) {
	node, h := sent.To.Node, r.graph.Begin(r.ctx)
	out, traits := r.graph.Pin(node, sent.To.Pin), r.types[node].Traits
	if r.enters(sent.To) {
		out, traits = r.graph.Output(startID+sent.To.String()), flows.Traits{}
	}
	if traits.Scheduled && sent.To.Pin == engine.OutputPin && r.Test != nil {
		opened := schedule.Rehearse(h, out, manual, sent.Payload)
		r.finish(h)
		r.runs = append(r.runs, openRun{opened, node, r.now})
		return
	}
	sample := r.recordOf(sent)
	if button, ok := r.graph.Node(node).(engine.Injector); ok && len(sent.Payload) == 0 {
		var err error
		if sample, err = button.Injection(nil); err != nil {
			r.failed(record.AsError(err), nil)
			h.RecordOnce(h.Unreadable(out, sample, record.AsError(err)), engine.Dead, engine.NobodyTookIt)
			r.finish(h)
			return
		}
		sample.Meta = sent.Meta
	}
	branch := h.RunSource(out, sample)
	if branch.Error != nil && !traits.Answers {
		h.RecordOnce(branch, engine.Dead, engine.NobodyTookIt)
	}
	reply := r.finish(h)
	switch {
	case !traits.Answers:
	case branch.Error != nil:
		r.add(Step{Kind: Refused, Node: node, Error: shown(branch.Error)}, &sample)
	case reply != nil:
		r.add(Step{Kind: Replied, Node: node, Status: reply.Status, Text: headerLines(reply)}, &record.Record{ID: sample.ID, Payload: reply.Body})
	default:
		r.add(Step{Kind: Accepted, Node: node}, nil)
	}
}

// receiver stands in for a source that is called, and gives each record of its answer a hop of its own.
func (r *run) receiver(node string, out *engine.Output) engine.HandlerFunc {
	return func(h *engine.Hop, trigger record.Record) error {
		answer, files := r.answer(node), map[string]bool{}
		for _, given := range answer.Records {
			files[gjson.GetBytes(given.Meta, "file").String()] = true
			row := r.recordOf(given)
			row.Trace.Run = trigger.Trace.Run
			r.plan(heldEntry{Entry: engine.Entry{Record: row}, due: r.now, act: func() { r.feed(out, row, given.Unreadable) }})
		}
		delete(files, "")
		h.Found(out, trigger.Trace.Run, engine.Found{Files: int64(len(files)), Records: int64(len(answer.Records))})
		return failureOf(answer, "")
	}
}

func (r *run) feed(out *engine.Output, row record.Record, unreadable string) {
	var branch engine.Branch
	h := r.graph.Begin(r.ctx)
	if unreadable == "" {
		branch = h.RunSource(out, row)
	} else {
		branch = h.Unreadable(out, row, record.Failed(record.TypeFormat, "%s", unreadable))
	}
	if branch.Error != nil {
		h.RecordOnce(branch, engine.Dead, engine.NobodyTookIt)
	}
	r.finish(h)
}

// endRuns plans Done for each run of which nothing waits. The hop that has just ended was one of the given run.
func (r *run) endRuns(ofHop record.ID) {
	for i := range r.runs {
		if open := &r.runs[i]; open.RunID == ofHop {
			open.latest = max(open.latest, r.now)
		}
	}
	r.runs = slices.DeleteFunc(r.runs, func(open openRun) bool {
		inRun := func(e engine.Entry) bool { return e.Record.Trace.Run == open.RunID }
		if slices.ContainsFunc(r.parked, inRun) || slices.ContainsFunc(r.held, func(held heldEntry) bool { return inRun(held.Entry) }) {
			return false
		}
		r.plan(heldEntry{due: max(open.latest, r.now), act: func() {
			h := r.graph.Begin(r.ctx)
			open.End(h, r.graph.Pin(open.node, schedule.DonePin), &r.cells)
			r.finish(h)
		}})
		return true
	})
}

func withPayload(r record.Record, payload []byte) record.Record {
	r.Payload, r.JSON, r.ContentType = payload, jsonedit.Valid(payload), "text/plain; charset=utf-8"
	if r.JSON {
		r.ContentType = record.JSONType
	}
	return r
}

func headerLines(reply *engine.Reply) (lines string) {
	for _, header := range reply.Headers {
		lines += header.Name + ": " + header.Value + "\n"
	}
	return lines
}
