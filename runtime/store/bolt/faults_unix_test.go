//go:build unix

package bolt

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"pinflow/runtime/store"
)

func TestAFileCutWhileOpenGivesErrors(t *testing.T) {
	s, holder := openQueue(t, t.TempDir())
	commit(t, s, arrivals(holder, 100, 500))
	check(t, os.Truncate(s.path, 2*pageSize))
	_, readErr := s.Waiting(t.Context(), holder, store.Paging{Limit: 1})
	_, writeErr := s.Commit(t.Context(), arrivals(holder, 1, 10))
	for _, err := range []error{readErr, writeErr, s.Close()} {
		if !errors.Is(err, ErrDamaged) {
			t.Errorf("got %v", err)
		}
	}
}

func TestCommitsGoOnOnceAFullDiskHasRoom(t *testing.T) {
	// The limit holds for a whole process, so the test runs in one of its own.
	const inChild = "PINFLOW_TEST_FULL_DISK"
	if os.Getenv(inChild) == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), inChild+"=1")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	s, holder := openQueue(t, t.TempDir())
	commit(t, s, arrivals(holder, 2, 500))
	units := arrivals(holder, 1000, 4000)
	units[0].Claimed = claim(t, s, holder, 1)[0]

	var roomy syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &roomy))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 2 << 20, Max: roomy.Max}))
	for range 2 {
		if _, err := s.Commit(t.Context(), units); !errors.Is(err, ErrDiskFull) {
			t.Fatalf("got %v", err)
		}
	}
	if got := claim(t, s, holder, 9); len(got) != 1 {
		t.Errorf("claimed %d entries, want the one that was left", len(got))
	}

	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &roomy))
	if waiting := commit(t, s, units)[holder]; waiting != 1001 {
		t.Errorf("%d wait, want 1001", waiting)
	}
}
