package e2e

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"pinflow/test/servers"
)

func TestABackupUnderLoadRestoresToAServerThatDeliversAllThatWaited(t *testing.T) {
	t.Parallel()
	g := newTarget(t, always(http.StatusServiceUnavailable))
	s := serveMainJob(t, g, 1000)
	s.call(http.MethodPut, "/api/secrets/SHOP", `{"value":"s3cret"}`).ok()
	orders := newLoad(s)
	orders.start()
	orders.awaitMore(300)
	eventually(t, "the Retry holds records", func() bool { return s.status("orders").Nodes["retry"].Waiting > 0 })
	before := orders.acknowledged()
	launch(t, s.dir, "backup", "--server", s.url, "orders.backup").exits(0, "secret.key", "PINFLOW_SECRET_KEY")
	orders.halt()
	orders.noneFailed()
	contains(t, s.get("/api/audit").body, `"action":"backup"`)
	s.kill()
	backup := filepath.Join(s.dir, "orders.backup")
	info, err := os.Stat(backup)
	must(t, err)
	equal(t, "mode", info.Mode().Perm(), 0o600)

	// No flow file is given: the backup alone says what runs.
	restored := newServer(t)
	restored.commandLine = []string{binary, "serve", "--listen", "127.0.0.1:0"}
	launch(t, restored.dir, "restore", backup).exits(0, filepath.Join("data", "secret.key"))
	restored.launch().exits(1, "does not open the stored secret SHOP")
	writeFile(t, restored.dir, "data/secret.key", readFile(t, s.dir, "data", "secret.key"))
	launch(t, restored.dir, "compact").exits(0)
	g.become(always(http.StatusOK))
	restored.start()

	queue := restored.settled("orders")["queue"]
	restored.holdersBalance("queue", "retry")
	equal(t, "dead letters", len(restored.deadLetters()), 0)
	delivered := 0
	for id := range orders.acknowledged() {
		_, accepted := g.seen(id)
		if _, waited := before[id]; waited && accepted == 0 {
			t.Fatalf("order %d waited when the backup began, and is lost", id)
		}
		delivered += min(accepted, 1)
	}
	equal(t, "orders delivered", delivered, queue.Entered)
}

func TestADownloadThatStallsHoldsUpNoRecord(t *testing.T) {
	t.Parallel()
	g := newTarget(t, always(http.StatusOK))
	s := serveMainJob(t, g, 1)
	// These do not compress, and are more than a connection's buffers hold.
	s.press("orders/nodes/queue/pause")
	noise := make([]byte, 4<<20)
	for id := range 4 {
		rand.Read(noise)
		s.post(fmt.Sprintf(`{"id":%d,"noise":"%x"}`, 1000+id, noise)).is(http.StatusAccepted)
	}
	request, err := http.NewRequest(http.MethodPost, s.url+"/api/backup", nil)
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	stalled, err := s.client.Do(request)
	must(t, err)
	defer stalled.Body.Close()
	contains(t, s.call(http.MethodPost, "/api/backup", "").is(http.StatusServiceUnavailable).body, "another backup")

	s.press("orders/nodes/queue/resume")
	orders := newLoad(s)
	orders.postUpTo(100)
	s.settled("orders")
	orders.nothingLost(g)

	backup, err := io.ReadAll(stalled.Body)
	must(t, err)
	dir := t.TempDir()
	writeFile(t, dir, "late.backup", string(backup))
	launch(t, dir, "restore", "late.backup").exits(0)
	eventually(t, "the snapshot is gone", func() bool {
		_, err := os.Stat(filepath.Join(s.dir, "data", "pinflow.db.tmp"))
		return os.IsNotExist(err)
	})
}

func TestOnPostgreSQLTheCommandsForADataFileNamePgDump(t *testing.T) {
	t.Parallel()
	s := serveMainJob(t, newTarget(t, always(http.StatusOK)), 1)
	s.stop()
	// The file of the first start stays in the folder, and must not pass for the data.
	s.flags = []string{"--store", servers.Postgres(t).URL}
	s.start()
	launch(t, s.dir, "backup", "--server", s.url, "out").exits(1, "pg_dump")
	launch(t, s.dir, "backup", "out").exits(2, "pg_dump")
	launch(t, s.dir, "restore", "--overwrite", "out").exits(2, "pg_dump")
	launch(t, s.dir, "compact").exits(2, "pg_dump")
	s.stop()
	s.flags = nil
	s.start()
	launch(t, s.dir, "backup", "out").exits(0)
}
