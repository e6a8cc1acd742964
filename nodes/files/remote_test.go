package files

import (
	"encoding/pem"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"

	"pinflow/engine/record"
	"pinflow/test/servers"
)

func (s site) wantType(got, want string) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("the failure is a %s, want a %s", got, want)
	}
}

// test presses the Test button of a node "in" or "out".
func (s site) test(way string, config settings, ok bool, parts ...string) {
	s.t.Helper()
	s.deploy(source, s.node(way, config))
	result, err := s.Runtime.TestConnection(s.t.Context(), s.ID, way)
	s.must(err)
	for _, part := range parts {
		if result.OK != ok || !strings.Contains(result.Message, part) {
			s.t.Errorf("the test gave %+v, want %v and %q", result, ok, part)
		}
	}
}

func TestUploadsAreWholeFilesThatStayInTheirFolder(t *testing.T) {
	onServers(t, func(t *testing.T, s site) {
		s.deploy(source, s.node("out", settings{"Path": "out/new/{{ payload.name }}.json"}), sink)
		large := `{"name":"a","text":"` + strings.Repeat("x", 1<<20) + `"}`
		s.send(`{"name":"a","n":1.10}`, `{"name":"../../b\r\nDELE a.json"}`, large)
		s.wantFiles("out/new/%2E.%2F..%2Fb%0D%0ADELE a.json.json out/new/a.json")
		if s.read("out/new/a.json") != large || len(s.Got("sink")) != 3 {
			t.Error("the last upload is not what was sent")
		}
		s.deploy(source, s.node("out", settings{"Path": "empty.bin"}))
		s.send("")
		s.wantFile("empty.bin", "")
	})
}

func TestManyUploadsAtOnceShareAFewSessions(t *testing.T) {
	s := newSite(t, servers.OpenSSH(t).FileServer)
	s.deploy(source, s.node("out", settings{"Path": "out/{{ payload }}.json"}))
	var calls sync.WaitGroup
	for i := range 40 {
		calls.Go(func() {
			if _, err := s.Call("source", fmt.Sprint(i)); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	for i := range 40 {
		s.wantFile(fmt.Sprintf("out/%d.json", i), fmt.Sprint(i))
	}
	if got := s.server.Connections(); got > 4 {
		t.Errorf("%d connections", got)
	}
}

func TestRowsOfOneRunDoNotReplaceEachOther(t *testing.T) {
	s := newSite(t, servers.FTP(t, servers.FTPOptions{}))
	s.write("in.txt", "1\n2\n")
	s.run(s.node("in", settings{"Path": "in.txt", "SettleSeconds": 0}), s.node("out", settings{"Path": "out.txt"}))
	s.wantFile("out.txt", "1\n")
	if dead := s.DeadLetters(); len(dead) != 1 || !strings.Contains(dead[0].Error.Message, "Aggregate") {
		t.Errorf("the dead letters are %+v", dead)
	}
}

func TestADeadSessionIsReplacedAndAnOutageOpensTheBreaker(t *testing.T) {
	onServers(t, func(_ *testing.T, s site) {
		s.deploy(source, s.node("out", settings{"Path": "{{ payload }}/a.txt", "BreakerFailures": 2}))
		s.send("1")
		// The session that was kept is dead now.
		s.server.Stop()
		s.server.Start()
		s.send("2")
		s.server.Stop()
		s.wantType(s.failure("3", "cannot connect to", s.server.Address), record.TypeIO)
		s.wantType(s.failure("4"), record.TypeIO)
		s.wantType(s.failure("5"), record.TypeCircuitOpen)
		s.wantFiles("1/a.txt 2/a.txt")
	})
}

func TestAStalledServerTimesOutAndLeavesNothingHalfDone(t *testing.T) {
	onServers(t, func(t *testing.T, s site) {
		rows := strings.Repeat(strings.Repeat("x", 999)+"\n", 1000)
		s.write("a.txt", rows)
		// On a loaded machine the time may run out before the stall, so the call is made until it has got there.
		stall := func(way, payload string, config settings) {
			for timeout := 0.2; !s.server.Stalled(); timeout *= 2 {
				config["TimeoutSeconds"] = timeout
				s.deploy(source, s.node(way, config), sink)
				s.server.StallAfter(len(rows) / 2)
				s.wantType(s.failure(payload, "was silent for"), record.TypeTimeout)
			}
			s.server.Stop()
			s.server.Start()
		}
		stall("in", "", settings{"Path": "a.txt", "After": "Delete", "SettleSeconds": 0})
		s.wantGot("")
		stall("out", strings.ToUpper(rows), settings{"Path": "a.txt"})
		if s.read("a.txt") != rows {
			t.Error("the file has changed")
		}
	})
}

func TestAServerThatIsDownOrAFolderThatIsMissingIsNoQuietNight(t *testing.T) {
	onServers(t, func(_ *testing.T, s site) {
		s.receiver(settings{"Path": "in/*.txt"})
		s.failure("", "cannot list in on")
		s.write("in/a.txt", "1\n")
		s.server.Stop()
		s.failure("", "cannot connect to")
		s.server.Start()
		s.look()
		s.wantGot("1")
	})
}

func TestLinksAndNamesWithCommandsAreLeftOnTheServer(t *testing.T) {
	for _, server := range []*servers.FileServer{servers.OpenSSH(t).FileServer, servers.FTP(t, servers.FTPOptions{})} {
		s := newSite(t, server)
		s.write("private.txt", "private\n")
		s.write("in/a\rDELE private.txt", "odd\n")
		s.write(`in/b\..\..\private.txt`, "odd\n")
		s.write("in/c.txt", "plain\n")
		if server.Kind == "sftp" {
			s.must(os.Symlink("../private.txt", s.at("in/link.txt")))
		}
		s.receiver(settings{"Path": "in/*.txt", "After": "Delete"})
		s.look()
		s.wantGot("plain")
		s.wantFile("private.txt", "private\n")
		if !strings.Contains(s.Logs(), "is left out") {
			t.Error("nothing was logged")
		}
	}
}

func TestTheTestButtonSignsInAndChangesNothing(t *testing.T) {
	onServers(t, func(_ *testing.T, s site) {
		s.write("in/a.txt", "1\n")
		s.test("in", settings{"Path": "in/*.txt", "After": "Delete"}, true, "Signed in to", "match in/*.txt: 1.")
		s.test("out", settings{"Path": "out/a.txt"}, true, "Signed in to")
		s.wantFiles("in/a.txt")
		s.server.Stop()
		s.test("out", settings{"Path": "out/a.txt"}, false, "cannot connect to")
	})
}

func TestSFTPTrustsOnlyTheHostKeyThatItWasGiven(t *testing.T) {
	server := servers.OpenSSH(t)
	s, usual := newSite(t, server.FileServer), ssh.FingerprintSHA256(server.HostKeys[0])
	stranger := "SHA256:" + strings.Repeat("B", 43)
	s.test("out", settings{"Path": "a.txt", "HostKey": ""}, false, "HostKey is not set", usual)
	s.test("out", settings{"Path": "a.txt", "HostKey": stranger}, false, "is not the one in HostKey", usual)
	s.failure("1", "is not the one in HostKey", usual)
	s.wantFiles("")
	for _, given := range []string{
		stranger + ", " + usual, "256 " + ssh.FingerprintSHA256(server.HostKeys[1]) + " (ECDSA)", "host " + string(ssh.MarshalAuthorizedKey(server.HostKeys[0])),
	} {
		s.test("out", settings{"Path": "a.txt", "HostKey": given}, true, "Signed in")
	}
	wantError(t, s.Deploy(chain(source, s.node("out", settings{"Path": "a.txt", "HostKey": "MD5:12:34"}))), "give a fingerprint")
}

func TestAPrivateKeyMayBeLockedOrPastedAsOneLine(t *testing.T) {
	server := servers.OpenSSH(t)
	s := newSite(t, server.FileServer)
	block, err := ssh.MarshalPrivateKeyWithPassphrase(server.ClientKey, "", []byte("open sesame"))
	s.must(err)
	key := strings.ReplaceAll(string(pem.EncodeToMemory(block)), "\n", " ")
	s.test("out", settings{"Path": "a.txt", "PrivateKey": key, "Passphrase": "open sesame"}, true, "Signed in")
	s.test("out", settings{"Path": "a.txt", "PrivateKey": key}, false, "set Passphrase")
	s.test("out", settings{"Path": "a.txt", "PrivateKey": "id_ed25519"}, false, "no private key")
}

func TestAWrongPasswordOpensNoBreakerAndIsInNoText(t *testing.T) {
	for _, server := range []*servers.FileServer{servers.PasswordSFTP(t), servers.FTP(t, servers.FTPOptions{})} {
		s := newSite(t, server)
		wrong := settings{"Path": "a.txt", "BreakerFailures": 1, "Connection": fmt.Sprintf("%s://%s:hunter%%2F2@%s", server.Kind, servers.User, server.Address)}
		s.deploy(source, s.node("out", wrong))
		s.wantType(s.failure("1"), record.TypeBadResult)
		_, failure := s.Call("source", "2")
		wantError(t, failure, "cannot connect to")
		tested, err := s.Runtime.TestConnection(t.Context(), s.ID, "out")
		s.must(err)
		delete(wrong, "BreakerFailures")
		s.deploy(s.node("in", wrong), sink)
		unwired := s.Runtime.Flows.Settle(t.Context())
		wantError(t, unwired, "cannot connect to")
		draft, err := s.Runtime.Drafts.Get(t.Context(), s.ID)
		s.must(err)
		if all := fmt.Sprint(failure, tested, unwired, s.Logs(), string(draft.File)); tested.OK || strings.Contains(all, "hunter") {
			t.Error(all)
		}
	}
}

func TestFTPIsEncryptedUnlessToldOtherwise(t *testing.T) {
	plain := newSite(t, servers.FTP(t, servers.FTPOptions{Plain: true}))
	plain.test("out", settings{"Path": "a.txt", "Connection": "ftp://a:b1234@" + plain.server.Address}, false, "?tls=off")
	s := newSite(t, servers.FTP(t, servers.FTPOptions{}))
	s.test("out", settings{"Path": "a.txt", "CaCertificate": ""}, false, "set CaCertificate")
	s.test("out", settings{"Path": "a.txt", "Connection": "ftps://a:b1234@" + s.server.Address}, false, "may want ftp://")
	for config, want := range map[string]string{
		"ftp://a:b1234@{{ payload.host }}":  "record data",
		"ftp://a%0D%0ADELE:b1234@127.0.0.1": "control character",
		"ftp://a:b1234@127.0.0.1?tls=maybe": "except ?tls=off",
		"sftp://a:b1234@127.0.0.1":          "must start with ftp://",
	} {
		wantError(t, s.Deploy(chain(source, s.node("out", settings{"Path": "a.txt", "Connection": config}))), want)
	}
}
