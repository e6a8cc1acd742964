package store

import (
	"context"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
)

// KeptAttempts is how many of its first attempts a chain keeps, and how many of its last.
const KeptAttempts = 10

// History is the chains of exchanges. A dead letter is the last exchange of a Dead chain.
type History interface {
	// Exchanges lists the exchanges that match, newest first.
	Exchanges(ctx context.Context, query Query, paging Paging) (Page[Exchange], error)
	// Exchange gives one exchange, or ErrNotFound.
	Exchange(ctx context.Context, id record.ID) (Exchange, error)
	// Record gives the record that an exchange ran with, or ErrNotFound or ErrPayloadGone.
	Record(ctx context.Context, exchange record.ID) (record.Record, error)
	// Discard takes a dead letter out of the inbox by finishing its chain, or gives ErrNotFound.
	Discard(ctx context.Context, deadLetter record.ID, now time.Time) error
	// Forget removes chains whole, dead letters too. It passes over those that are Waiting or gone.
	Forget(ctx context.Context, chains []record.ID) error
	// Prune does one bounded batch of removals, oldest first, and says how many it made.
	Prune(ctx context.Context, before Horizons) (int, error)
}

// Horizons say what Prune may remove. It never touches a chain that is Waiting or Dead.
type Horizons struct {
	// Chains that finished before this go.
	Chains time.Time
	// Payloads of chains that finished before this go.
	Payloads time.Time
	// Marks that expired before this go.
	Marks time.Time
}

// Query selects exchanges; what is left empty selects all.
type Query struct {
	Flow        string
	Node        string
	DeadLetters bool
	// Text is looked for, ignoring case, in the error, the record's id and the payload.
	// Such a search is bounded, so its page may be Partial.
	Text string
}

// Exchange is a stored exchange with what its chain says of it.
type Exchange struct {
	engine.Exchange
	// Latest says that it is the last of its chain, whose fate is Fate.
	Latest bool
	Fate   engine.Fate
	// PinError is the failure of the failure pin's branch, on the exchange that gave up.
	PinError *record.Error
}
