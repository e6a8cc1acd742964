package bolt

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/bbolt"

	"pinflow/runtime/store"
)

func editFile(t *testing.T, dir string, edit func(*bbolt.Tx) error) {
	t.Helper()
	db, err := bbolt.Open(filepath.Join(dir, fileName), 0o600, nil)
	check(t, err)
	check(t, errors.Join(db.Update(edit), db.Close()))
}

func readFile(t *testing.T, dir string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, fileName))
	check(t, err)
	return data
}

func folderWith(t *testing.T, data []byte) string {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, fileName), data, 0o600))
	return dir
}

func wantRefusal(t *testing.T, dir string, want error) {
	t.Helper()
	before := readFile(t, dir)
	if _, err := Open(dir); !errors.Is(err, want) || !strings.Contains(err.Error(), dir) {
		t.Errorf("got %v, want %q with the path", err, want)
	}
	if !bytes.Equal(readFile(t, dir), before) {
		t.Error("the file was changed")
	}
}

func TestAFolderInUseIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		openQueue(t, dir)
		wantRefusal(t, dir, ErrInUse)
	})
}

func TestANewFolderHoldsOnlyItsPrivateFileAndLock(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "data")
	openQueue(t, dir)
	names, err := filepath.Glob(filepath.Join(dir, "*"))
	check(t, err)
	if len(names) != 2 {
		t.Fatalf("the folder holds %v", names)
	}
	for _, name := range append(names, dir) {
		if info, err := os.Stat(name); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is open to others: %v, %v", name, info, err)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	editFile(t, dir, func(tx *bbolt.Tx) error {
		meta, err := tx.CreateBucket([]byte("pinflow"))
		check(t, err)
		return meta.Put([]byte("format"), []byte("2"))
	})
	wantRefusal(t, dir, ErrNewer)
}

func TestADamagedOrForeignFileIsRefused(t *testing.T) {
	dir, foreign := t.TempDir(), t.TempDir()
	s, holder := openQueue(t, dir)
	commit(t, s, arrivals(holder, 300, 500))
	check(t, s.Close())
	good := readFile(t, dir)
	editFile(t, foreign, func(*bbolt.Tx) error { return nil })
	zeroed := func(from, to int) []byte {
		data := bytes.Clone(good)
		clear(data[from:to])
		return data
	}
	for name, data := range map[string][]byte{
		"empty":             {},
		"a line of text":    []byte("hello\n"),
		"much text":         bytes.Repeat([]byte("hello\n"), 20_000),
		"another program's": readFile(t, foreign),
		"cut in its header": good[:pageSize+10],
		"cut in its data":   good[:10*pageSize],
		"no header":         zeroed(0, 2*pageSize),
		"only a header":     zeroed(2*pageSize, len(good)),
		"a hole":            zeroed(15*pageSize, 17*pageSize),
	} {
		t.Run(name, func(t *testing.T) { wantRefusal(t, folderWith(t, data), ErrDamaged) })
	}
}

// Leaving the freelist out makes bbolt scan the file on opening, where a panic cannot be recovered.
func TestRandomDamageGivesAnErrorOrTheRightRecords(t *testing.T) {
	const records, payloadSize = 300, 500
	dir := t.TempDir()
	s, holder := openQueue(t, dir)
	commit(t, s, arrivals(holder, records, payloadSize))
	s.db.NoFreelistSync = true
	var used int
	check(t, s.db.Update(func(tx *bbolt.Tx) error {
		used = int(tx.Size())
		return tx.Bucket(layout[metaBucket].name).Put(unwrittenKey, []byte{1})
	}))
	crash(t, s)
	good, random, refused := readFile(t, dir)[:used+8*pageSize], rand.NewChaCha8([32]byte{}), 0
	for round := range 400 {
		data, pick := bytes.Clone(good), rand.New(random)
		at := (2+pick.IntN(used/pageSize-2))*pageSize + pick.IntN(20<<pick.IntN(9))
		_, _ = random.Read(data[at:][:1+pick.IntN(8)])
		var claimed store.Claimed
		s, err := Open(folderWith(t, data))
		if err == nil {
			claimed, err = s.Claim(t.Context(), holder, "", time.Now(), store.Window{Records: records, Bytes: 1 << 30})
			crash(t, s)
		}
		if errors.Is(err, ErrDamaged) {
			refused++
			continue
		}
		check(t, err)
		for _, e := range claimed.Entries {
			if bytes.Count(e.Record.Payload, []byte("p")) != payloadSize {
				t.Fatalf("round %d gave a damaged payload", round)
			}
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

func TestOneBrokenHeaderIsRefusedUntilItIsSalvaged(t *testing.T) {
	dir := t.TempDir()
	s, holder := openQueue(t, dir)
	commit(t, s, arrivals(holder, 3, 10))
	commit(t, s, arrivals(holder, 2, 10))
	check(t, s.Close())
	left := map[int64]bool{}
	for page := range 2 {
		data := readFile(t, dir)
		clear(data[page*pageSize:][:pageSize])
		broken := folderWith(t, data)
		wantRefusal(t, broken, ErrDamaged)
		s, err := Salvage(broken)
		check(t, err)
		check(t, s.Close())
		s, err = Open(broken)
		check(t, err)
		waiting, err := s.Waiting(t.Context(), holder, store.Paging{Limit: 10})
		check(t, errors.Join(err, s.Close()))
		left[waiting.Total] = true
	}
	if !left[3] || !left[5] {
		t.Errorf("the salvaged files hold %v records, want one with and one without the last commit", left)
	}
}
