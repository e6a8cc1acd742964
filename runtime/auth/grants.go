package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"pinflow/runtime/store"
)

// Grant is what invitations and tokens share: a role for whoever has a secret.
type Grant struct {
	ID        string    `json:"id"`
	Name      string    `json:"name" doc:"Who or what it is for."`
	Role      Role      `json:"role" enum:"Admin,Member,Viewer"`
	CreatedAt time.Time `json:"createdAt"`
	CreatedBy string    `json:"createdBy"`
	CreatorID string    `json:"creatorId,omitempty" doc:"The id of the user or token that made it."`
}

func (g Grant) grant() Grant { return g }

type granting interface{ grant() Grant }

func newID() string { return strings.ToLower(rand.Text()) }

func newGrant(ctx context.Context, name string, role Role) (Grant, error) {
	by := CallerOf(ctx)
	g := Grant{ID: newID(), Name: tidyName(name), Role: role, CreatedAt: time.Now().UTC(), CreatedBy: by.Name, CreatorID: by.User}
	return g, cmp.Or(checkName(g.Name), role.check())
}

func listGrants[T granting](ctx context.Context, from store.Documents, kind store.Kind) ([]T, error) {
	all, err := readAll[T](ctx, from, kind)
	values := make([]T, len(all))
	for i, found := range all {
		values[i] = found.value
	}
	slices.SortStableFunc(values, func(a, b T) int { return a.grant().CreatedAt.Compare(b.grant().CreatedAt) })
	return values, err
}

func findGrant[T granting](ctx context.Context, from store.Documents, kind store.Kind, id string) (stored[T], error) {
	all, err := readAll[T](ctx, from, kind)
	if i := slices.IndexFunc(all, func(found stored[T]) bool { return found.value.grant().ID == id }); i >= 0 {
		return all[i], nil
	}
	return stored[T]{}, cmp.Or(err, fmt.Errorf("%s %q: %w", kind, id, store.ErrNotFound))
}

func deletions[T any](kind store.Kind, all []stored[T], unwanted func(T) bool) (changes []store.Change) {
	for _, found := range all {
		if unwanted(found.value) {
			changes = append(changes, store.Change{Kind: kind, ID: found.id})
		}
	}
	return changes
}
