package bolt

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/klauspost/compress/gzip"
	"go.etcd.io/bbolt"

	"pinflow/runtime/store"
	"pinflow/runtime/store/storetest"
)

func backupOf(t *testing.T, s *Store) []byte {
	t.Helper()
	var backup bytes.Buffer
	check(t, s.Backup(t.Context(), &backup))
	return backup.Bytes()
}

func restore(t *testing.T, dir string, backup []byte) error {
	_, err := Restore(t.Context(), dir, bytes.NewReader(backup), true)
	return err
}

func waitingIn(t *testing.T, dir string) int {
	t.Helper()
	editFile(t, dir, func(tx *bbolt.Tx) error { return <-tx.Check() })
	s, holder := openQueue(t, dir)
	return len(claim(t, s, holder, 1000))
}

// Each restart of the suite goes through a backup, a restore and a compaction.
func TestConformanceAcrossBackups(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		dir := t.TempDir()
		return func() (store.Store, error) {
			var backup bytes.Buffer
			if err := BackupFolder(t.Context(), dir, &backup); !errors.Is(err, ErrNoData) {
				check(t, errors.Join(err, restore(t, dir, backup.Bytes())))
				_, _, err := Compact(dir)
				check(t, err)
			}
			return Open(dir)
		}
	})
}

// writerFunc lets a test act in the middle of a backup.
type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func TestABackupIsOfOneMomentAndItsReaderHoldsNoTransaction(t *testing.T) {
	for _, unwrittenFreelist := range []bool{false, true} {
		s, holder := openQueue(t, t.TempDir())
		if unwrittenFreelist {
			leaveLongFreelist(t, s, holder)
		}
		commit(t, s, arrivals(holder, 300, 500))
		var backup bytes.Buffer
		check(t, s.Backup(t.Context(), writerFunc(func(data []byte) (int, error) {
			if open := s.db.Stats().OpenTxN; open != 0 {
				t.Errorf("%d transactions are open", open)
			}
			commit(t, s, arrivals(holder, 1, 500))
			return backup.Write(data)
		})))
		dir := t.TempDir()
		check(t, restore(t, dir, backup.Bytes()))
		if got := waitingIn(t, dir); got != 300 {
			t.Errorf("%d records were restored, want 300", got)
		}
	}
}

func TestWhatWasDeletedIsNotInABackup(t *testing.T) {
	dir := t.TempDir()
	s, holder := openQueue(t, dir)
	commit(t, s, arrivals(holder, 300, 500))
	_, err := s.Purge(t.Context(), holder)
	check(t, err)
	var file bytes.Buffer
	_, err = Unpack(t.Context(), bytes.NewReader(backupOf(t, s)), &file)
	check(t, err)
	payload := bytes.Repeat([]byte("p"), 500)
	if inFile, inBackup := bytes.Contains(readFile(t, dir), payload), bytes.Contains(file.Bytes(), payload); !inFile || inBackup {
		t.Errorf("a purged payload is in the data file: %v, and in the backup: %v", inFile, inBackup)
	}
}

func gzipped(t *testing.T, name string, data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	w.Name = name
	_, err := w.Write(data)
	check(t, errors.Join(err, w.Close()))
	return packed.Bytes()
}

func TestABackupThatIsNotWholeChangesNothing(t *testing.T) {
	dir, newer := t.TempDir(), t.TempDir()
	s, holder := openQueue(t, dir)
	commit(t, s, arrivals(holder, 300, 500))
	good := backupOf(t, s)
	check(t, s.Close())
	file := readFile(t, dir)
	bad := [][]byte{
		nil, file, good[:5], good[:15], good[:len(good)-1], good[:len(good)-8], slices.Concat(good, []byte("more")),
		gzipped(t, "notes.txt", file), gzipped(t, fileName, nil), gzipped(t, fileName, file[:3*pageSize]),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		const header = 32
		at, flipped := header+random.IntN(len(good)-header), bytes.Clone(good)
		flipped[at] ^= 0xff
		bad = append(bad, good[:at], flipped)
	}
	for i, backup := range bad {
		if err := restore(t, dir, backup); !errors.Is(err, ErrBadBackup) {
			t.Errorf("backup %d: got %v", i, err)
		}
	}
	editFile(t, newer, func(tx *bbolt.Tx) error {
		meta, err := tx.CreateBucket([]byte("pinflow"))
		check(t, err)
		return meta.Put(formatKey, []byte("2"))
	})
	if err := restore(t, dir, gzipped(t, fileName, readFile(t, newer))); !errors.Is(err, ErrNewer) {
		t.Errorf("a newer format: got %v", err)
	}
	if left, _ := os.ReadDir(dir); !bytes.Equal(readFile(t, dir), file) || len(left) != 2 {
		t.Errorf("the folder was changed, and holds %v", left)
	}
}

func TestADamagedFileIsNotBackedUpOrCompactedButCanBeReplaced(t *testing.T) {
	s, holder := openQueue(t, t.TempDir())
	commit(t, s, arrivals(holder, 300, 500))
	file := readFile(t, s.folder.dir)
	clear(file[2*pageSize:])
	for _, broken := range [][]byte{file, {}, []byte("text")} {
		dir := folderWith(t, broken)
		_, _, err := Compact(dir)
		if other := BackupFolder(t.Context(), dir, io.Discard); !errors.Is(err, ErrDamaged) || !errors.Is(other, ErrDamaged) {
			t.Errorf("got %v and %v", err, other)
		}
		check(t, restore(t, dir, backupOf(t, s)))
		if got := waitingIn(t, dir); got != 300 {
			t.Errorf("%d records were restored, want 300", got)
		}
	}
}

func TestAFileInUseIsNotReplacedEvenIfItsLockFileWasDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		s, _ := openQueue(t, dir)
		for range 2 {
			_, _, err := Compact(dir)
			if other := restore(t, dir, backupOf(t, s)); !errors.Is(err, ErrInUse) || !errors.Is(other, ErrInUse) {
				t.Errorf("got %v and %v", err, other)
			}
			check(t, os.Remove(filepath.Join(dir, lockName)))
		}
	})
}

func TestCompactingAfterACrashGivesTheSpaceBack(t *testing.T) {
	dir := t.TempDir()
	s, holder := openQueue(t, dir)
	leaveLongFreelist(t, s, holder)
	commit(t, s, arrivals(holder, 300, 500))
	crash(t, s)
	check(t, os.WriteFile(s.folder.draft(), []byte(strings.Repeat("left over", 9)), 0o600))
	before, after, err := Compact(dir)
	check(t, err)
	if size := int64(len(readFile(t, dir))); size != after || after > before/20 {
		t.Errorf("went from %d to %d bytes, and the file has %d", before, after, size)
	}
	if got := waitingIn(t, dir); got != 300 {
		t.Errorf("%d records are left, want 300", got)
	}
}
