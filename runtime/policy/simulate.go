package policy

import (
	"regexp"
	"strings"

	"pinflow/engine"
	"pinflow/engine/record"
)

// Attempt is what a policy does with one failure in a simulation.
type Attempt struct {
	AttemptNumber    int      `json:"attemptNumber"`
	MatchedGroupName *string  `json:"matchedGroupName"`
	ShouldRetry      bool     `json:"shouldRetry"`
	DelaySeconds     *float64 `json:"delaySeconds" doc:"Without jitter; null on a refusal."`
	Reason           string   `json:"reason"`
}

// Simulate lets one record fail again and again, with full budgets, until the first refusal.
func (e *Evaluator) Simulate(failure *record.Error, attempts int, limits engine.Limits) []Attempt {
	simulated := []Attempt{}
	for retries := range int64(attempts) {
		verdict := e.Evaluate(failure, retries)
		attempt := Attempt{AttemptNumber: int(retries) + 1, Reason: verdict.Reason}
		if verdict.Group != nil {
			attempt.MatchedGroupName = &verdict.Group.Name
		}
		if verdict.Retry {
			attempt.Reason = verdict.Group.refusalAt(retries)
		}
		if attempt.Reason != "" {
			return append(simulated, attempt)
		}
		asked := limits.Asked(failure)
		attempt.ShouldRetry, attempt.DelaySeconds = true, new(max(verdict.Delay, asked).Seconds())
		if attempt.Reason = "Allowed by group '" + verdict.Group.Name + "'"; asked > verdict.Delay {
			attempt.Reason += ", after the longer wait that the error asks for"
		}
		simulated = append(simulated, attempt)
	}
	return simulated
}

var (
	typedLine = regexp.MustCompile(`(?s)^([\pL_][\pL\pN_.]*): (.*)$`)
	// innerStart is where a further line, or .NET's arrow, starts the text of a cause.
	innerStart = regexp.MustCompile(`(?:\s*---> |\r?\n)[\pL_][\pL\pN_.]*(?:Exception|Error): `)
)

// Sample makes the failure that has a text. For a BadResult the text may be empty, and the body stands for it.
func Sample(kind record.Kind, text, body string) *record.Error {
	failure := &record.Error{Kind: kind, Type: record.TypeFlow, Message: text, Body: body}
	if kind == record.KindBadResult {
		failure.Type = record.TypeBadResult
	}
	if text == "" {
		failure.Message = body
	}
	if parts := typedLine.FindStringSubmatch(text); parts != nil {
		failure.Type, failure.Message = parts[1], parts[2]
		starts := innerStart.FindAllStringIndex(failure.Message, -1)
		for i := len(starts) - 1; i >= 0; i-- {
			cause := strings.TrimLeft(failure.Message[starts[i][0]:], " \t\r\n->")
			failure.Message, failure.Causes = failure.Message[:starts[i][0]], append([]string{cause}, failure.Causes...)
		}
	}
	if text != "" {
		failure.RetryAfter, _ = record.WaitIn(failure.Message)
	}
	return failure
}
