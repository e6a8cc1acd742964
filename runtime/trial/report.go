package trial

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"pinflow/engine"
	"pinflow/engine/record"
)

// Result is what a trial saw.
type Result struct {
	Steps   []Step `json:"steps" doc:"What happened, in order."`
	Stopped string `json:"stopped,omitempty" doc:"The limit that ended it early."`
	// State is the flow's at the end, or nil.
	State []byte `json:"-"`
	// Asked has the nodes whose scripted answers were used.
	Asked map[string]bool `json:"-"`
}

// Kind says what a step is.
type Kind string

// The kinds of steps.
const (
	Passed     Kind = "passed"     // a record crossed a pin
	Ended      Kind = "ended"      // it left by a pin with no wire
	Called     Kind = "called"     // a mocked node would have sent this
	Logged     Kind = "logged"     // a node wrote a line to the log
	Failed     Kind = "failed"     // a node raised an error
	Waits      Kind = "waits"      // a holder would run the record after a time
	Stays      Kind = "stays"      // it rests in a holder whose Output has no wire
	DeadLetter Kind = "deadLetter" // it became a dead letter
	Accepted   Kind = "accepted"   // the source's caller was told that the record is taken
	Replied    Kind = "replied"    // that caller got the flow's reply
	Refused    Kind = "refused"    // that caller was told of a failure, and keeps the record
)

// Step is one thing that happened to a record.
type Step struct {
	Kind             Kind        `json:"kind" enum:"passed,ended,called,logged,failed,waits,stays,deadLetter,accepted,replied,refused"`
	Node             string      `json:"node"`
	Pin              string      `json:"pin,omitempty"`
	AtMilliseconds   int64       `json:"atMilliseconds" doc:"The waits that were skipped before it."`
	WaitMilliseconds int64       `json:"waitMilliseconds,omitempty"`
	Text             string      `json:"text,omitempty" doc:"The call, the logged line, the dead letter's reason or the reply's headers."`
	Status           int         `json:"status,omitempty" doc:"The reply's status."`
	Record           *StepRecord `json:"record,omitempty" doc:"For a call or a reply, the payload is its body."`
	Error            *StepError  `json:"error,omitempty"`
}

// StepRecord is a record as text, so that its digits stay.
type StepRecord struct {
	ID        record.ID `json:"id,omitzero"`
	Payload   string    `json:"payload"`
	Meta      string    `json:"meta"`
	Truncated bool      `json:"truncated,omitempty" doc:"The payload or meta was cut at 64 KiB."`
}

// StepError is an error as expressions read it.
type StepError struct {
	Kind    record.Kind `json:"kind"`
	Type    string      `json:"type"`
	Message string      `json:"message"`
	Node    string      `json:"node"`
	Status  int         `json:"status,omitempty"`
	Body    string      `json:"body,omitempty"`
	Reason  string      `json:"reason,omitempty"`
	Causes  []string    `json:"causes,omitempty"`
}

func shown(e *record.Error) *StepError {
	if e = engine.Shorten(e); e == nil {
		return nil
	}
	return &StepError{Kind: e.Kind, Type: e.Type, Message: e.Message, Node: e.Node, Status: e.Status, Body: e.Body, Reason: e.Reason, Causes: e.Causes}
}

// report collects the steps, and stops the trial at a limit.
type report struct {
	ctx    context.Context
	stop   context.CancelCauseFunc
	limits bounds
	steps  []Step
	// now is the simulated time since the start.
	now                     time.Duration
	passedBytes, shownBytes int
	reported                map[*record.Error]bool
}

func (r *report) add(step Step, rec *record.Record) {
	if len(r.steps) == r.limits.steps {
		r.stop(fmt.Errorf("it took more than %d steps", r.limits.steps))
	}
	if r.ctx.Err() != nil {
		return
	}
	step.AtMilliseconds, step.Text = r.now.Milliseconds(), r.cut([]byte(step.Text))
	r.shownBytes += len(step.Text)
	if step.Error != nil {
		r.shownBytes += len(step.Error.Message) + len(step.Error.Body)
	}
	if rec != nil {
		step.Record = &StepRecord{ID: rec.ID, Payload: r.cut(rec.Payload), Meta: r.cut(rec.Meta), Truncated: max(len(rec.Payload), len(rec.Meta)) > r.limits.textBytes}
		r.passedBytes += len(rec.Payload) + len(rec.Meta)
		r.shownBytes += len(step.Record.Payload) + len(step.Record.Meta)
	}
	r.steps = append(r.steps, step)
	if r.passedBytes > maxPassedBytes {
		r.stop(fmt.Errorf("its records came to more than %d MiB", maxPassedBytes>>20))
	} else if r.shownBytes > r.limits.shownBytes {
		r.stop(fmt.Errorf("its steps came to more than %d MiB", r.limits.shownBytes>>20))
	}
}

// failed reports an error once, though it crosses every probe on its way upstream.
func (r *report) failed(failure *record.Error, rec *record.Record) {
	if r.reported == nil {
		r.reported = map[*record.Error]bool{}
	}
	if !r.reported[failure] {
		r.reported[failure] = true
		r.add(Step{Kind: Failed, Node: failure.Node, Error: shown(failure)}, rec)
	}
}

func (r *report) cut(text []byte) string {
	return strings.ToValidUTF8(string(text[:min(len(text), r.limits.textBytes)]), "\ufffd")
}

// logSteps makes a step of each line that a node logs.
type logSteps struct{ *report }

func (l logSteps) Write(line []byte) (int, error) {
	l.add(Step{Kind: Logged, Node: gjson.GetBytes(line, "node").Str, Text: gjson.GetBytes(line, "message").Str}, nil)
	return len(line), nil
}
