package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// fillDisk stops the store's file from growing, as a full disk would, until makeRoom is called.
func (b *backlog) fillDisk() (makeRoom func()) {
	b.t.Helper()
	info, err := os.Stat(filepath.Join(b.dir, "data", "pinflow.db"))
	must(b.t, err)
	pid := b.command.Process.Pid
	var usual unix.Rlimit
	must(b.t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &usual))
	must(b.t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(info.Size()), Max: usual.Max}, nil))
	b.fill()
	return func() { must(b.t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &usual, nil)) }
}

func TestAFullDiskRefusesRecordsUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	makeRoom := b.fillDisk()
	b.add().asksToComeBack()
	eventually(t, "the log names the cause", func() bool { return b.logged("file too large") })
	b.get("/healthz")
	b.holdersBalance("queue")

	makeRoom()
	b.takesOrdersAgain()
	b.call(http.MethodGet, "/readyz", "").is(http.StatusOK)
	b.goesOut()
}

func TestAStopOnAFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	b.fillDisk()
	b.signal(unix.SIGTERM)
	eventually(t, "the server ends", b.hasEnded)
	b.start()
	b.goesOut()
}
