package auth

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"pinflow/runtime/store"
)

const (
	userKind store.Kind = "user"
	// ownerID is the user whom a link signs in. It exists without being stored, until it gets a password.
	ownerID   = "owner"
	ownerName = "admin"

	maxNameLength     = 100
	minPasswordLength = 10
	maxPasswordLength = 200
)

type user struct {
	Name     string        `json:"name"`
	Password *passwordHash `json:"password,omitempty"`
	// PasswordSet ends the sessions and links from before it.
	PasswordSet time.Time `json:"passwordSet,omitzero"`
}

func (a *Auth) user(ctx context.Context, id string) (stored[user], error) {
	u, err := read[user](ctx, a.documents, userKind, id)
	if id == ownerID && errors.Is(err, store.ErrNotFound) {
		return stored[user]{id: id, version: store.Absent, value: user{Name: ownerName}}, nil
	}
	return u, err
}

// HasPassword reports whether there is a way to sign in without a link.
func (a *Auth) HasPassword(ctx context.Context) (bool, error) {
	owner, err := a.user(ctx, ownerID)
	return owner.value.Password != nil, err
}

func tidyName(name string) string { return norm.NFC.String(strings.TrimSpace(name)) }

// SignIn starts a session for a name and password. source says where the attempt comes from, for slowing down guesses.
func (a *Auth) SignIn(ctx context.Context, name, password, source string) (Session, error) {
	users, err := readAll[user](ctx, a.documents, userKind)
	if err != nil {
		return Session{}, err
	}
	name = tidyName(name)
	var named stored[user]
	if i := slices.IndexFunc(users, func(u stored[user]) bool { return strings.EqualFold(u.value.Name, name) }); i >= 0 {
		named = users[i]
	}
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

func (c Account) check(hasPassword bool) error {
	switch length := utf8.RuneCountInString(c.Password); {
	case c.Name == "":
		return &InvalidError{"name", "Give a name."}
	case utf8.RuneCountInString(c.Name) > maxNameLength:
		return &InvalidError{"name", fmt.Sprintf("Use at most %d characters.", maxNameLength)}
	case strings.ContainsFunc(c.Name, func(r rune) bool { return !unicode.IsPrint(r) }):
		return &InvalidError{"name", "Use only visible characters and spaces."}
	case strings.EqualFold(c.Name, AdminToken.Name):
		return &InvalidError{"name", "This name stands for the server's own token. Choose another."}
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
	u.value.Name = change.Name
	if change.Password == "" {
		s.user = u
		_, err := a.documents.Change(ctx, write(userKind, u.id, u.value, u.version))
		return s, err
	}
	hash, err := a.hashPassword(ctx, change.Password)
	if err != nil {
		return Session{}, err
	}
	u.value.Password, u.value.PasswordSet = hash, time.Now()
	return a.startSession(ctx, u, false, write(userKind, u.id, u.value, u.version))
}
