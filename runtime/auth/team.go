package auth

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pinflow/runtime/store"
)

const (
	// teamKind has one document, whose version orders all changes to users, invitations and tokens, across processes.
	teamKind store.Kind = "team"
	teamID   string     = "version"
	// maxOfAKind bounds the users, the open invitations and the tokens.
	maxOfAKind = 1000
)

// ErrLastAdmin refuses a change that would leave no Admin.
var ErrLastAdmin = errors.New("this is the only Admin; make someone else an Admin first")

// team is all users, in the order in which they joined. It always has an Admin.
type team []stored[user]

func (a *Auth) team(ctx context.Context) (team, error) {
	users, err := readAll[user](ctx, a.documents, userKind)
	if err == nil && len(users) == 0 {
		return team{{id: ownerID, version: store.Absent, value: user{Name: ownerName, Role: Admin}}}, nil
	}
	slices.SortStableFunc(users, func(a, b stored[user]) int { return a.value.Joined.Compare(b.value.Joined) })
	return users, err
}

func (t team) find(wanted func(stored[user]) bool) (stored[user], bool) {
	if i := slices.IndexFunc(t, wanted); i >= 0 {
		return t[i], true
	}
	return stored[user]{}, false
}

func (t team) withID(id string) (stored[user], error) {
	if u, found := t.find(func(u stored[user]) bool { return u.id == id }); found {
		return u, nil
	}
	return stored[user]{}, fmt.Errorf("user %q: %w", id, store.ErrNotFound)
}

func (t team) named(name string) (stored[user], bool) {
	return t.find(func(u stored[user]) bool { return strings.EqualFold(u.value.Name, name) })
}

func (t team) firstAdmin(except string) (stored[user], bool) {
	return t.find(func(u stored[user]) bool { return u.value.Role == Admin && u.id != except })
}

func (t team) checkNameIsFree(name, forID string) error {
	if other, taken := t.named(name); taken && other.id != forID {
		return &InvalidError{"name", "Someone has this name already."}
	}
	return nil
}

// changeTeam stores what plan gives, and plans again if anything about the team has changed meanwhile.
func (a *Auth) changeTeam(ctx context.Context, plan func(team) ([]store.Change, error)) error {
	for ctx.Err() == nil {
		seen, err := a.documents.Document(ctx, teamKind, teamID)
		if errors.Is(err, store.ErrNotFound) {
			seen.Version, err = store.Absent, nil
		}
		if err != nil {
			return err
		}
		users, err := a.team(ctx)
		if err != nil {
			return err
		}
		changes, err := plan(users)
		if err != nil {
			return err
		}
		_, err = a.documents.Change(ctx, append(changes, write(teamKind, teamID, struct{}{}, seen.Version))...)
		if !errors.Is(err, store.ErrConflict) {
			a.announceEnded()
			return err
		}
	}
	return ctx.Err()
}

func checkRoom(count int, field, what string) error {
	if count >= maxOfAKind {
		return &InvalidError{field, fmt.Sprintf("A server has at most %d %s. Remove one first.", maxOfAKind, what)}
	}
	return nil
}

// User is all that others may know of a user.
type User struct {
	ID          string    `json:"id"`
	Name        string    `json:"name"`
	Role        Role      `json:"role" enum:"Admin,Member,Viewer"`
	JoinedAt    time.Time `json:"joinedAt,omitzero" doc:"The first user has none."`
	HasPassword bool      `json:"hasPassword"`
}

func describe(u stored[user]) User {
	return User{ID: u.id, Name: u.value.Name, Role: u.value.Role, JoinedAt: u.value.Joined.UTC(), HasPassword: u.value.Password != nil}
}

// Users lists the users in the order in which they joined.
func (a *Auth) Users(ctx context.Context) ([]User, error) {
	users, err := a.team(ctx)
	all := make([]User, len(users))
	for i, u := range users {
		all[i] = describe(u)
	}
	return all, err
}

// SetRole changes a user's role, and gives the user as they were.
func (a *Auth) SetRole(ctx context.Context, id string, role Role) (before User, err error) {
	if err := role.check(); err != nil {
		return before, err
	}
	err = a.changeTeam(ctx, func(users team) (changes []store.Change, err error) {
		u, err := users.withID(id)
		if err == nil && role != Admin {
			changes, err = a.stepDown(ctx, users, id)
		}
		before = describe(u)
		u.value.Role = role
		return append(changes, write(userKind, id, u.value, store.AnyVersion)), err
	})
	return before, err
}

// Remove deletes a user, which ends their sessions, and gives the user as they were.
func (a *Auth) Remove(ctx context.Context, id string) (before User, err error) {
	err = a.changeTeam(ctx, func(users team) ([]store.Change, error) {
		u, err := users.withID(id)
		if err != nil {
			return nil, err
		}
		before = describe(u)
		changes, err := a.stepDown(ctx, users, id)
		return append(changes, store.Change{Kind: userKind, ID: id}), err
	})
	return before, err
}

// stepDown gives what follows when a user is no Admin from now on.
func (a *Auth) stepDown(ctx context.Context, users team, id string) ([]store.Change, error) {
	if _, found := users.firstAdmin(id); !found {
		return nil, ErrLastAdmin
	}
	return a.withdrawalsOf(ctx, id)
}
