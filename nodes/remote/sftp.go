package remote

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"slices"

	"github.com/pkg/sftp"

	"pinflow/engine/expression"
	"pinflow/flows"
	"pinflow/nodes/connection"
)

// SFTP says how to reach an SFTP server.
type SFTP struct {
	Connection expression.Text `required:"true" secret:"url" example:"sftp://user:password@files.example.com" help:"The server and the login. With a PrivateKey, leave the password out. A folder may follow the host."`
	HostKey    expression.Text `example:"SHA256:…" help:"The fingerprint of the server's key, by which Pinflow knows that it is the right server. Test shows it."`
	PrivateKey expression.Text `secret:"value" advanced:"true" help:"To sign in with a key: the whole key file, from -----BEGIN to its end."`
	Passphrase expression.Text `secret:"value" advanced:"true" help:"Unlocks the PrivateKey, if it has one."`
	Patience
}

// Check leaves to each connection only what depends on an expression's value.
func (c SFTP) Check() []flows.Problem {
	var found problems
	sample, err := connection.Check(c.Connection, "sftp")
	if sample != nil {
		_, err = c.read(sample)
	}
	found.note("Connection", err)
	found.note("HostKey", notFromRecord(c.HostKey))
	found.note("PrivateKey", notFromRecord(c.PrivateKey))
	found.note("Passphrase", notFromRecord(c.Passphrase))
	if c.HostKey.IsZero() {
		found = append(found, flows.Problem{Field: "HostKey", Warning: true, Message: "no connection is made without it: Test shows the server's fingerprint"})
	} else if typed, fixed := c.HostKey.Literal(); fixed {
		_, err = fingerprintsIn(typed)
		found.note("HostKey", err)
	}
	return found
}

func (c SFTP) read(u *url.URL) (Server, error) {
	s, err := readServer(u, "22", c.Patience)
	switch {
	case err != nil:
		return s, err
	case u.RawQuery != "":
		return s, errors.New("nothing may follow the folder; write ? as %3F")
	case s.user == "":
		return s, errors.New("it needs a user: sftp://user:password@host")
	case s.password == "" && c.PrivateKey.IsZero():
		return s, errors.New("it needs a password, as in sftp://user:password@host, or else set PrivateKey")
	}
	return s, nil
}

// Server implements Settings.
func (c SFTP) Server(scope *expression.Scope) (Server, error) {
	u, err := connection.Build(c.Connection, scope, "sftp")
	if err != nil {
		return Server{}, err
	}
	s, err := c.read(u)
	hostKey, hostKeyErr := c.HostKey.Eval(scope)
	privateKey, privateKeyErr := c.PrivateKey.Eval(scope)
	passphrase, passphraseErr := c.Passphrase.Eval(scope)
	scope.Conceal(privateKey)
	scope.Conceal(passphrase)
	s.protocol = sshKeys{hostKey, privateKey, passphrase}
	return s, cmp.Or(err, hostKeyErr, privateKeyErr, passphraseErr)
}

func (k sshKeys) connect(to Server, wires *wires) (Session, error) {
	conn, err := k.signIn(to, wires)
	if err != nil {
		return nil, err
	}
	channel, requests, err := conn.OpenChannel("session", nil)
	if err != nil {
		return nil, err
	}
	if err := startSubsystem(channel, requests, "sftp"); err != nil {
		return nil, err
	}
	// Only SFTP's own answers count as life: SSH keeps chatting while the disk behind it hangs.
	client, err := sftp.NewClientPipe(moving{channel, wires}, channel, sftp.UseConcurrentWrites(true))
	return sftpSession{client, conn}, err
}

type sftpSession struct {
	client *sftp.Client
	conn   io.Closer
}

// sftpError tells the server's answers from a broken connection.
func sftpError(err error) error {
	status, answered := errors.AsType[*sftp.StatusError](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &refusal{text: "no such file or folder", missing: true}
	case errors.Is(err, fs.ErrPermission):
		return &refusal{text: "permission denied"}
	case answered:
		// The protocol has one code for a full disk and for most else.
		return &refusal{text: "the server answered " + status.Error(), passing: true}
	}
	return err
}

func (s sftpSession) List(dir string, wanted func(string) bool) ([]fs.FileInfo, error) {
	entries, err := s.client.ReadDir(dir)
	return slices.DeleteFunc(entries, func(entry fs.FileInfo) bool { return !wanted(entry.Name()) }), sftpError(err)
}

func (s sftpSession) Stat(name string) (fs.FileInfo, error) {
	info, err := s.client.Stat(name)
	return info, sftpError(err)
}

func (s sftpSession) Download(name string, to io.Writer) error {
	file, err := s.client.Open(name)
	if err != nil {
		return sftpError(err)
	}
	_, err = file.WriteTo(to)
	return sftpError(cmp.Or(err, file.Close()))
}

func (s sftpSession) Upload(name string, content []byte) error {
	file, err := s.client.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return sftpError(err)
	}
	if _, err = file.Write(content); err == nil {
		if _, syncs := s.client.HasExtension("fsync@openssh.com"); syncs {
			err = file.Sync()
		}
	}
	return sftpError(cmp.Or(err, file.Close()))
}

func (s sftpSession) Rename(from, to string) error {
	if _, replaces := s.client.HasExtension("posix-rename@openssh.com"); replaces {
		return sftpError(s.client.PosixRename(from, to))
	}
	return sftpError(s.client.Rename(from, to))
}

func (s sftpSession) Remove(name string) error  { return sftpError(s.client.Remove(name)) }
func (s sftpSession) MakeDir(name string) error { return sftpError(s.client.Mkdir(name)) }
func (s sftpSession) Close() error              { return s.conn.Close() }
