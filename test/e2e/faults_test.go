package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// backlog is a server with records that wait in a paused queue.
type backlog struct {
	*server
	target *target
	orders int
}

func newBacklog(t *testing.T, flags ...string) *backlog {
	t.Helper()
	g := newTarget(t, always(http.StatusOK))
	b := &backlog{server: serveMainJob(t, g, 3, flags...), target: g}
	b.press("orders/nodes/queue/pause")
	for range 10 {
		b.add().is(http.StatusAccepted)
	}
	return b
}

// add posts the next order, a large one, and counts it if it is acknowledged.
func (b *backlog) add() response {
	b.t.Helper()
	r := b.post(fmt.Sprintf(`{"id":%d,"note":%q}`, b.orders+1, strings.Repeat("large ", 10_000)))
	if r.status == http.StatusAccepted {
		b.orders++
	}
	return r
}

// fill posts until the server asks callers to come back later.
func (b *backlog) fill() {
	b.t.Helper()
	var last response
	eventually(b.t, "the server refuses", func() bool {
		for range 20 {
			if last = b.add(); last.status != http.StatusAccepted {
				return true
			}
		}
		return false
	})
	last.asksToComeBack()
}

// goesOut resumes the queue, and checks that exactly the acknowledged orders arrive.
func (b *backlog) goesOut() {
	b.t.Helper()
	b.press("orders/nodes/queue/resume")
	equal(b.t, "queue", b.settled("orders")["queue"], counters{Entered: b.orders, Succeeded: b.orders})
	for id := 1; id <= b.orders; id++ {
		if _, accepted := b.target.seen(id); accepted == 0 {
			b.t.Fatalf("order %d was acknowledged, and is lost", id)
		}
	}
}

func (b *backlog) takesOrdersAgain() {
	b.t.Helper()
	eventually(b.t, "the server takes orders again", func() bool { return b.add().status == http.StatusAccepted })
}

func TestTheSoftLimitRefusesRecordsUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	b := newBacklog(t, "--max-disk-mb", "4")
	b.fill()
	contains(t, b.add().body, "disk")
	b.goesOut()
	b.takesOrdersAgain()
}

func TestADataFolderInUseIsRefused(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	b.launch().exits(1, "data", "in use")
	b.goesOut()
}

func TestADamagedStoreIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	b.stop()
	data := filepath.Join(b.dir, "data")
	intact := readFile(t, data, "pinflow.db")
	noise := func(size int) string { return strings.Repeat("\xa5", size) }
	// The head covers both copies of the file's header: a store with one left is what a torn write leaves, and opens.
	const head = 64 << 10
	for name, damaged := range map[string]string{
		"overwritten at the start":    noise(head) + intact[head:],
		"overwritten after the start": intact[:head] + noise(len(intact)-head),
		"cut short":                   intact[:2*head],
		"another kind of file":        "hello",
	} {
		t.Log(name)
		writeFile(t, data, "pinflow.db", damaged)
		p := b.launch()
		p.exits(1, "pinflow.db", "damaged")
		equal(t, "shows a stack trace", p.logged("goroutine "), false)
		equal(t, "untouched", readFile(t, data, "pinflow.db") == damaged, true)
	}
	writeFile(t, data, "pinflow.db", intact)
	b.start()
	b.goesOut()
}

func TestATakenPortIsRefusedBeforeAnythingIsChanged(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	dir := t.TempDir()
	address := taken.Addr().String()
	launch(t, dir, "serve", "--listen", address).exits(1, address, "already in use", "--listen")
	made, err := os.ReadDir(dir)
	must(t, err)
	equal(t, "files made", len(made), 0)
}

func TestAFileThatCannotBeDeployedLeavesTheOldRevisionAndItsRecords(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	b.stop()
	good, stored := readFile(t, b.dir, "flow.json"), b.stored()

	writeFile(t, b.dir, "flow.json", strings.Replace(good, `"DeltaMilliseconds"`, `"DeltaMiliseconds"`, 1))
	b.launch().exits(2, "flow.json:", "DeltaMiliseconds", "DeltaMilliseconds")
	equal(t, "untouched", b.stored() == stored, true)

	writeFile(t, b.dir, "flow.json", answering("there is no queue"))
	b.launch().exits(1, "flow.json was not deployed", "10 in queue")

	writeFile(t, b.dir, "flow.json", good)
	b.start()
	equal(t, "revision", b.status("orders").Revision, 1)
	b.goesOut()
}
