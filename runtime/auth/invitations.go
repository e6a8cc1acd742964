package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"pinflow/runtime/store"
)

const (
	invitationKind     store.Kind = "invitation"
	invitationLifetime            = 7 * 24 * time.Hour
)

// The refusals of an invitation's link.
var (
	ErrInvitationInvalid = errors.New("this invitation has been used or withdrawn, or its link is incomplete")
	ErrInvitationExpired = errors.New("this invitation has expired")
)

// Invitation lets one person become a user. It is stored under the digest of its secret.
type Invitation struct {
	Grant
	ExpiresAt time.Time `json:"expiresAt"`
}

func (i Invitation) expired() bool { return !time.Now().Before(i.ExpiresAt) }

// Invite makes an invitation in the caller's name, and gives the secret part of its link.
func (a *Auth) Invite(ctx context.Context, name string, role Role) (Invitation, string, error) {
	grant, err := newGrant(ctx, name, role)
	if err != nil {
		return Invitation{}, "", err
	}
	made, secret := Invitation{grant, grant.CreatedAt.Add(invitationLifetime)}, rand.Text()
	return made, secret, a.changeTeam(ctx, func(team) ([]store.Change, error) {
		others, err := readAll[Invitation](ctx, a.documents, invitationKind)
		if err != nil {
			return nil, err
		}
		expired := deletions(invitationKind, others, Invitation.expired)
		return append(expired, write(invitationKind, digest(secret), made, store.Absent)), checkRoom(len(others)-len(expired), "name", "open invitations")
	})
}

// Invitations lists those that can still be accepted, oldest first.
func (a *Auth) Invitations(ctx context.Context) ([]Invitation, error) {
	all, err := listGrants[Invitation](ctx, a.documents, invitationKind)
	return slices.DeleteFunc(all, Invitation.expired), err
}

// Withdraw deletes an invitation, and gives it.
func (a *Auth) Withdraw(ctx context.Context, id string) (gone Invitation, err error) {
	err = a.changeTeam(ctx, func(team) ([]store.Change, error) {
		found, err := findGrant[Invitation](ctx, a.documents, invitationKind, id)
		gone = found.value
		return []store.Change{{Kind: invitationKind, ID: found.id}}, err
	})
	return gone, err
}

// withdrawalsOf deletes the invitations that a user or token made, which would otherwise be a way back in.
func (a *Auth) withdrawalsOf(ctx context.Context, creator string) ([]store.Change, error) {
	all, err := readAll[Invitation](ctx, a.documents, invitationKind)
	return deletions(invitationKind, all, func(i Invitation) bool { return i.CreatorID == creator }), err
}

// Invitation gives the invitation that a link's secret stands for, and does not spend it.
func (a *Auth) Invitation(ctx context.Context, secret string) (Invitation, error) {
	found, err := read[Invitation](ctx, a.documents, invitationKind, digest(secret))
	switch {
	case errors.Is(err, store.ErrNotFound):
		return Invitation{}, ErrInvitationInvalid
	case err != nil:
		return Invitation{}, fmt.Errorf("read an invitation: %w", err)
	case found.value.expired():
		return Invitation{}, ErrInvitationExpired
	}
	return found.value, nil
}

// Accept spends an invitation on a new user, and signs them in.
func (a *Auth) Accept(ctx context.Context, secret, name, password string) (Session, Invitation, error) {
	name = tidyName(name)
	invitation, err := a.Invitation(ctx, secret)
	if err == nil {
		err = Account{Name: name, Password: password}.check(false)
	}
	if err != nil {
		return Session{}, invitation, err
	}
	hash, err := a.hashPassword(ctx, password)
	if err != nil {
		return Session{}, invitation, err
	}
	joined := stored[user]{id: newID(), value: user{Name: name, Role: invitation.Role, Joined: time.Now(), Password: hash, PasswordSet: time.Now()}}
	err = a.changeTeam(ctx, func(users team) ([]store.Change, error) {
		if _, err := a.Invitation(ctx, secret); err != nil {
			return nil, err
		}
		if err := checkRoom(len(users), "name", "users"); err != nil {
			return nil, err
		}
		changes := []store.Change{{Kind: invitationKind, ID: digest(secret)}, write(userKind, joined.id, joined.value, store.Absent)}
		if owner := users[0]; owner.version == store.Absent {
			changes = append(changes, write(userKind, owner.id, owner.value, store.Absent))
		}
		return changes, users.checkNameIsFree(name, joined.id)
	})
	if err != nil {
		return Session{}, invitation, err
	}
	session, err := a.startSession(ctx, joined, false)
	return session, invitation, err
}
