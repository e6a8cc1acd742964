package files

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pinflow/engine/record"
	"pinflow/nodes/breaker"
	"pinflow/nodes/nodetest"
	"pinflow/test/servers"
)

type settings = map[string]any

// site is a rig whose files lie in one kind of folder. server is nil for the local one.
type site struct {
	*rig
	server *servers.FileServer
}

var remoteKinds = map[string]func(testing.TB) *servers.FileServer{
	"openssh":      func(t testing.TB) *servers.FileServer { return servers.OpenSSH(t).FileServer },
	"sftp login":   servers.PasswordSFTP,
	"ftp":          func(t testing.TB) *servers.FileServer { return servers.FTP(t, servers.FTPOptions{}) },
	"implicit ftp": func(t testing.TB) *servers.FileServer { return servers.FTP(t, servers.FTPOptions{Implicit: true}) },
	"old ftp": func(t testing.TB) *servers.FileServer {
		return servers.FTP(t, servers.FTPOptions{Plain: true, Old: true})
	},
}

func newSite(t *testing.T, server *servers.FileServer) site {
	folder, breakers := NewFolder(Options{Dir: t.TempDir()}), &breaker.Set{}
	flow := nodetest.New(t, SFTPIn(folder), FTPIn(folder), SFTPOut(breakers), FTPOut(breakers), In(folder))
	return site{&rig{Flow: flow, t: t, options: Options{Dir: server.Dir}, folder: folder}, server}
}

func onServers(t *testing.T, test func(*testing.T, site)) {
	for name, start := range remoteKinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newSite(t, start(t)))
		})
	}
}

func everywhere(t *testing.T, test func(*testing.T, site)) {
	t.Run("local", func(t *testing.T) { test(t, site{rig: newRig(t, Options{})}) })
	onServers(t, test)
}

// node writes the site's node that goes "in" or "out".
func (s site) node(way string, config settings) string {
	kind := "file"
	if s.server != nil {
		kind, config = s.server.Kind, s.server.Config(config)
	}
	text, err := json.Marshal(config)
	s.must(err)
	return fmt.Sprintf(`"id":%q,"type":"%s-%[1]s","config":%[3]s`, way, kind, text)
}

// receiver deploys one that reads whenever the source is called.
func (s site) receiver(config settings) {
	s.t.Helper()
	if config["SettleSeconds"] == nil {
		config["SettleSeconds"] = 0
	}
	s.run(source, s.node("in", config), sink)
}

func (s site) look() { s.t.Helper(); s.send("") }

// failure gives the type of the error that a call must end in.
func (s site) failure(payload string, parts ...string) string {
	s.t.Helper()
	_, err := s.Call("source", payload)
	if err == nil {
		s.t.Fatalf("the call did not fail with %q", parts)
	}
	for _, part := range parts {
		wantError(s.t, err, part)
	}
	return record.AsError(err).Type
}

func TestAKeptFileIsReadOnceAndThenOnlyWhatIsNew(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		s.write("in/b b.JSONL", "2\nbroken\n3\n")
		s.write("in/a.jsonl", "1\n")
		s.write("in/.hidden.jsonl", "0\n")
		s.write("in/folder.jsonl/c.jsonl", "0\n")
		s.receiver(settings{"Path": "in/*.jsonl"})
		s.wantGot("")
		s.look()
		s.Restart()
		s.look()
		s.wantGot("1 2 3")
		if meta := string(s.Got("sink")[2].Meta); meta != `{"file":"in/b b.JSONL","line":3}` {
			t.Errorf("the meta is %s", meta)
		}
		if dead := s.DeadLetters(); len(dead) != 1 || !strings.Contains(dead[0].Error.Message, "in/b b.JSONL, line 2") {
			t.Errorf("the dead letters are %+v", dead)
		}
		s.grow("in/a.jsonl", "4\n")
		s.write("in/b b.JSONL", "5\n")
		s.look()
		s.wantGot("1 2 3 4 5")
	})
}

func TestMovedFilesReplaceNoneAndBatchesGoOnUntilNoneIsLeft(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		for i := range 5 {
			s.write(fmt.Sprintf("in/%d/a.txt", i), fmt.Sprintln(i))
		}
		s.receiver(settings{"Path": "in/*/a.txt", "After": "Move", "MoveTo": "old/2026", "BatchSize": 2})
		var seen []int
		s.Fail("sink", func(record.Record) error {
			moved, _ := filepath.Glob(s.at("old/2026/*"))
			seen = append(seen, len(moved))
			return nil
		})
		s.look()
		s.look()
		s.wantGot("0 1 2 3 4")
		left, _ := filepath.Glob(s.at("in/*/*"))
		moved, _ := filepath.Glob(s.at("old/2026/a*.txt"))
		if fmt.Sprint(seen) != "[0 0 2 2 4]" || len(left) != 0 || len(moved) != 5 {
			t.Errorf("rows saw %v files moved; left %v, moved %v", seen, left, moved)
		}
		s.wantFile("old/2026/a.txt", "0\n")
	})
}

func TestDeleteSparesWhatIsNotSafeYet(t *testing.T) {
	everywhere(t, func(_ *testing.T, s site) {
		s.write("a.jsonl", "1\nbroken\n")
		s.write("empty.jsonl", "")
		s.write("grows.jsonl", "2\n")
		s.write("long.jsonl", strings.Repeat("9", 5000)+"\n")
		s.receiver(settings{"Path": "*.jsonl", "After": "Delete", "MaxBytes": 2000})
		s.Fail("sink", func(r record.Record) error {
			if string(r.Payload) == "2" {
				s.grow("grows.jsonl", "3\n")
			}
			return nil
		})
		s.look()
		s.wantFiles("done/long.jsonl grows.jsonl")
		s.look()
		s.wantFiles("done/long.jsonl")
		s.wantGot("1 2 3")
	})
}

func TestAFileStaysWhileItsRowsCannotBeSynced(t *testing.T) {
	s := site{rig: newRig(t, Options{})}
	s.write("a.txt", "1\n")
	s.folder.syncFile = func(*os.File) error { return os.ErrInvalid }
	s.run(source, s.node("in", settings{"Path": "a.txt", "After": "Delete", "SettleSeconds": 0}), fileOut(`"Path":"out.txt"`))
	s.failure("", "out.txt")
	s.wantFile("a.txt", "1\n")
	s.folder.syncFile = (*os.File).Sync
}

func TestAGrowingFileIsLeftForLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := site{rig: newRig(t, Options{})}
		write := func(name, content string) {
			s.write(name, content)
			s.must(os.Chtimes(s.at(name), time.Now(), time.Now()))
		}
		write("half.txt", "hel")
		write("whole.txt", "whole\n")
		s.run(source, fileIn(`"Path":"*.txt","After":"Move"`), sink)
		time.AfterFunc(2*time.Second, func() { write("half.txt", "hello\n") })
		s.look()
		s.wantGot("whole")
		s.look()
		s.wantGot("whole hello")
		s.wantFiles("done/half.txt done/whole.txt")
	})
}

func TestAFileThatChangesOnTheServerAfterTheLookIsLeftForLater(t *testing.T) {
	onServers(t, func(_ *testing.T, s site) {
		s.write("a.txt", "a\n")
		s.write("b.txt", "hel")
		s.receiver(settings{"Path": "*.txt", "After": "Delete", "SettleSeconds": 0.01})
		s.Fail("sink", func(r record.Record) error {
			if string(r.Payload) == "a" {
				s.grow("b.txt", "lo\n")
			}
			return nil
		})
		s.look()
		s.wantGot("a")
		s.look()
		s.wantGot("a hello")
	})
}

func TestOneFilesTroubleHoldsUpNoOther(t *testing.T) {
	everywhere(t, func(_ *testing.T, s site) {
		s.write("a/1.txt", "1\n")
		s.write("a/done", "a file where the folder would be")
		s.write("b/2.txt", "2\n")
		s.receiver(settings{"Path": "*/*.txt", "After": "Move"})
		s.failure("", "cannot move a/1.txt")
		s.wantFiles("a/1.txt a/done b/done/2.txt")
		s.must(os.Remove(s.at("a/done")))
		s.look()
		s.wantFiles("a/done/1.txt b/done/2.txt")
		s.wantGot("1 2")
	})
}

func TestAMissingFileIsNothingToReceive(t *testing.T) {
	everywhere(t, func(_ *testing.T, s site) {
		s.receiver(settings{"Path": "tonight.txt"})
		s.look()
		s.write("tonight.txt", "1\n")
		s.look()
		s.wantGot("1")
	})
}

func TestANameThatIsNoUTF8IsRemembered(t *testing.T) {
	s := site{rig: newRig(t, Options{})}
	s.write("M\xe4rz.txt", "1\n")
	s.receiver(settings{"Path": "*.txt"})
	s.look()
	s.look()
	s.wantGot("1")
}

func TestReceivingSettingsAreChecked(t *testing.T) {
	r := newRig(t, Options{})
	for config, want := range map[string]string{
		`"Path":"in/*.txt","After":"Move","MoveTo":"in/"`:                       "would be read again",
		`"Path":"*/*.txt","After":"Move","MoveTo":"done"`:                       "would be read again",
		fmt.Sprintf(`"Path":"in/*.txt","After":"Move","MoveTo":%q`, r.at("in")): "would be read again",
		`"Path":"*.txt","After":"Move","MoveTo":"../done"`:                      "--files",
		`"Path":"*.txt","After":"Delete","MoveTo":"done"`:                       "unless After is Move",
		`"Path":"-","After":"Delete"`:                                           "standard input",
	} {
		wantError(t, r.Deploy(chain(fileIn(config), sink)), want)
	}
}
