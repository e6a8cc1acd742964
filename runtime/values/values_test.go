package values_test

import (
	"bytes"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinflow/runtime/store"
	"pinflow/runtime/store/bolt"
	"pinflow/runtime/values"
)

var key, otherKey = bytes.Repeat([]byte{1}, 32), bytes.Repeat([]byte{2}, 32)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T) (*values.Values, store.Store) {
	db := must(bolt.Open(t.TempDir()))
	t.Cleanup(func() { db.Close() })
	return must(values.Open(t.Context(), db, key, nil)), db
}

func environment(name, value string) func(string) (string, bool) {
	return func(asked string) (string, bool) { return value, asked == name }
}

func TestTheKeyFileIsMadeOnceAndPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	path := filepath.Join(dir, values.KeyFile)
	if !bytes.Equal(must(values.LoadKey(dir, "")), must(values.LoadKey(dir, ""))) || must(os.Stat(path)).Mode() != 0o600 || len(must(os.ReadDir(dir))) != 1 {
		t.Error("want one file of mode 0600 that gives the same key")
	}
	if !bytes.Equal(must(values.LoadKey(dir, base64.StdEncoding.EncodeToString(key))), key) {
		t.Error("the environment's key was not used")
	}
	if err := os.WriteFile(path, []byte("short"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := values.LoadKey(dir, ""); err == nil || string(must(os.ReadFile(path))) != "short" {
		t.Errorf("a damaged key must be refused and left alone: %v", err)
	}
}

func TestAWrongKeyIsRefusedAndDestroysNothing(t *testing.T) {
	v, db := open(t)
	must(v.PutSecret(t.Context(), "A", "hunter2", store.AnyVersion))
	if _, err := values.Open(t.Context(), db, otherKey, nil); err == nil || !strings.Contains(err.Error(), values.KeyFile) {
		t.Fatalf("got %v", err)
	}
	skipping := must(values.Open(t.Context(), db, otherKey, environment("PINFLOW_SKIP_LOCKED_SECRETS", "true")))
	if _, ok := skipping.Secret("A"); ok || !must(skipping.SecretInfo(t.Context(), "A")).Locked {
		t.Error("a skipped secret must be locked and missing")
	}
	if got, _ := must(values.Open(t.Context(), db, key, nil)).Secret("A"); got != "hunter2" {
		t.Errorf("got %q", got)
	}
}

func TestASealedSecretOpensOnlyUnderItsName(t *testing.T) {
	v, db := open(t)
	must(v.PutSecret(t.Context(), "A", "hunter2", store.AnyVersion))
	sealed := must(db.Document(t.Context(), "secret", "A")).Value
	must(db.Change(t.Context(), store.Change{Kind: "secret", ID: "B", Value: sealed}))
	if _, err := values.Open(t.Context(), db, key, nil); err == nil || bytes.Contains(sealed, []byte("hunter2")) {
		t.Errorf("%s opened as B", sealed)
	}
}

func TestValuesLastAndStoredSecretsComeBeforeTheEnvironment(t *testing.T) {
	v, db := open(t)
	must(v.Globals.Put(t.Context(), "shop", []byte(`{"price": 1.10}`), store.Absent))
	v = must(values.Open(t.Context(), db, key, environment("PINFLOW_SECRETS_A", "outer")))
	price, _ := v.Global("shop", "price")
	before, _ := v.Secret("A")
	must(v.PutSecret(t.Context(), "A", "stored", store.AnyVersion))
	if after, _ := v.Secret("A"); string(price) != "1.10" || before != "outer" || after != "stored" {
		t.Errorf("got %s, %s, %s", price, before, after)
	}
}
