package suggest

import (
	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/policy"
)

// shownDelays is how many of a record's delays an outcome lists.
const shownDelays = 10

// PolicyChange compares what becomes of a kind of error. A kind whose failures fare differently has several.
type PolicyChange struct {
	Error      string        `json:"error" doc:"The kind's masked line."`
	ResultType string        `json:"resultType" enum:"Error,BadResult"`
	Count      int           `json:"count"`
	Current    PolicyOutcome `json:"current"`
	Suggested  PolicyOutcome `json:"suggested"`
}

// PolicyOutcome is what becomes of a record that keeps failing, while no total is spent.
type PolicyOutcome struct {
	Retries      *int64    `json:"retries" doc:"Null if an expression says how many."`
	DelaySeconds []float64 `json:"delaySeconds,omitempty" doc:"Before a policy's first ten retries, without jitter or a wait that the error asks for."`
	Reason       string    `json:"reason"`
}

// changes runs the current policy and the suggestion on the real errors of the most frequent kinds.
func changes(kinds []*errorKind, deciders map[string]*decider, evaluator *policy.Evaluator) (all []PolicyChange) {
	suggested, shown := &decider{evaluator: evaluator}, map[record.Kind]int{}
	for _, kind := range kinds {
		if shown[kind.result]++; shown[kind.result] > maxKinds {
			continue
		}
		type fate struct {
			current       *decider
			before, after *policy.Group
		}
		rows := map[fate]int{}
		for _, x := range kind.failures {
			current := deciders[x.Node]
			f := fate{current, current.groupFor(x.Error), suggested.groupFor(x.Error)}
			if _, found := rows[f]; !found {
				rows[f] = len(all)
				all = append(all, PolicyChange{Error: kind.Line, ResultType: string(kind.result), Current: current.outcome(x.Error), Suggested: suggested.outcome(x.Error)})
			}
			all[rows[f]].Count++
		}
	}
	return all
}

func (d *decider) groupFor(failure *record.Error) *policy.Group {
	if d == nil || d.evaluator == nil {
		return nil
	}
	return d.evaluator.Evaluate(failure, 0).Group
}

func (d *decider) outcome(failure *record.Error) PolicyOutcome {
	switch {
	case d == nil:
		return PolicyOutcome{Retries: new(int64), Reason: "No Retry or Policy takes it"}
	case d.evaluator == nil:
		return PolicyOutcome{Retries: d.retries, Reason: d.PlainRetry}
	}
	plain := *failure
	plain.RetryAfter = 0
	attempts := d.evaluator.Simulate(&plain, shownDelays, engine.Limits{})
	outcome := PolicyOutcome{Retries: new(int64), Reason: attempts[0].Reason}
	if !attempts[0].ShouldRetry {
		return outcome
	}
	for _, attempt := range attempts {
		if attempt.ShouldRetry {
			outcome.DelaySeconds = append(outcome.DelaySeconds, *attempt.DelaySeconds)
		}
	}
	budget := d.groupFor(failure).Budget
	if *outcome.Retries = *budget.MaxAttemptsPerError; budget.MaxAttemptsTotal.Limit != nil {
		*outcome.Retries = min(*outcome.Retries, *budget.MaxAttemptsTotal.Limit)
	}
	return outcome
}
