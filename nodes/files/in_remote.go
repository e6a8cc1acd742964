package files

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/flows"
	"pinflow/nodes/remote"
)

// Fetching is what a node that reads from a server takes beside its connection.
type Fetching struct {
	Path string `required:"true" example:"outbox/*.csv" help:"The files to read. A * stands for any part of a name. Without a leading /, it starts at the folder in Connection, or else at the login's own."`
	Receiving
}

type sftpInConfig struct {
	remote.SFTP
	Fetching
}

type ftpInConfig struct {
	remote.FTP
	Fetching
}

func (c sftpInConfig) Check() []flows.Problem { return slices.Concat(c.SFTP.Check(), c.check()) }
func (c ftpInConfig) Check() []flows.Problem  { return slices.Concat(c.FTP.Check(), c.check()) }

func (c Fetching) check() []flows.Problem {
	if err := checkRemotePath(c.Path); err != nil {
		return []flows.Problem{{Field: "Path", Message: err.Error()}}
	}
	return c.problems(path.Clean(c.Path))
}

func checkRemotePath(given string) error {
	switch base := path.Base(given); {
	case strings.ContainsFunc(given, unicode.IsControl):
		return fmt.Errorf("%q has a line break or another control character in it", given)
	case strings.HasSuffix(given, "/"), base == ".", base == "..":
		return fmt.Errorf("%q names a folder: add a file name", given)
	case given == standardStream:
		return fmt.Errorf("%q is no file on a server", given)
	}
	return nil
}

var fetches = flows.Traits{Connects: true, Testable: true}

// SFTPIn is the node type sftp-in.
func SFTPIn(folder *Folder) *engine.NodeType {
	return engine.Define(receiver(flows.NodeType{
		Name: "sftp-in", Title: "SFTP in", Icon: "folder-down", Traits: fetches,
		Summary: "Fetches files over SFTP, one record for each row", Help: "Fetches files from an SFTP server whose key is the one in `HostKey`.",
	}), func(cfg sftpInConfig, setup *engine.Setup) (engine.Node, error) {
		return newRemoteIn(folder, cfg.SFTP, cfg.Fetching, setup), nil
	})
}

// FTPIn is the node type ftp-in.
func FTPIn(folder *Folder) *engine.NodeType {
	return engine.Define(receiver(flows.NodeType{
		Name: "ftp-in", Title: "FTP in", Icon: "cloud-download", Traits: fetches,
		Summary: "Fetches files over FTP, one record for each row", Help: "Fetches files from an FTP server, over TLS unless `Connection` turns that off.",
	}), func(cfg ftpInConfig, setup *engine.Setup) (engine.Node, error) {
		return newRemoteIn(folder, cfg.FTP, cfg.Fetching, setup), nil
	})
}

type remoteIn struct{ *inNode }

func newRemoteIn(folder *Folder, settings remote.Settings, cfg Fetching, setup *engine.Setup) remoteIn {
	n := newInNode(folder, path.Clean(cfg.Path), cfg.Receiving, setup)
	n.remote = settings
	return remoteIn{n}
}

// TestConnection signs in and counts the files that match.
func (n remoteIn) TestConnection(ctx context.Context, scope *expression.Scope) (reached string, err error) {
	// In a test, a file that is not there yet is no failure.
	n.called = true
	err = n.withInbox(ctx, scope, func(in inbox) error {
		files, err := n.match(in)
		reached = fmt.Sprintf("Signed in to %s. Files that match %s: %d.", in.(remoteInbox).server, n.path, len(files))
		return err
	})
	return reached, err
}
