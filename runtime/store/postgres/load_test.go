package postgres

import (
	"errors"
	"testing"

	"pinflow/runtime/store"
	"pinflow/runtime/store/bolt"
	"pinflow/runtime/store/storetest"
	"pinflow/test/servers"
)

func move(t *testing.T, dir string, to *Store) error {
	t.Helper()
	source, err := bolt.OpenSource(dir)
	if err != nil {
		return err
	}
	_, err = to.Load(t.Context(), source.Dump)
	return errors.Join(err, source.Close())
}

// Each of these tests begins in a file, and goes on in the database from its first restart.
func TestConformanceAcrossAMove(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		dir, url, opened := t.TempDir(), "", 0
		return func() (store.Store, error) {
			if opened++; opened > 2 {
				return Open(t.Context(), url)
			}
			file, err := bolt.Open(dir)
			if opened == 1 || err != nil {
				return file, err
			}
			check(t, file.Close())
			url = servers.Postgres(t).URL
			database := open(t, url)
			return database, move(t, dir, database)
		}
	}, "keeps every field", "keyed entries", "an order lets", "tracks are", "conditions see", "journals list", "a version is", "while its retry is pending, and", "seed 0")
}

func TestAMoveUsesNoKeyOrVersionAgainAndNeedsAnEmptyDatabase(t *testing.T) {
	t.Parallel()
	dir, url := t.TempDir(), servers.Postgres(t).URL
	file, err := bolt.Open(dir)
	check(t, err)
	deploy(t, file, "stays")
	gone := deploy(t, file, "gone")
	check(t, file.Switch(t.Context(), store.Switch{Flow: "gone"}))
	deleted, err := file.Change(t.Context(), store.Change{Kind: "note", ID: "a"})
	check(t, errors.Join(err, file.Close()))

	database := open(t, url)
	if move(t, dir, database) == nil {
		t.Fatal("a file was moved before its removed node was cleared")
	}
	file, err = bolt.Open(dir)
	check(t, err)
	check(t, file.Close())
	other := open(t, url)
	fails(t, move(t, dir, database), ErrInUse)
	check(t, other.Close())
	check(t, move(t, dir, database))
	fails(t, move(t, dir, database), ErrNotEmpty)

	version, err := database.Change(t.Context(), store.Change{Kind: "note", ID: "a", Value: []byte("new")})
	check(t, err)
	equal(t, "the next version is later", version > deleted, true)
	equal(t, "the next key", deploy(t, database, "new"), gone+1)
}
