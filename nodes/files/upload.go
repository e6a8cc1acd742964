package files

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/nodes/breaker"
	"pinflow/nodes/formats"
	"pinflow/nodes/remote"
)

// Uploading is what a node that writes to a server takes beside its connection.
type Uploading struct {
	Path expression.Text `required:"true" example:"inbox/order-{{ payload.id }}.json" help:"The file to write; missing folders are made. Without a leading /, it starts at the folder in Connection, or else at the login's own."`
	formats.Writing
	breaker.Config
}

type sftpOutConfig struct {
	remote.SFTP
	Uploading
}

type ftpOutConfig struct {
	remote.FTP
	Uploading
}

func (c sftpOutConfig) Check() []flows.Problem { return slices.Concat(c.SFTP.Check(), c.check()) }
func (c ftpOutConfig) Check() []flows.Problem  { return slices.Concat(c.FTP.Check(), c.check()) }

func (c Uploading) check() []flows.Problem {
	if literal, fixed := c.Path.Literal(); fixed {
		if err := checkRemotePath(literal); err != nil {
			return []flows.Problem{{Field: "Path", Message: err.Error()}}
		}
	}
	return c.Problems(sampleName(c.Path))
}

// uploader completes the description of a node type that uploads. Its Help is the first sentence.
func uploader(about flows.NodeType) flows.NodeType {
	about.Group, about.Traits = "Destinations", flows.Traits{Delivers: true, Connects: true, Testable: true}
	about.Help += " The file appears whole or not at all, and takes the place of one with the same name.\n\n" +
		"Each record makes one file. To put many rows in one, gather them with an Aggregate first.\n\n" +
		"The node fails if the server cannot be reached or refuses the file. Put a Retry before it to try again."
	about.Outputs = []flows.Pin{{Name: engine.OutputPin, Help: "The record, unchanged, once the server has the file"}}
	return about
}

// SFTPOut is the node type sftp-out.
func SFTPOut(breakers *breaker.Set) *engine.NodeType {
	return engine.Define(uploader(flows.NodeType{
		Name: "sftp-out", Title: "SFTP out", Icon: "folder-up",
		Summary: "Uploads each record as a file over SFTP", Help: "Uploads the payload to an SFTP server whose key is the one in `HostKey`.",
	}), func(cfg sftpOutConfig, setup *engine.Setup) (engine.Node, error) {
		return newUploadNode(breakers, cfg.SFTP, cfg.Uploading, setup), nil
	})
}

// FTPOut is the node type ftp-out.
func FTPOut(breakers *breaker.Set) *engine.NodeType {
	return engine.Define(uploader(flows.NodeType{
		Name: "ftp-out", Title: "FTP out", Icon: "cloud-upload",
		Summary: "Uploads each record as a file over FTP", Help: "Uploads the payload to an FTP server, over TLS unless `Connection` turns that off.",
	}), func(cfg ftpOutConfig, setup *engine.Setup) (engine.Node, error) {
		return newUploadNode(breakers, cfg.FTP, cfg.Uploading, setup), nil
	})
}

type uploadNode struct {
	*breaker.Gate
	remote.Pool
	settings remote.Settings
	path     pathTemplate
	format   formats.Writing
	claims   claims
	output   *engine.Output
}

func newUploadNode(breakers *breaker.Set, settings remote.Settings, cfg Uploading, setup *engine.Setup) *uploadNode {
	return &uploadNode{
		Gate: breakers.Gate(cfg.Config), settings: settings, path: newPathTemplate(cfg.Path), format: cfg.Writing,
		output: setup.Output(engine.OutputPin),
	}
}

func (n *uploadNode) Handle(h *engine.Hop, r record.Record) error {
	if err := n.upload(h, r); err != nil {
		return asFailure(err)
	}
	return n.output.Send(h, r)
}

func (n *uploadNode) upload(h *engine.Hop, r record.Record) error {
	scope := h.Scope(r)
	server, err := n.settings.Server(scope)
	if err != nil {
		return err
	}
	given, err := n.path.eval(scope)
	if err == nil {
		err = checkRemotePath(given)
	}
	if err != nil {
		return err
	}
	var content []byte
	format, err := n.format.Choose(given)
	if err == nil {
		content, err = format.Whole(r.Payload, r.JSON)
	}
	if err != nil {
		return record.Failed(record.TypeFormat, "%v", err)
	}
	name := server.Locate(given)
	if !n.claims.grant(r, server.Account()+name) {
		return record.Unrecoverable("another record of this run was uploaded as %s, and this one would replace it: "+
			"gather them with an Aggregate first, or put a value in Path that differs for each, such as {{ id }}", given)
	}
	// Each attempt has the same name, so it clears away what a crash left of the one before.
	temporary := ownName(name, h.Delivery().String()+".part")
	return n.Call(h, server.String(), func() (breaker.Outcome, *record.Error) {
		err := n.Do(h.Context(), server, func(s remote.Session) error { return remote.Put(s, name, temporary, content) })
		if err == nil {
			return breaker.Answered, nil
		}
		failure := server.Failure(scope, "write "+given, err)
		if failure.Kind == record.KindBadResult {
			return breaker.Answered, failure
		}
		return breaker.Failed, failure
	})
}

// TestConnection signs in and asks for a listing, which over FTP tries a data connection too.
func (n *uploadNode) TestConnection(ctx context.Context, scope *expression.Scope) (string, error) {
	server, err := n.settings.Server(scope)
	if err != nil {
		return "", err
	}
	err = n.Do(ctx, server, func(s remote.Session) error {
		_, err := s.List(server.Locate("."), func(string) bool { return false })
		return err
	})
	// A folder for uploads may be closed to looks, or yet to be made.
	if err != nil && !remote.Refused(err) {
		return "", server.Failure(scope, "list the folder", err)
	}
	return fmt.Sprintf("Signed in to %s. Nothing was written.", server), nil
}

// maxClaims bounds each of the two generations of claims.
const maxClaims = 50_000

// claims keep the rows of one run from replacing each other under one name.
type claims struct {
	mu           sync.Mutex
	newer, older map[record.ID]record.ID
}

// grant reports whether a record may have a file's name.
func (c *claims) grant(r record.Record, file string) bool {
	run := r.Trace.Run
	if run.IsZero() || run == record.EndedRun {
		return true
	}
	key := record.IDOf(append(run[:], file...))
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, generation := range []map[record.ID]record.ID{c.newer, c.older} {
		if owner, taken := generation[key]; taken {
			return owner == r.ID
		}
	}
	if c.newer == nil || len(c.newer) >= maxClaims {
		c.newer, c.older = map[record.ID]record.ID{}, c.newer
	}
	c.newer[key] = r.ID
	return true
}
