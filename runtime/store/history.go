package store

import (
	"context"
	"errors"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
)

// KeptAttempts is how many of its first attempts a chain keeps, and how many of its last.
const KeptAttempts = 10

// Why an exchange cannot be retried, beside ErrNotFound and ErrPayloadGone.
var (
	ErrAlreadyRetried = errors.New("it has been retried already; go on from the newest attempt of its chain")
	ErrRetryWaiting   = errors.New("an attempt of it is still waiting or running; use Run now to bring that forward")
)

// History is the chains of exchanges. A dead letter is the last finished exchange of a Dead chain.
type History interface {
	// Exchanges lists the exchanges that match, newest first. What no index answers is looked for
	// in a bounded number of them, so the page may be Partial.
	Exchanges(ctx context.Context, query Query, paging Paging) (Page[Exchange], error)
	// Walk gives visit all exchanges that match, newest first, in batches between which commits go on.
	// An error of visit ends it.
	Walk(ctx context.Context, query Query, visit func([]Exchange) error) error
	// Exchange gives one exchange, or ErrNotFound.
	Exchange(ctx context.Context, id record.ID) (Exchange, error)
	// Chain gives the kept exchanges of the chain that one is in, oldest first, or ErrNotFound.
	Chain(ctx context.Context, exchange record.ID) ([]Exchange, error)
	// Record gives the record that an exchange ran with, or ErrNotFound or ErrPayloadGone.
	Record(ctx context.Context, exchange record.ID) (record.Record, error)
	// Causes groups the dead letters of a flow and node, either of which may be empty. It reads none but each group's newest.
	Causes(ctx context.Context, flow, node string) ([]Cause, error)

	// StartRetries adds a pending exchange for each retry that may start, with an entry in the holder whose
	// Last is that exchange. It sets each one's ID or Refusal, and changes the documents in the same transaction.
	// The chain keeps its fate until an Attempt gives that exchange its result.
	StartRetries(ctx context.Context, holder engine.NodeKey, retries []Retry, now time.Time, documents ...Change) error
	// Discard takes dead letters out of the inbox by finishing their chains. It says how many of the ids were dead letters.
	Discard(ctx context.Context, deadLetters []record.ID, now time.Time) (int, error)
	// Forget removes chains whole, dead letters too. It passes over those that are Waiting, pending or gone.
	Forget(ctx context.Context, chains []record.ID) error
	// Prune does one bounded batch of removals, oldest first, and says how many it made.
	Prune(ctx context.Context, before Horizons) (int, error)
}

// Horizons say what Prune may remove. It never touches a chain that is Waiting or Dead, or has a pending exchange.
type Horizons struct {
	// Chains that finished before this go.
	Chains time.Time
	// Payloads of chains that finished before this go.
	Payloads time.Time
	// Marks and journal lines that expired before this go.
	Marks time.Time
}

// Exchange is a stored exchange with what its chain says of it.
type Exchange struct {
	engine.Exchange
	// PinError is the failure of the failure pin's branch, on the exchange that gave up.
	PinError *record.Error
	Standing
}

// Standing is where a chain stands.
type Standing struct {
	Fate engine.Fate
	// Last is the newest exchange that has a result, and Succeeded says which.
	Last      record.ID
	Succeeded bool
	// Pending is the manual retry of Last that has no result yet, or zero.
	Pending     record.ID
	PayloadGone bool
}

// Latest reports whether the exchange is the end of its chain.
func (x *Exchange) Latest() bool { return x.ID == x.Pending || x.ID == x.Last && x.Pending.IsZero() }

// DeadLetter reports whether the exchange is in the inbox.
func (x *Exchange) DeadLetter() bool { return x.Fate == engine.Dead && x.ID == x.Last }

// Refusal says why the exchange cannot be retried now, or gives nil.
func (x *Exchange) Refusal() error {
	switch {
	case !x.Latest():
		return ErrAlreadyRetried
	case x.Fate == engine.Waiting || x.ID == x.Pending:
		return ErrRetryWaiting
	case x.PayloadGone:
		return ErrPayloadGone
	}
	return nil
}

// Retry asks for a manual retry.
type Retry struct {
	Of       record.ID
	Revision int
	Note     string
	// Corrected takes the place of the exchange's record, for this retry and those that follow it.
	Corrected *record.Record
	// Planned, if set, is when the retry was asked for. A dead letter that was discarded after that is not found.
	Planned time.Time

	// StartRetries sets one of these.
	ID      record.ID
	Refusal error
}
