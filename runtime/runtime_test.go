package runtime_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pinflow/flows"
	"pinflow/nodes"
	"pinflow/runtime"
	"pinflow/runtime/store"
	"pinflow/runtime/store/bolt"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T, dir string) *runtime.Runtime {
	db := must(bolt.Open(dir))
	r := must(runtime.Start(t.Context(), runtime.Options{Store: db, Types: nodes.All(nodes.Options{}), SecretKey: make([]byte, 32)}))
	t.Cleanup(func() {
		if err := errors.Join(r.Close(context.Background()), db.Close()); err != nil {
			t.Error(err)
		}
	})
	return r
}

func file(id, token string) []byte {
	return fmt.Appendf(nil, `{"format":1,"id":%q,"name":"Orders","nodes":[
		{"id":"in","type":"http-in","config":{"Path":"orders","Auth":{"Type":"Bearer","Token":%q}}}]}`, id, token)
}

func TestAFileThatWasGivenBeforeUndoesNothing(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	r := start(t, dir)
	deploys := func(token string) bool { return must(r.DeployFile(ctx, "a.json", file("orders", token))).Deployed }
	if !deploys("hunter1") {
		t.Fatal("a new file was not deployed")
	}
	edited := must(r.Drafts.Save(ctx, "", "orders", file("orders", "hunter2"), store.AnyVersion))
	if deploys("hunter1") || must(r.Drafts.Get(ctx, "orders")).Version != edited.Version {
		t.Error("the same file replaced the draft")
	}
	if !deploys("hunter3") {
		t.Error("a file with another token was not deployed")
	}
	if err := r.DeleteFlow(ctx, "orders", store.AnyVersion, store.Refuse); err != nil || deploys("hunter3") {
		t.Errorf("the deleted flow came back: %v", err)
	}
	if bytes.Contains(must(os.ReadFile(filepath.Join(dir, "pinflow.db"))), []byte("hunter")) {
		t.Error("a token is in the store's file")
	}
}

func TestAFileThatFailsChangesNothingAndIsTriedAgain(t *testing.T) {
	r, ctx := start(t, t.TempDir()), t.Context()
	_, err := r.DeployFile(ctx, "mine.json", file("copy", "{{ secrets.NONE }}"))
	if _, ok := errors.AsType[flows.Problems](err); !ok || !strings.Contains(err.Error(), "mine.json:2: in.Auth.Token: the secret NONE") {
		t.Fatalf("got %v", err)
	}
	must(r.DeployFile(ctx, "a.json", file("orders", "t")))
	if _, err := r.DeployFile(ctx, "b.json", file("copy", "t")); err == nil {
		t.Fatal("a path was claimed twice")
	}
	if _, err := r.Drafts.Get(ctx, "copy"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("a draft was left: %v", err)
	}
	if err := r.Flows.Stop(ctx, "orders"); err != nil || !must(r.DeployFile(ctx, "b.json", file("copy", "t"))).Deployed {
		t.Errorf("the failed file counted as given: %v", err)
	}
}

func TestSavingIsRepeatableAndAConflictStoresNoSecret(t *testing.T) {
	r, ctx := start(t, t.TempDir()), t.Context()
	first := must(r.Drafts.Save(ctx, "", "orders", file("orders", "a"), store.Absent))
	second := must(r.Drafts.Save(ctx, "", "orders", file("orders", "a"), first.Version))
	_, err := r.Drafts.Save(ctx, "", "orders", file("orders", "b"), first.Version)
	if secrets := must(r.Values.Secrets(ctx, store.Paging{})).Total; !bytes.Equal(first.File, second.File) || !errors.Is(err, store.ErrConflict) || secrets != 1 {
		t.Errorf("%d secrets after %v:\n%s\n%s", secrets, err, first.File, second.File)
	}
}

func TestImportsAtOnceEachGetTheirOwnValidID(t *testing.T) {
	r := start(t, t.TempDir())
	var imports sync.WaitGroup
	for range 12 {
		imports.Go(func() { must(r.Drafts.Import(t.Context(), file(strings.Repeat("x", flows.MaxIDLength), "t"))) })
	}
	imports.Wait()
	page := must(r.Drafts.List(t.Context(), store.Paging{}))
	if page.Total != 12 {
		t.Errorf("%d drafts", page.Total)
	}
	for _, draft := range page.Items {
		if err := draft.Problems.Err(); err != nil {
			t.Error(err)
		}
	}
}

func TestATypedSecretGoesAWeekAfterNothingNamesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const day = 24 * time.Hour
		r, ctx := start(t, t.TempDir()), t.Context()
		save := func(data []byte) []byte { return must(r.Drafts.Save(ctx, "", "orders", data, store.AnyVersion)).File }
		wantAfter := func(wait time.Duration, want int64) {
			t.Helper()
			time.Sleep(wait)
			synctest.Wait()
			if got := must(r.Values.Secrets(ctx, store.Paging{})).Total; got != want {
				t.Fatalf("%d secrets, want %d", got, want)
			}
		}
		must(r.Values.PutSecret(ctx, "NAMED", "v", store.AnyVersion))
		must(r.DeployFile(ctx, "a.json", file("orders", "in a revision")))
		undone := save(file("orders", "comes back"))
		save(file("orders", "a typo"))
		wantAfter(6*day, 4)
		save(undone)
		wantAfter(6*day, 4)
		wantAfter(2*day, 3)
		if err := must(r.Drafts.Get(ctx, "orders")).Problems.Err(); err != nil {
			t.Error(err)
		}
		save(file("orders", "{{ secrets.NAMED }}"))
		wantAfter(6*day, 3)
		wantAfter(2*day, 2)
	})
}
