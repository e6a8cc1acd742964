package servers

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"testing"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

const sshdConfig = `HostKey %[1]s/ed25519
HostKey %[1]s/ecdsa
AuthorizedKeysFile %[1]s/authorized
AuthenticationMethods publickey
StrictModes no
UsePAM no
DisableForwarding yes
Subsystem sftp internal-sftp
ForceCommand internal-sftp
`

// SSHServer is an SFTP server with its keys.
type SSHServer struct {
	*FileServer
	// HostKeys are those that it can show, the usual one first.
	HostKeys  []ssh.PublicKey
	ClientKey ed25519.PrivateKey
}

// OpenSSH starts OpenSSH's server, one process for each connection. It takes a key made for the test, and offers only SFTP.
func OpenSSH(t testing.TB) SSHServer {
	t.Helper()
	program, err := exec.LookPath("sshd")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/sshd"); err != nil {
			t.Fatalf("%v; run make sshd", err)
		}
	}
	if os.Geteuid() == 0 {
		// Its service would make the empty folder in which root's sshd confines itself.
		must(t, os.MkdirAll("/run/sshd", 0o755))
	}
	me, err := user.Current()
	must(t, err)
	keys := t.TempDir()
	curved, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	hostKey, clientKey := newKey(), newKey()
	for name, content := range map[string]string{
		"ed25519": keyFile(t, hostKey), "ecdsa": keyFile(t, curved), "config": fmt.Sprintf(sshdConfig, keys),
		"authorized": string(ssh.MarshalAuthorizedKey(signer(t, clientKey).PublicKey())),
	} {
		must(t, os.WriteFile(filepath.Join(keys, name), []byte(content), 0o600))
	}
	files, listener := newFileServer(t, "sftp")
	s := SSHServer{files, []ssh.PublicKey{signer(t, hostKey).PublicKey(), signer(t, curved).PublicKey()}, clientKey}
	s.settings = map[string]any{
		"Connection": fmt.Sprintf("sftp://%s@%s%s", me.Username, s.Address, s.Dir),
		"HostKey":    ssh.FingerprintSHA256(s.HostKeys[0]), "PrivateKey": keyFile(t, clientKey),
	}
	s.serveEach(t, listener, func(conn net.Conn) {
		sshd := exec.Command(program, "-i", "-f", filepath.Join(keys, "config"), "-E", filepath.Join(keys, "log"))
		input, _ := sshd.StdinPipe()
		sshd.Stdout = conn
		go func() {
			_, _ = io.Copy(input, conn)
			input.Close()
		}()
		_ = sshd.Run() // it fails whenever a client hangs up
	})
	t.Cleanup(func() {
		if log, _ := os.ReadFile(filepath.Join(keys, "log")); t.Failed() {
			t.Logf("sshd:\n%s", log[max(0, len(log)-1000):])
		}
	})
	return s
}

// PasswordSFTP starts a server that takes User and Password, which OpenSSH does only for an account of the machine.
func PasswordSFTP(t testing.TB) *FileServer {
	t.Helper()
	s, listener := newFileServer(t, "sftp")
	config := &ssh.ServerConfig{PasswordCallback: func(login ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
		if login.User() != User || string(password) != Password {
			return nil, errors.New("wrong login")
		}
		return nil, nil
	}}
	hostKey := signer(t, newKey())
	config.AddHostKey(hostKey)
	s.settings = map[string]any{"Connection": fmt.Sprintf("sftp://%s:%s@%s", User, Password, s.Address), "HostKey": ssh.FingerprintSHA256(hostKey.PublicKey())}
	s.serveEach(t, listener, func(conn net.Conn) {
		_, channels, requests, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		for asked := range channels {
			if channel, requests, err := asked.Accept(); err == nil {
				if request := <-requests; request != nil && request.Reply(true, nil) == nil {
					files, _ := sftp.NewServer(channel, sftp.WithServerWorkingDirectory(s.Dir))
					_ = files.Serve()
				}
			}
		}
	})
	return s
}

func newKey() ed25519.PrivateKey {
	_, key, _ := ed25519.GenerateKey(rand.Reader)
	return key
}

func signer(t testing.TB, key any) ssh.Signer {
	s, err := ssh.NewSignerFromKey(key)
	must(t, err)
	return s
}

func keyFile(t testing.TB, key any) string {
	block, err := ssh.MarshalPrivateKey(key, "")
	must(t, err)
	return string(pem.EncodeToMemory(block))
}
