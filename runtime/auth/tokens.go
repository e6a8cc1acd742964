package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"pinflow/runtime/store"
)

const (
	tokenKind store.Kind = "token"
	// secretPrefix lets people and secret scanners tell what a token is.
	secretPrefix = "pinflow_"
	// tokenTitle starts a token's name in the audit trail, and no user's.
	tokenTitle = "token:"
)

// ErrNoToken refuses a secret that is no token's.
var ErrNoToken = errors.New("the token is wrong, or has been revoked")

// Token admits a program to the API. It is stored under the digest of its secret.
type Token struct{ Grant }

// NewToken makes a token in the caller's name, and gives its secret, which is kept nowhere.
func (a *Auth) NewToken(ctx context.Context, name string, role Role) (Token, string, error) {
	grant, err := newGrant(ctx, name, role)
	if err != nil {
		return Token{}, "", err
	}
	made, secret := Token{grant}, secretPrefix+rand.Text()
	return made, secret, a.changeTeam(ctx, func(team) ([]store.Change, error) {
		others, err := a.Tokens(ctx)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(others, func(other Token) bool { return strings.EqualFold(other.Name, made.Name) }) {
			return nil, &InvalidError{"name", "A token has this name already."}
		}
		return []store.Change{write(tokenKind, digest(secret), made, store.Absent)}, checkRoom(len(others), "name", "tokens")
	})
}

// Tokens lists the tokens, oldest first.
func (a *Auth) Tokens(ctx context.Context) ([]Token, error) {
	return listGrants[Token](ctx, a.documents, tokenKind)
}

// Revoke deletes a token, and gives it.
func (a *Auth) Revoke(ctx context.Context, id string) (gone Token, err error) {
	err = a.changeTeam(ctx, func(team) ([]store.Change, error) {
		found, err := findGrant[Token](ctx, a.documents, tokenKind, id)
		if err != nil {
			return nil, err
		}
		gone = found.value
		changes, err := a.withdrawalsOf(ctx, id)
		return append(changes, store.Change{Kind: tokenKind, ID: found.id}), err
	})
	return gone, err
}

// Bearer gives the caller that a token's secret stands for, or ErrNoToken.
func (a *Auth) Bearer(ctx context.Context, secret string) (Caller, error) {
	found, err := read[Token](ctx, a.documents, tokenKind, digest(secret))
	if errors.Is(err, store.ErrNotFound) {
		err = ErrNoToken
	}
	if err != nil {
		return Caller{}, err
	}
	return Caller{User: found.value.ID, Name: tokenTitle + " " + found.value.Name, Role: found.value.Role}, nil
}

// AwaitRevoked is AwaitEnd for a token.
func (a *Auth) AwaitRevoked(ctx context.Context, secret string) bool {
	return a.await(ctx, func() bool {
		_, err := a.Bearer(ctx, secret)
		return err != nil
	})
}
