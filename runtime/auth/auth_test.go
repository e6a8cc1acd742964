package auth

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pinflow/runtime/store"
	"pinflow/runtime/store/bolt"
)

const (
	key      LinkKey = "key"
	password string  = "a caf\u00e9 password"
)

// rig is an Auth on a real store, with a clock that the test moves.
type rig struct {
	*Auth
	t *testing.T
}

func run(t *testing.T, test func(ctx context.Context, r rig)) {
	synctest.Test(t, func(t *testing.T) {
		db, err := bolt.Open(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		test(t.Context(), rig{New(db, key), t})
	})
}

func (r rig) gets(s Session, err error) Session {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
	return s
}

func (r rig) refuses(want error) func(Session, error) {
	return func(_ Session, err error) {
		r.t.Helper()
		if err == nil || err.Error() != want.Error() {
			r.t.Fatalf("got %v, want %v", err, want)
		}
	}
}

func (r rig) byLink() Session {
	r.t.Helper()
	time.Sleep(time.Second)
	return r.gets(r.UseLink(r.t.Context(), key.NewToken()))
}

func (r rig) withPassword() Session {
	r.t.Helper()
	return r.gets(r.ChangeAccount(r.t.Context(), r.byLink(), Account{Name: " Operator ", Password: password}, "here"))
}

func (r rig) holds(kind store.Kind, want int) []store.Document {
	r.t.Helper()
	page, err := r.documents.Documents(r.t.Context(), kind, "", store.Paging{})
	if err != nil || len(page.Items) != want {
		r.t.Fatalf("%d of kind %s, want %d (%v)", len(page.Items), kind, want, err)
	}
	return page.Items
}

func TestALinkWorksOnceAndBriefly(t *testing.T) {
	run(t, func(ctx context.Context, r rig) {
		token, late := key.NewToken(), key.NewToken()
		var admitted atomic.Int32
		var browsers sync.WaitGroup
		for range 8 {
			browsers.Go(func() {
				if _, err := r.UseLink(ctx, token); err == nil {
					admitted.Add(1)
				}
			})
		}
		browsers.Wait()
		if admitted.Load() != 1 {
			r.t.Fatalf("one link admitted %d", admitted.Load())
		}
		r.refuses(ErrLinkUsed)(New(r.documents, key).UseLink(ctx, token))
		for _, wrong := range []string{"", "AAAA", token[:len(token)-1], token + "\n", strings.ToLower(token), NewLinkKey().NewToken()} {
			r.refuses(ErrLinkInvalid)(r.UseLink(ctx, wrong))
		}
		r.refuses(ErrLinkInvalid)(New(r.documents, "").UseLink(ctx, LinkKey("").NewToken()))
		time.Sleep(LinkLifetime)
		r.refuses(ErrLinkExpired)(r.UseLink(ctx, late))
		r.byLink()
		r.holds(usedLinkKind, 1)
	})
}

func TestANewPasswordEndsOtherSessionsAndLinks(t *testing.T) {
	run(t, func(ctx context.Context, r rig) {
		r.refuses(ErrWrongPassword)(r.SignIn(ctx, ownerName, "", "here"))
		other, link := r.byLink(), key.NewToken()
		ended := make(chan bool)
		go func() { ended <- r.AwaitEnd(ctx, other) }()
		mine := r.withPassword()
		if !<-ended || !time.Now().Before(other.Expires()) {
			r.t.Fatal("the end of the other session went unnoticed")
		}
		r.refuses(ErrNoSession)(r.Session(ctx, other.Token))
		r.refuses(ErrLinkExpired)(r.UseLink(ctx, link))
		// A sign-in that read the user just before the change.
		r.refuses(ErrNoSession)(r.Session(ctx, r.gets(r.startSession(ctx, other.user, false)).Token))

		r.refuses(ErrWrongPassword)(r.SignIn(ctx, ownerName, password, "here"))
		second := r.gets(r.SignIn(ctx, "OPERATOR", "a cafe\u0301 password", "here"))
		for _, doc := range append(r.holds(sessionKind, 2), r.holds(userKind, 1)...) {
			if text := doc.ID + string(doc.Value); strings.Contains(text, mine.Token) || strings.Contains(text, password) {
				r.t.Fatalf("the store has a secret: %s", text)
			}
		}
		r.gets(r.ChangeAccount(ctx, second, Account{Name: "night shift", CurrentPassword: password}, "here"))
		if got := r.gets(r.Session(ctx, mine.Token)).Caller(); got != (Caller{User: ownerID, Name: "night shift", Role: Admin}) {
			r.t.Fatalf("after renaming, the caller is %v", got)
		}
	})
}

func TestOnlyAFreshLinkReplacesAForgottenPassword(t *testing.T) {
	run(t, func(ctx context.Context, r rig) {
		change, wrong := Account{Name: "operator", Password: "another password"}, &InvalidError{"currentPassword", "This is not your current password."}
		r.refuses(wrong)(r.ChangeAccount(ctx, r.withPassword(), change, "here"))
		stale := r.byLink()
		time.Sleep(recoveryTime)
		r.refuses(wrong)(r.ChangeAccount(ctx, stale, change, "here"))
		r.gets(r.ChangeAccount(ctx, r.byLink(), change, "here"))
		r.refuses(ErrWrongPassword)(r.SignIn(ctx, "operator", password, "here"))
		r.gets(r.SignIn(ctx, "operator", change.Password, "here"))
	})
}

func TestABadAccountIsRefusedByField(t *testing.T) {
	for change, field := range map[Account]string{
		{Password: password}: "name",
		{Name: strings.Repeat("n", 101), Password: password}:   "name",
		{Name: "two\nlines", Password: password}:               "name",
		{Name: "Admin Token", Password: password}:              "name",
		{Name: "Token: ci", Password: password}:                "name",
		{Name: "command line", Password: password}:             "name",
		{Name: "operator"}:                                     "password",
		{Name: "operator", Password: "ééééééééé"}:              "password",
		{Name: "operator", Password: strings.Repeat("p", 201)}: "password",
	} {
		if e, ok := errors.AsType[*InvalidError](change.check(false)); !ok || e.Field != field {
			t.Errorf("%v: got %v, want a problem with %s", change, e, field)
		}
	}
}

func TestSessionsExpireAndAreBounded(t *testing.T) {
	run(t, func(ctx context.Context, r rig) {
		oldest, next := r.byLink(), r.byLink()
		for range maxSessions - 1 {
			r.byLink()
		}
		r.holds(sessionKind, maxSessions)
		r.refuses(ErrNoSession)(r.Session(ctx, oldest.Token))
		time.Sleep(time.Until(next.Expires()) - 10*lookAgain)
		if !r.AwaitEnd(ctx, next) || !time.Now().Equal(next.Expires()) {
			r.t.Fatalf("it ended at %v, not %v", time.Now(), next.Expires())
		}
		time.Sleep(time.Hour)
		r.byLink()
		r.holds(sessionKind, 1)
	})
}

func TestGuessingIsSlowedDown(t *testing.T) {
	run(t, func(ctx context.Context, r rig) {
		r.withPassword()
		for range sourceBurst {
			r.refuses(ErrWrongPassword)(r.SignIn(ctx, "operator", "a guess", "there"))
		}
		r.refuses(&TooManyGuessesError{Seconds: 15})(r.SignIn(ctx, "operator", password, "there"))
		r.gets(r.SignIn(ctx, "operator", password, "here"))
		time.Sleep(sourcePeriod + time.Second)
		r.gets(r.SignIn(ctx, "operator", password, "there"))

		time.Sleep(time.Hour)
		for i := range 1000 {
			if refused := r.guesses.take(fmt.Sprint(i)) != nil; refused != (i >= totalBurst) {
				r.t.Fatalf("source %d: refused is %v", i, refused)
			}
		}
		if len(r.guesses.sources) != totalBurst {
			r.t.Fatalf("%d sources are remembered", len(r.guesses.sources))
		}
		r.byLink()
	})
}
