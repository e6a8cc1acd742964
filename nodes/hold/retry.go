package hold

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/flows"
	"pinflow/runtime/retry"
)

const (
	mostRetries   = 1024
	shortestDelta = 500
	longestDelta  = 30 * 24 * 60 * 60 * 1000
)

type retryConfig struct {
	Strategy          expression.Text `default:"Fixed" choices:"Fixed=1,Progressive=2" help:"Fixed waits the same before each retry. Progressive waits twice the base time, then three times, and so on."`
	MaxRetries        expression.Int  `default:"3" min:"0" max:"1024" help:"How many retries follow the first attempt."`
	DeltaMilliseconds expression.Int  `default:"3000" max:"2592000000" help:"The base wait, in milliseconds. At least 500."`
	History           string          `default:"Failures" choices:"Failures,All" advanced:"true" help:"All also keeps an exchange for each record that succeeds at once."`
	DeadLetter        bool            `default:"true" advanced:"true" help:"Keep a dead letter even when the MaxRetries branch has taken the record."`
	Capacity
}

func (c retryConfig) Check() []flows.Problem {
	if delta, literal := c.DeltaMilliseconds.Literal(); literal && delta < shortestDelta {
		return []flows.Problem{{Field: "DeltaMilliseconds", Warning: true, Message: fmt.Sprintf("%d is raised to %d, the shortest wait", delta, shortestDelta)}}
	}
	return nil
}

// Retry is the node type retry.
func Retry() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "retry", Title: "Retry", Group: "Reliability", Icon: "rotate-cw",
		Summary: "Runs the nodes behind it again, later, when they fail.",
		Help: "A record goes to `Output` at once. If anything there fails, the record waits on disk and is tried again, " +
			"while other records go on. The nodes in front of the Retry see no error.\n\n" +
			"When the other side asks for a longer wait with `Retry-After`, the retry waits that long.\n\n" +
			"After the last retry the unchanged record becomes a dead letter, and then goes to `MaxRetries`, where `error` says what went wrong.",
		Outputs: []flows.Pin{
			{Name: engine.OutputPin, Help: "The branch that is tried and retried."},
			{Name: "MaxRetries", Failure: true, OwnHop: true, Help: "The original record, after its last attempt has failed."},
		},
		Traits: flows.Traits{Holder: true, Catches: true},
	}, func(cfg retryConfig, setup *engine.Setup) (engine.Node, error) {
		return &retry.Mechanism{
			Output: setup.Output(engine.OutputPin), GaveUp: setup.Output("MaxRetries"),
			State: setup.State, Limits: setup.Limits, Decider: &cfg,
			Settings:  engine.Holding{Workers: cfg.Workers, MaxSize: cfg.MaxSize},
			RecordAll: cfg.History == "All", DeadLetter: cfg.DeadLetter,
		}, nil
	})
}

// retryTerms are the values that the config's expressions gave for a record, kept with its entry.
type retryTerms struct {
	Strategy   *string `json:"strategy,omitempty"`
	MaxRetries *int64  `json:"maxRetries,omitempty"`
	Delta      *int64  `json:"delta,omitempty"`
}

// Decide applies the node's timer.
func (c *retryConfig) Decide(h *engine.Hop, failed engine.Branch, e *engine.Entry) retry.Decision {
	r := failed.Record
	r.Error = failed.Error
	scope := h.Scope(r)
	decision, err := c.decide(scope, e)
	if err != nil {
		return retry.Decision{Reason: "The Retry's settings could not be worked out: " + scope.Redact(err.Error())}
	}
	return decision
}

func (c *retryConfig) decide(scope *expression.Scope, e *engine.Entry) (retry.Decision, error) {
	var terms retryTerms
	if len(e.Terms) > 0 {
		if err := json.Unmarshal(e.Terms, &terms); err != nil {
			return retry.Decision{}, err
		}
	}
	strategy, err := term(&c.Strategy, &terms.Strategy, scope)
	if err != nil {
		return retry.Decision{}, err
	}
	retries, err := term(&c.MaxRetries, &terms.MaxRetries, scope)
	if err != nil {
		return retry.Decision{}, err
	}
	delta, err := term(&c.DeltaMilliseconds, &terms.Delta, scope)
	if err != nil {
		return retry.Decision{}, err
	}
	if terms != (retryTerms{}) {
		if e.Terms, err = json.Marshal(terms); err != nil {
			return retry.Decision{}, err
		}
	}
	return timer(strategy, retries, delta, int64(e.Attempts)+1)
}

type setting[T any] interface {
	Literal() (T, bool)
	Eval(*expression.Scope) (T, error)
}

// term gives a literal as the running revision has it, and an expression as it was first evaluated.
func term[T any](s setting[T], kept **T, scope *expression.Scope) (T, error) {
	if value, literal := s.Literal(); literal {
		return value, nil
	}
	if *kept != nil {
		return **kept, nil
	}
	value, err := s.Eval(scope)
	*kept = new(value)
	return value, err
}

// timer decides on the retry with the given number, counting from 1.
func timer(strategy string, retries, delta, number int64) (retry.Decision, error) {
	if retries < 0 || retries > mostRetries {
		return retry.Decision{}, fmt.Errorf("MaxRetries is %d, not 0 to %d", retries, mostRetries)
	}
	if delta > longestDelta {
		return retry.Decision{}, fmt.Errorf("DeltaMilliseconds is %d, which is more than 30 days", delta)
	}
	wait := time.Duration(max(delta, shortestDelta)) * time.Millisecond
	switch strings.ToLower(strategy) {
	case "1", "fixed":
	case "2", "progressive":
		wait *= time.Duration(number + 1)
	default:
		return retry.Decision{}, fmt.Errorf("the Strategy is %q, not Fixed (1) or Progressive (2)", strategy)
	}
	if number > retries {
		return retry.Decision{Reason: fmt.Sprintf("MaxRetries reached (%d)", retries)}, nil
	}
	return retry.Decision{Again: true, Wait: wait}, nil
}
