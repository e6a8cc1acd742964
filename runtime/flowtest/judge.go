package flowtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"pinflow/flows"
	"pinflow/runtime/trial"
)

// How much one test reports.
const (
	maxDifferences = 20
	maxSeen        = 10
)

// judge compares what a trial saw with what its test expects.
type judge struct {
	*flows.Test
	trial.Result
	differences []Difference
	seen        map[topic][]trial.Step
}

// topic is what an expectation is about.
type topic struct {
	subject flows.Subject
	where   flows.PinRef
}

func (t topic) String() string { return strings.TrimRight(string(t.subject)+"."+t.where.String(), ".") }

func topicOf(step trial.Step) topic {
	switch step.Kind {
	case trial.Passed, trial.Ended:
		return topic{flows.AtPin, flows.PinRef{Node: step.Node, Pin: step.Pin}}
	case trial.Called:
		return topic{flows.Sent, flows.PinRef{Node: step.Node}}
	case trial.Accepted, trial.Replied, trial.Refused:
		return topic{subject: flows.Replies}
	case trial.DeadLetter:
		return topic{subject: flows.DeadLetters}
	case trial.Logged:
		return topic{subject: flows.Logged}
	}
	return topic{}
}

func (j *judge) add(d Difference) {
	if len(j.differences) < maxDifferences {
		j.differences = append(j.differences, d)
	}
}

func (j *judge) all() {
	j.seen = map[topic][]trial.Step{}
	slices.SortStableFunc(j.Steps, func(a, b trial.Step) int { return cmp.Compare(a.AtMilliseconds, b.AtMilliseconds) })
	for _, step := range j.Steps {
		j.seen[topicOf(step)] = append(j.seen[topicOf(step)], asCallerSees(step))
	}
	expected := map[flows.Subject]bool{}
	for _, e := range j.Expect {
		j.expectation(e)
		expected[e.Subject] = true
	}
	if state := j.FinalState; state.Value != nil {
		j.compare(state.Line, "state", gjson.ParseBytes(state.Value), gjson.Parse(cmp.Or(string(j.Result.State), "{}")), false)
	}
	// A failure that the test does not speak of must not go unseen.
	if !expected[flows.DeadLetters] {
		j.count(j.Line, string(flows.DeadLetters), 0, j.seen[topic{subject: flows.DeadLetters}])
	}
	if !expected[flows.Replies] {
		refused := slices.DeleteFunc(j.seen[topic{subject: flows.Replies}], func(step trial.Step) bool { return step.Kind != trial.Refused })
		j.count(j.Line, "replies that report a failure", 0, refused)
	}
	for _, script := range j.Mocks {
		if !j.Asked[script.Node] {
			j.add(Difference{Line: script.Line, What: "mocks." + script.Node + " is never used, as nothing called the node"})
		}
	}
}

// asCallerSees gives the answers that a source makes itself their status. The caller is shown no record with them.
func asCallerSees(step trial.Step) trial.Step {
	switch step.Kind {
	case trial.Accepted:
		step.Status = http.StatusAccepted
	case trial.Refused:
		step.Status, step.Record = http.StatusInternalServerError, nil
	}
	step.Record = cmp.Or(step.Record, &trial.StepRecord{})
	return step
}

func (j *judge) expectation(e flows.Expectation) {
	about := topic{e.Subject, e.Where}
	steps := j.seen[about]
	if !j.count(e.Line, about.String(), e.Count, steps) {
		return
	}
	for i, checks := range e.Items {
		for _, check := range checks {
			j.check(fmt.Sprintf("%s[%d].%s", about, i, check.Key), check, steps[i])
		}
	}
}

func (j *judge) count(line int, what string, want int, steps []trial.Step) bool {
	if len(steps) == want {
		return true
	}
	d := Difference{Line: line, What: what + ": how many", Want: strconv.Itoa(want), Got: strconv.Itoa(len(steps))}
	for _, step := range steps[:min(len(steps), maxSeen)] {
		d.Seen = append(d.Seen, describe(step))
	}
	if len(steps) > maxSeen {
		d.Seen = append(d.Seen, fmt.Sprintf("and %d more", len(steps)-maxSeen))
	}
	j.add(d)
	return false
}

func (j *judge) check(what string, check flows.Check, step trial.Step) {
	want := gjson.ParseBytes(check.Value)
	equal := func(want, got string) {
		if want != got {
			j.differ(check.Line, what, want, got)
		}
	}
	contains := func(text string) {
		if !strings.Contains(text, want.Str) {
			j.add(Difference{Line: check.Line, What: what, Want: "…" + clip(want.Str) + "…", Got: clip(cmp.Or(text, nothing))})
		}
	}
	switch payload := step.Record.Payload; check.Key {
	case "at":
		at, _ := time.ParseDuration(want.Str)
		equal(lengthText(at), timeOf(step))
	case "node":
		equal(want.Str, step.Node)
	case "status":
		equal(want.Raw, strconv.Itoa(step.Status))
	case "call", "message":
		equal(want.Str, step.Text)
	case "payload", "has":
		j.payload(check.Line, what, want, payload, check.Key == "has")
	case "meta":
		j.compare(check.Line, what, want, gjson.Parse(cmp.Or(step.Record.Meta, "{}")), true)
	case "headers":
		for name, value := range want.ForEach {
			if got := header(step.Text, name.Str); got != value.Str {
				j.differ(check.Line, what+"."+name.Str, value.Str, got)
			}
		}
	case "contains":
		if step.Kind == trial.Logged {
			payload = step.Text
		}
		contains(payload)
	case "error":
		contains(errorText(step.Error))
	case "reason":
		contains(step.Text)
	default:
		j.add(Difference{Line: check.Line, What: what + " cannot be checked"})
	}
}

func header(lines, name string) string {
	for line := range strings.SplitSeq(lines, "\n") {
		if its, value, _ := strings.Cut(line, ": "); strings.EqualFold(its, name) {
			return value
		}
	}
	return ""
}

func errorText(e *trial.StepError) string {
	if e == nil {
		return ""
	}
	return strings.Join(append([]string{e.Type + ": " + e.Message}, e.Causes...), "\n")
}

// describe gives a step in one line.
func describe(step trial.Step) string {
	parts := []string{"at " + timeOf(step) + ":", step.Node}
	if step.Status != 0 {
		parts = append(parts, strconv.Itoa(step.Status))
	}
	for _, part := range []string{step.Text, errorText(step.Error), step.Record.Payload} {
		if part != "" {
			parts = append(parts, "·", clip(part))
		}
	}
	return strings.Join(parts, " ")
}

func timeOf(step trial.Step) string {
	return lengthText(time.Duration(step.AtMilliseconds) * time.Millisecond)
}

// lengthText gives 2h for 2h0m0s.
func lengthText(length time.Duration) string {
	text := strings.Replace(length.String(), "m0s", "m", 1)
	if strings.HasSuffix(text, "h0m") {
		return strings.TrimSuffix(text, "0m")
	}
	return text
}
