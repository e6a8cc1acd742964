package auth

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"pinflow/runtime/store"
)

const (
	userKind store.Kind = "user"
	// ownerID is the first user, who exists without being stored for as long as no user is.
	ownerID   = "owner"
	ownerName = "admin"

	maxNameLength     = 100
	minPasswordLength = 10
	maxPasswordLength = 200
)

type user struct {
	Name     string        `json:"name"`
	Role     Role          `json:"role"`
	Joined   time.Time     `json:"joined,omitzero"`
	Password *passwordHash `json:"password,omitempty"`
	// PasswordSet ends the sessions and links from before it.
	PasswordSet time.Time `json:"passwordSet,omitzero"`
}

func (a *Auth) user(ctx context.Context, id string) (stored[user], error) {
	u, err := read[user](ctx, a.documents, userKind, id)
	if id == ownerID && errors.Is(err, store.ErrNotFound) {
		users, err := a.team(ctx)
		if err != nil {
			return u, err
		}
		return users.withID(id)
	}
	return u, err
}

// HasPassword reports whether there is a way to sign in without a link.
func (a *Auth) HasPassword(ctx context.Context) (bool, error) {
	users, err := a.team(ctx)
	_, found := users.find(func(u stored[user]) bool { return u.value.Password != nil })
	return found, err
}

func tidyName(name string) string { return norm.NFC.String(strings.TrimSpace(name)) }

// SignIn starts a session for a name and password. source says where the attempt comes from, for slowing down guesses.
func (a *Auth) SignIn(ctx context.Context, name, password, source string) (Session, error) {
	users, err := a.team(ctx)
	if err != nil {
		return Session{}, err
	}
	named, _ := users.named(tidyName(name))
	if err := a.checkPassword(ctx, named.value.Password, password, source); err != nil {
		return Session{}, err
	}
	return a.startSession(ctx, named, false)
}

// Account is a change of a user's name or password.
type Account struct {
	Name string
	// Password is the new one. If it is empty, the old one stays.
	Password        string
	CurrentPassword string
}

func checkName(name string) error {
	switch {
	case name == "":
		return &InvalidError{"name", "Give a name."}
	case utf8.RuneCountInString(name) > maxNameLength:
		return &InvalidError{"name", fmt.Sprintf("Use at most %d characters.", maxNameLength)}
	case strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }):
		return &InvalidError{"name", "Use only visible characters and spaces."}
	}
	return nil
}

func (c Account) check(hasPassword bool) error {
	if err := checkName(c.Name); err != nil {
		return err
	}
	switch name, length := strings.ToLower(c.Name), utf8.RuneCountInString(c.Password); {
	case name == AdminToken.Name, name == CommandLine, strings.HasPrefix(name, tokenTitle):
		return &InvalidError{"name", "In the audit trail, this name stands for a program. Choose another."}
	case length == 0 && hasPassword:
		return nil
	case length < minPasswordLength || length > maxPasswordLength:
		return &InvalidError{"password", fmt.Sprintf("Use %d to %d characters.", minPasswordLength, maxPasswordLength)}
	}
	return nil
}

// ChangeAccount changes the user of a session, and gives the session to go on with:
// a new password ends all the user's sessions, the given one too.
func (a *Auth) ChangeAccount(ctx context.Context, s Session, change Account, source string) (Session, error) {
	u := s.user
	change.Name = tidyName(change.Name)
	if err := change.check(u.value.Password != nil); err != nil {
		return Session{}, err
	}
	if s.NeedsCurrentPassword() {
		err := a.checkPassword(ctx, u.value.Password, change.CurrentPassword, source)
		if errors.Is(err, ErrWrongPassword) {
			err = &InvalidError{"currentPassword", "This is not your current password."}
		}
		if err != nil {
			return Session{}, err
		}
	}
	var hash *passwordHash
	if change.Password != "" {
		var err error
		if hash, err = a.hashPassword(ctx, change.Password); err != nil {
			return Session{}, err
		}
	}
	err := a.changeTeam(ctx, func(users team) (_ []store.Change, err error) {
		// The user is read again, so that a role that has just been taken away is not written back.
		if u, err = users.withID(s.user.id); err != nil || !u.value.PasswordSet.Equal(s.session.PasswordSet) {
			return nil, ErrNoSession
		}
		if u.value.Name = change.Name; hash != nil {
			u.value.Password, u.value.PasswordSet = hash, time.Now()
		}
		return []store.Change{write(userKind, u.id, u.value, store.AnyVersion)}, users.checkNameIsFree(change.Name, u.id)
	})
	if err != nil {
		return Session{}, err
	}
	if hash != nil {
		return a.startSession(ctx, u, false)
	}
	s.user = u
	return s, nil
}
