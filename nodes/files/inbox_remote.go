package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/rs/zerolog"

	"pinflow/engine/expression"
	"pinflow/nodes/remote"
)

var errWrongSize = errors.New("the transfer is incomplete")

// remoteInbox is a folder on a server, for one call of a node.
type remoteInbox struct {
	ctx    context.Context
	server remote.Server
	pool   *remote.Pool
	scope  *expression.Scope
	log    zerolog.Logger
}

func (r remoteInbox) do(work func(remote.Session) error) error {
	return r.pool.Do(r.ctx, r.server, work)
}

// list leaves out what could lead out of the folder.
func (r remoteInbox) list(dir string, wanted func(string) bool) (found []fs.FileInfo, err error) {
	var entries []fs.FileInfo
	err = r.do(func(s remote.Session) (err error) {
		entries, err = s.List(r.server.Locate(dir), wanted)
		return err
	})
	for _, entry := range entries {
		if remote.PlainName(entry.Name()) && entry.Mode()&fs.ModeSymlink == 0 {
			found = append(found, entry)
		} else {
			r.log.Warn().Str("file", entry.Name()).Msg("a file that matches Path is left out: it is a link, or has a slash or control character in its name")
		}
	}
	return found, err
}

func (r remoteInbox) stat(name string) (info fs.FileInfo, err error) {
	err = r.do(func(s remote.Session) (err error) {
		info, err = s.Stat(r.server.Locate(name))
		return err
	})
	return info, err
}

// open downloads the whole file first: so no row comes from a broken transfer, and no server waits for a slow flow.
func (r remoteInbox) open(name string) (content, fs.FileInfo, error) {
	file, err := os.CreateTemp("", "pinflow-download-")
	if err != nil {
		return nil, nil, err
	}
	// Without a name, it goes with the process.
	_ = os.Remove(file.Name())
	var before, after fs.FileInfo
	err = r.do(func(s remote.Session) (err error) {
		at := r.server.Locate(name)
		if before, err = s.Stat(at); err != nil {
			return err
		}
		if err = s.Download(at, io.NewOffsetWriter(file, 0)); err == nil {
			after, err = s.Stat(at)
		}
		return err
	})
	if err == nil {
		err = checkDownload(file, before, after)
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, after, nil
}

func checkDownload(file *os.File, before, after fs.FileInfo) error {
	got, err := file.Stat()
	switch {
	case err != nil:
		return err
	case stampOf(before) != stampOf(after):
		return errGrowing
	case got.Size() != after.Size():
		return fmt.Errorf("%w: %d bytes came, and the server lists %d", errWrongSize, got.Size(), after.Size())
	}
	return nil
}

func (r remoteInbox) move(from, to string) error {
	from, to = r.server.Locate(from), r.server.Locate(to)
	return r.do(func(s remote.Session) error {
		return remote.InFolder(s, path.Dir(to), func() error { return s.Rename(from, to) })
	})
}

func (r remoteInbox) remove(name string) error {
	return r.do(func(s remote.Session) error { return s.Remove(r.server.Locate(name)) })
}

func (r remoteInbox) cannot(verb, name string, err error) error {
	failure := r.server.Failure(r.scope, verb+" "+name, err)
	if remote.Refused(err) || errors.Is(err, errWrongSize) {
		return fileError{failure}
	}
	return failure
}
