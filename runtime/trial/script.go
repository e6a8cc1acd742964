package trial

import (
	"cmp"
	"fmt"
	"net/http"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
)

// script is what is left of a node's answers.
type script struct {
	answers []flows.Answer
	// given counts the calls that the first has had.
	given int
}

// answer gives the result of a node's next call.
func (r *run) answer(node string) flows.Answer {
	s := r.scripts[node]
	if s == nil || len(s.answers) == 0 {
		return flows.Answer{}
	}
	r.asked[node] = true
	answer := s.answers[0]
	if s.given++; s.given >= answer.Times && len(s.answers) > 1 {
		s.answers, s.given = s.answers[1:], 0
	}
	return answer
}

// failureOf gives an answer's error for a node that does not judge answers itself, or nil. It counts a status as HTTP does.
func failureOf(answer flows.Answer, node string) error {
	status := answer.Status
	if answer.Error == "" && status < http.StatusMultipleChoices {
		return nil
	}
	failure := record.Failed(record.TypeFlow, "%s", cmp.Or(answer.Error, fmt.Sprintf("%d: %s", status, cmp.Or(answer.Body, http.StatusText(status)))))
	passing := status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
	if answer.Error == "" && !passing {
		failure.Kind, failure.Type = record.KindBadResult, record.TypeBadResult
	}
	failure.Node, failure.Status, failure.Body = node, status, answer.Body
	return failure
}

// overrule follows the script of a node that runs as it is. It is false if the node is to take the record itself.
func (r *run) overrule(h *engine.Hop, at flows.PinRef, rec record.Record) (bool, error) {
	if traits := r.types[at.Node].Traits; at.Pin != engine.InputPin || r.Test == nil || Reaches(traits) || traits.Source {
		return false, nil
	}
	answer := r.answer(at.Node)
	if failure := failureOf(answer, at.Node); failure != nil || answer.Body == "" {
		return failure != nil, failure
	}
	return true, r.graph.Output(at.Node).Send(h, withPayload(rec, []byte(answer.Body)))
}

// Reaches reports whether a type's nodes reach outside, so that a mock stands for the other side.
func Reaches(traits flows.Traits) bool { return traits.Delivers || traits.Connects }
