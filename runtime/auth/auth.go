// Package auth owns who may use Pinflow: users with their roles and passwords, invitations,
// API tokens, browser sessions and one-time sign-in links. It knows nothing of HTTP.
package auth

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"pinflow/runtime/store"
)

// The refusals. Their texts are for the user.
var (
	ErrNoSession     = errors.New("you are not signed in")
	ErrWrongPassword = errors.New("the name or the password is wrong")
	ErrLinkInvalid   = errors.New("this sign-in link is incomplete, or belongs to another server")
	ErrLinkExpired   = errors.New("this sign-in link has expired")
	ErrLinkUsed      = errors.New("this sign-in link has been used, and each works only once")
)

// InvalidError refuses one field of a change.
type InvalidError struct{ Field, Message string }

func (e *InvalidError) Error() string { return e.Field + ": " + e.Message }

// Auth signs users in and out.
type Auth struct {
	documents store.Documents
	linkKey   LinkKey
	guesses   guesses
	// hashing has room for one password at a time, so that signing in never takes the flows' cores or memory.
	hashing chan struct{}

	mu sync.Mutex
	// sessionsEnded is closed and replaced whenever a session or a token may have ended.
	sessionsEnded chan struct{}
}

// New gives an Auth that takes the links signed with linkKey. With an empty key it takes none.
func New(documents store.Documents, linkKey LinkKey) *Auth {
	return &Auth{
		documents: documents, linkKey: linkKey, guesses: newGuesses(),
		hashing: make(chan struct{}, 1), sessionsEnded: make(chan struct{}),
	}
}

// Caller is who makes a request.
type Caller struct {
	// User is the user's id, which stays when the name changes, or the API token's. It is empty for the admin token.
	User string
	Name string
	Role Role
}

// AdminToken is the caller who bears the server's own token.
var AdminToken = Caller{Name: "admin token", Role: Admin}

// CommandLine is the name of whoever acts without a request.
const CommandLine = "command line"

type callerKey struct{}

// WithCaller notes who makes a request.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf gives who makes a request, or the zero Caller for a call that is open to all.
func CallerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

// stored is a document with its value decoded.
type stored[T any] struct {
	id      string
	version store.Version
	value   T
}

func decode[T any](doc store.Document) (stored[T], error) {
	s := stored[T]{id: doc.ID, version: doc.Version}
	err := json.Unmarshal(doc.Value, &s.value)
	return s, err
}

func read[T any](ctx context.Context, from store.Documents, kind store.Kind, id string) (stored[T], error) {
	doc, err := from.Document(ctx, kind, id)
	if err != nil {
		return stored[T]{}, err
	}
	return decode[T](doc)
}

func readAll[T any](ctx context.Context, from store.Documents, kind store.Kind) ([]stored[T], error) {
	page, err := from.Documents(ctx, kind, "", store.Paging{})
	if err != nil {
		return nil, err
	}
	all := make([]stored[T], len(page.Items))
	for i, doc := range page.Items {
		if all[i], err = decode[T](doc); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func write(kind store.Kind, id string, value any, expect store.Version) store.Change {
	data, _ := json.Marshal(value) // this package's values always encode
	return store.Change{Kind: kind, ID: id, Value: data, Expect: expect}
}
