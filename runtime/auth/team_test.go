package auth

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pinflow/runtime/store"
)

func (r rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r rig) invitation(ctx context.Context, role Role) string {
	r.t.Helper()
	_, secret, err := r.Invite(ctx, "a colleague", role)
	r.must(err)
	return secret
}

func (r rig) accept(secret, name string) (Session, error) {
	s, _, err := r.Accept(r.t.Context(), secret, name, password)
	return s, err
}

func (r rig) join(name string, role Role) Session {
	r.t.Helper()
	time.Sleep(time.Second)
	return r.gets(r.accept(r.invitation(r.t.Context(), role), name))
}

// process gives another Auth on the same store.
func (r rig) process() rig { return rig{New(r.documents, key), r.t} }

func successes(count int, try func(i int) error) int {
	var succeeded atomic.Int32
	var all sync.WaitGroup
	for i := range count {
		all.Go(func() {
			if try(i) == nil {
				succeeded.Add(1)
			}
		})
	}
	all.Wait()
	return int(succeeded.Load())
}

func TestAnInvitationMakesOneUserInTime(t *testing.T) {
	run(t, func(ctx context.Context, r rig) {
		owner, secret, late := r.byLink(), r.invitation(ctx, Viewer), r.invitation(ctx, Admin)
		r.refuses(&InvalidError{"name", "Someone has this name already."})(r.accept(secret, "ADMIN"))
		if joined := successes(4, func(i int) error { _, err := r.process().accept(secret, fmt.Sprint("user ", i)); return err }); joined != 1 {
			r.t.Fatalf("one invitation made %d users", joined)
		}
		users, err := r.Users(ctx)
		if err != nil || len(users) != 2 || users[0].Role != Admin || users[1].Role != Viewer {
			r.t.Fatal(users, err)
		}
		r.gets(r.Session(ctx, owner.Token))
		r.refuses(&InvalidError{"name", "Someone has this name already."})(r.ChangeAccount(ctx, owner, Account{Name: users[1].Name, Password: password}, "here"))
		time.Sleep(invitationLifetime)
		r.refuses(ErrInvitationExpired)(r.accept(late, "late"))
		r.invitation(ctx, Member)
		r.holds(invitationKind, 1)
	})
}

func TestOneAdminAlwaysStays(t *testing.T) {
	run(t, func(ctx context.Context, r rig) {
		if _, err := r.Remove(ctx, ownerID); !errors.Is(err, ErrLastAdmin) {
			r.t.Fatal(err)
		}
		ids := []string{ownerID}
		for i := range 3 {
			ids = append(ids, r.join(fmt.Sprint("admin ", i), Admin).user.id)
		}
		gone := successes(len(ids), func(i int) (err error) {
			if i%2 == 0 {
				_, err = r.process().Remove(ctx, ids[i])
			} else {
				_, err = r.process().SetRole(ctx, ids[i], Member)
			}
			return err
		})
		if role := r.byLink().Caller().Role; gone != len(ids)-1 || role != Admin {
			r.t.Fatalf("%d stepped down, and a link signs in a %s", gone, role)
		}
	})
}

func TestWhoLosesARoleKeepsNoWayBack(t *testing.T) {
	run(t, func(ctx context.Context, r rig) {
		owner, second := r.byLink(), r.join("second", Admin)
		r.join("third", Admin)
		spare := r.invitation(WithCaller(ctx, second.Caller()), Admin)
		go func() {
			time.Sleep(time.Minute)
			_, _ = r.process().SetRole(ctx, second.user.id, Viewer) // the role is checked below
		}()
		if began := time.Now(); !r.AwaitEnd(ctx, second) || time.Since(began) > time.Minute+lookAgain {
			r.t.Fatalf("another process's change was noticed after %v", time.Since(began))
		}
		r.refuses(ErrInvitationInvalid)(r.accept(spare, "spare"))
		// This session was read while its user was an Admin.
		r.gets(r.ChangeAccount(ctx, second, Account{Name: "renamed", CurrentPassword: password}, "here"))
		if role := r.gets(r.Session(ctx, second.Token)).Caller().Role; role != Viewer {
			r.t.Fatal(role)
		}
		_, err := r.Remove(ctx, ownerID)
		r.must(err)
		r.refuses(ErrNoSession)(r.Session(ctx, owner.Token))
		r.refuses(ErrNoSession)(r.ChangeAccount(ctx, owner, Account{Name: "back", Password: password}, "here"))
		if name := r.byLink().Caller().Name; name != "third" {
			r.t.Fatalf("a link signs in %s", name)
		}
	})
}

func TestATokenIsStoredHashedAndEndsWhenRevoked(t *testing.T) {
	run(t, func(ctx context.Context, r rig) {
		made, secret, err := r.NewToken(ctx, "ci", Admin)
		r.must(err)
		caller, err := r.process().Bearer(ctx, secret)
		if err != nil || caller != (Caller{User: made.ID, Name: "token: ci", Role: Admin}) {
			r.t.Fatal(caller, err)
		}
		invitation := r.invitation(WithCaller(ctx, caller), Admin)
		for kind, hidden := range map[store.Kind]string{tokenKind: strings.TrimPrefix(secret, secretPrefix), invitationKind: invitation} {
			if doc := r.holds(kind, 1)[0]; strings.Contains(doc.ID+string(doc.Value), hidden) {
				r.t.Fatalf("the store has the secret of the %s", kind)
			}
		}
		_, err = r.process().Revoke(ctx, made.ID)
		r.must(err)
		if _, err := r.Bearer(ctx, secret); !errors.Is(err, ErrNoToken) {
			r.t.Fatal(err)
		}
		r.refuses(ErrInvitationInvalid)(r.accept(invitation, "spare"))
	})
}

func TestSigningInClearsNoGuessesAtAnotherAccount(t *testing.T) {
	run(t, func(ctx context.Context, r rig) {
		r.join("viewer", Viewer)
		for range sourceBurst {
			r.gets(r.SignIn(ctx, "viewer", password, "there"))
			r.refuses(ErrWrongPassword)(r.SignIn(ctx, ownerName, "a guess", "there"))
		}
		r.refuses(&TooManyGuessesError{Seconds: 15})(r.SignIn(ctx, ownerName, "a guess", "there"))
	})
}
