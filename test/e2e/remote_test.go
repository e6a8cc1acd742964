package e2e

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinflow/test/servers"
)

func onFileServers(t *testing.T, test func(*testing.T, *servers.FileServer)) {
	t.Run("sftp", func(t *testing.T) {
		t.Parallel()
		test(t, servers.OpenSSH(t).FileServer)
	})
	t.Run("ftp", func(t *testing.T) {
		t.Parallel()
		test(t, servers.FTP(t, servers.FTPOptions{}))
	})
}

// filesIn names all files under a folder, hidden ones too.
func filesIn(t *testing.T, dir string) string {
	t.Helper()
	var names []string
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return strings.Join(names, " ")
}

// holdAt makes the calls for one order hang until release is called, and lets others behave as before.
func (g *target) holdAt(t *testing.T, order int, otherwise behaviour) (release func()) {
	released := make(chan struct{})
	g.become(func(d delivery) (int, string) {
		if d.order == order {
			select {
			case <-released:
			case <-t.Context().Done():
			}
		}
		return otherwise(d)
	})
	return func() { close(released) }
}

func TestAKillInTheMiddleOfARemoteFileLosesNoRow(t *testing.T) {
	t.Parallel()
	onFileServers(t, func(t *testing.T, remote *servers.FileServer) {
		const rows, middle = 20_000, 10_007
		gate, dir, lines := newTarget(t, nil), t.TempDir(), orderLines(rows)
		remote.Write(t, "in/orders.jsonl", lines)
		writeFile(t, dir, "flow.json", flowOf([]node{
			{"read", remote.Kind + "-in", remote.Config(config{"Path": "in/*.jsonl", "After": "Delete", "SettleSeconds": 0})},
			{"write", "file-out", config{"Path": "out.jsonl"}}, {"middle", "filter", config{"When": "payload.id == 10007"}}, sendTo("gate", gate),
		}, "read write", "read middle gate"))
		run := func() *process { return launch(t, dir, "run", "--data", "state", "flow.json") }

		remote.StallAfter(len(lines) / 2)
		p := run()
		eventually(t, "the download is half done", remote.Stalled)
		p.kill()
		remote.Stop()
		remote.Start()
		if left, _ := filepath.Glob(filepath.Join(dir, "pinflow-download*")); left != nil {
			t.Fatalf("the download has left %v", left)
		}

		release := gate.holdAt(t, middle, always(http.StatusOK))
		p = run()
		eventually(t, "half the rows have run", func() bool { tries, _ := gate.seen(middle); return tries > 0 })
		p.kill()
		release()
		equal(t, "files on the server", filesIn(t, remote.Dir), "in/orders.jsonl")

		run().exits(0)
		hasEveryOrder(t, readFile(t, dir, "out.jsonl"), rows)
		equal(t, "files on the server", filesIn(t, remote.Dir), "")
	})
}

func TestAKillInTheMiddleOfAnUploadLeavesNoHalfFile(t *testing.T) {
	t.Parallel()
	onFileServers(t, func(t *testing.T, remote *servers.FileServer) {
		const before = `{"old":true}`
		large := `{"text":"` + strings.Repeat("x", 4<<20) + `"}`
		remote.Write(t, "out/report.json", before)
		s := serve(t, flowOf([]node{httpIn(), {ID: "queue", Type: "queue"}, {"put", remote.Kind + "-out", remote.Config(config{"Path": "out/report.json"})}}, "in queue put"))
		remote.StallAfter(len(large) / 2)
		s.post(large).is(http.StatusAccepted)
		eventually(t, "the upload is half done", func() bool {
			parts, _ := filepath.Glob(filepath.Join(remote.Dir, "out", ".pinflow-*"))
			return remote.Stalled() && len(parts) == 1
		})
		s.kill()
		remote.Stop()
		equal(t, "the file", readFile(t, remote.Dir, "out", "report.json"), before)

		remote.Start()
		s.start()
		s.settled("orders")
		equal(t, "files on the server", filesIn(t, remote.Dir), "out/report.json")
		equal(t, "the file is whole", readFile(t, remote.Dir, "out", "report.json") == large, true)
	})
}
