// Package policy owns retry policies: their documents and rules, the pure evaluator
// that the node, the tester and suggestions share, and the budgets that flows spend.
package policy

import "encoding/json"

// Policy is a shared policy. This is also its stored form.
type Policy struct {
	Name           string  `json:"name"`
	Groups         []Group `json:"groups"`
	AlertChannelID string  `json:"alertChannelId,omitempty"`
}

// Group decides on the failures that it matches.
type Group struct {
	ID        string    `json:"id,omitempty" doc:"The slug of the name unless given. Budgets go by it."`
	Name      string    `json:"name"`
	Notes     string    `json:"notes,omitempty"`
	Enabled   *bool     `json:"enabled,omitempty" doc:"True unless given."`
	Priority  *int      `json:"priority,omitempty" doc:"10 unless given. The lowest is tried first."`
	AppliesTo []string  `json:"appliesTo" enum:"Error,BadResult"`
	Matchers  []Matcher `json:"matchers" doc:"Any one is enough."`
	Action    string    `json:"action,omitempty" enum:"Allow,Block"`
	Budget    *Budget   `json:"budget,omitempty"`

	AlertMode      string `json:"alertMode,omitempty" enum:"Inherit,Send,Silent"`
	AlertChannelID string `json:"alertChannelId,omitempty"`
	// AlertHandlerID is read only to be refused.
	AlertHandlerID string `json:"alertHandlerId,omitempty" hidden:"true"`
}

// The actions of a group.
const (
	Allow = "Allow"
	Block = "Block"
)

// The alert modes.
const (
	Inherit = "Inherit"
	Send    = "Send"
	Silent  = "Silent"
)

// Matcher is one test of a failure. Each type has only its own fields.
type Matcher struct {
	Type          string          `json:"type" enum:"contains,regex,exceptionType,jsonPath"`
	Path          string          `json:"path,omitempty" doc:"jsonPath: an RFC 9535 query."`
	Op            string          `json:"op,omitempty" enum:"Eq,Neq,Contains,Regex,Exists,NotExists"`
	Value         json.RawMessage `json:"value,omitempty" doc:"contains, exceptionType and jsonPath: text, or for jsonPath also a number, true, false or null."`
	CaseSensitive bool            `json:"caseSensitive,omitempty" doc:"contains."`
	Pattern       string          `json:"pattern,omitempty" doc:"regex."`
	Flags         *string         `json:"flags,omitempty" doc:"regex: any of i, m and s; i unless given."`
	IncludeInner  *bool           `json:"includeInner,omitempty" doc:"exceptionType: true unless given."`
}

// Budget limits a group's retries.
type Budget struct {
	MaxAttemptsPerError *int64 `json:"maxAttemptsPerError" nullable:"false" doc:"The most retries of one record."`
	MaxAttemptsTotal    Total  `json:"maxAttemptsTotal" doc:"The most retries of all of a flow's records; null is no limit."`
	DelayStrategy       *Delay `json:"delayStrategy,omitempty"`
}

// Total is a number, or null for no limit. It tells null from a field that is left out.
type Total struct {
	Given bool
	Limit *int64
}

// UnmarshalJSON reads a number or null.
func (t *Total) UnmarshalJSON(data []byte) error {
	t.Given = true
	return json.Unmarshal(data, &t.Limit)
}

// MarshalJSON writes a number or null.
func (t Total) MarshalJSON() ([]byte, error) { return json.Marshal(t.Limit) }

// Delay is a delay strategy. Each type has only its own fields.
type Delay struct {
	Type           string   `json:"type" enum:"fixed,linear,exponential"`
	DelayMs        *float64 `json:"delayMs,omitempty" doc:"fixed: 5000 unless given."`
	InitialDelayMs *float64 `json:"initialDelayMs,omitempty" doc:"linear and exponential: 1000 unless given."`
	IncrementMs    *float64 `json:"incrementMs,omitempty" doc:"linear: 500 unless given."`
	Multiplier     *float64 `json:"multiplier,omitempty" doc:"exponential: 2 unless given."`
	MaxDelayMs     *float64 `json:"maxDelayMs,omitempty" doc:"exponential: 30000 unless given."`
}
