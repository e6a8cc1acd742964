package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"pinflow/runtime/store"
)

const (
	sessionKind     store.Kind = "session"
	sessionLifetime            = 30 * 24 * time.Hour
	// maxSessions is for each user. One more ends the oldest.
	maxSessions = 100
	// recoveryTime is how long after signing in by link a forgotten password can be replaced.
	recoveryTime = time.Hour
)

// session is stored under the digest of its token, so that a copy of the store signs nobody in.
type session struct {
	User    string    `json:"user"`
	Started time.Time `json:"started"`
	ByLink  bool      `json:"byLink,omitempty"`
	// PasswordSet is the user's when the session started. A sign-in that races with a change so ends too.
	PasswordSet time.Time `json:"passwordSet,omitzero"`
}

func (s session) expires() time.Time { return s.Started.Add(sessionLifetime) }

func (s session) expired() bool { return !time.Now().Before(s.expires()) }

func digest(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Session is a signed-in browser.
type Session struct {
	// Token is the secret that the browser keeps.
	Token   string
	session session
	user    stored[user]
}

// Caller gives the session's user.
func (s Session) Caller() Caller {
	return Caller{User: s.user.id, Name: s.user.value.Name, Role: s.user.value.Role}
}

// Expires gives when the session ends by itself.
func (s Session) Expires() time.Time { return s.session.expires() }

// HasPassword reports whether the user has set one.
func (s Session) HasPassword() bool { return s.user.value.Password != nil }

// NeedsCurrentPassword reports whether ChangeAccount asks for it.
func (s Session) NeedsCurrentPassword() bool {
	recovering := s.session.ByLink && time.Since(s.session.Started) < recoveryTime
	return s.HasPassword() && !recovering
}

// Session gives the session that a token stands for, or ErrNoSession.
func (a *Auth) Session(ctx context.Context, token string) (Session, error) {
	s, err := read[session](ctx, a.documents, sessionKind, digest(token))
	var u stored[user]
	if err == nil {
		u, err = a.user(ctx, s.value.User)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return Session{}, err
	}
	if err != nil || s.value.expired() || !s.value.PasswordSet.Equal(u.value.PasswordSet) {
		return Session{}, ErrNoSession
	}
	return Session{Token: token, session: s.value, user: u}, nil
}

// startSession stores a new session together with other changes, and clears away those that have ended.
func (a *Auth) startSession(ctx context.Context, u stored[user], byLink bool, changes ...store.Change) (Session, error) {
	others, err := readAll[session](ctx, a.documents, sessionKind)
	if err != nil {
		return Session{}, err
	}
	slices.SortFunc(others, func(a, b stored[session]) int { return b.value.Started.Compare(a.value.Started) })
	count := 1
	for _, other := range others {
		ended := other.value.expired()
		if other.value.User == u.id {
			count++
			ended = ended || count > maxSessions || other.value.PasswordSet.Before(u.value.PasswordSet)
		}
		if ended {
			changes = append(changes, store.Change{Kind: sessionKind, ID: other.id})
		}
	}
	s := Session{Token: rand.Text(), user: u, session: session{User: u.id, Started: time.Now(), ByLink: byLink, PasswordSet: u.value.PasswordSet}}
	if _, err := a.documents.Change(ctx, append(changes, write(sessionKind, digest(s.Token), s.session, store.Absent))...); err != nil {
		return Session{}, err
	}
	a.announceEnded()
	return s, nil
}

// SignOut ends a session.
func (a *Auth) SignOut(ctx context.Context, s Session) error {
	defer a.announceEnded()
	_, err := a.documents.Change(ctx, store.Change{Kind: sessionKind, ID: digest(s.Token)})
	return err
}

func (a *Auth) announceEnded() {
	a.mu.Lock()
	defer a.mu.Unlock()
	close(a.sessionsEnded)
	a.sessionsEnded = make(chan struct{})
}

// lookAgain is how soon a change that another process has made is noticed.
const lookAgain = 2 * time.Second

// AwaitEnd waits until a session has ended, has another role or cannot be checked. It gives false if ctx ends first.
func (a *Auth) AwaitEnd(ctx context.Context, s Session) bool {
	return a.await(ctx, func() bool {
		now, err := a.Session(ctx, s.Token)
		return err != nil || now.user.value.Role != s.user.value.Role
	})
}

func (a *Auth) await(ctx context.Context, isOver func() bool) bool {
	for ctx.Err() == nil {
		a.mu.Lock()
		ended := a.sessionsEnded
		a.mu.Unlock()
		if isOver() {
			break
		}
		select {
		case <-ctx.Done():
		case <-ended:
		case <-time.After(lookAgain):
		}
	}
	return ctx.Err() == nil
}
