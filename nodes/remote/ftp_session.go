package remote

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/textproto"
	"path"
	"strings"
	"time"

	"github.com/jlaffaye/ftp"
)

type ftpSession struct{ conn *ftp.ServerConn }

// ftpError tells the server's answers from a broken connection.
func ftpError(err error) error {
	reply, answered := errors.AsType[*textproto.Error](err)
	if !answered {
		return err
	}
	text := fmt.Sprintf("%d %s", reply.Code, reply.Msg)
	if reply.Code < ftp.StatusFileActionIgnored {
		// The server is going down or a transfer broke, and the next reply may be out of step.
		return errors.New(text)
	}
	// FTP has one code for a file that is missing and one that is forbidden.
	forbidden := strings.Contains(strings.ToLower(reply.Msg), "denied")
	return &refusal{text: text, code: reply.Code, missing: reply.Code == ftp.StatusFileUnavailable && !forbidden, passing: reply.Code < 500}
}

func (s ftpSession) List(dir string, wanted func(string) bool) (found []fs.FileInfo, err error) {
	if dir == "." {
		dir = ""
	}
	if !s.conn.IsTimePreciseInList() {
		return s.listByName(dir, wanted)
	}
	entries, err := s.conn.List(dir)
	for _, entry := range entries {
		if wanted(entry.Name) {
			found = append(found, ftpInfo{entry})
		}
	}
	return found, ftpError(err)
}

// listByName is for servers without MLSD, whose listings are made for people and give no exact time.
func (s ftpSession) listByName(dir string, wanted func(string) bool) (found []fs.FileInfo, err error) {
	names, err := s.conn.NameList(dir)
	if err != nil {
		return nil, ftpError(err)
	}
	for _, name := range names {
		if name = path.Base(name); !PlainName(name) || !wanted(name) {
			continue
		}
		info, err := s.Stat(path.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			// A folder has no size.
			info, err = ftpInfo{&ftp.Entry{Name: name, Type: ftp.EntryTypeFolder}}, nil
		}
		if err != nil {
			return nil, err
		}
		found = append(found, info)
	}
	return found, nil
}

func (s ftpSession) Stat(name string) (fs.FileInfo, error) {
	if s.conn.IsTimePreciseInList() {
		entry, err := s.conn.GetEntry(name)
		return ftpInfo{entry}, ftpError(err)
	}
	size, err := s.conn.FileSize(name)
	entry := &ftp.Entry{Name: path.Base(name), Size: uint64(size)}
	if err == nil && s.conn.IsGetTimeSupported() {
		entry.Time, err = s.conn.GetTime(name)
	}
	return ftpInfo{entry}, ftpError(err)
}

func (s ftpSession) Download(name string, to io.Writer) error {
	content, err := s.conn.Retr(name)
	if err != nil {
		return ftpError(err)
	}
	_, err = io.Copy(to, content)
	return cmp.Or(err, ftpError(content.Close()))
}

func (s ftpSession) Upload(name string, content []byte) error {
	// Without WriteTo the content goes in pieces, each a sign of life.
	return ftpError(s.conn.Stor(name, struct{ io.Reader }{bytes.NewReader(content)}))
}

func (s ftpSession) Rename(from, to string) error { return ftpError(s.conn.Rename(from, to)) }
func (s ftpSession) Remove(name string) error     { return ftpError(s.conn.Delete(name)) }
func (s ftpSession) MakeDir(name string) error    { return ftpError(s.conn.MakeDir(name)) }
func (s ftpSession) Close() error                 { return s.conn.Quit() }

type ftpInfo struct{ entry *ftp.Entry }

func (i ftpInfo) Name() string       { return i.entry.Name }
func (i ftpInfo) Size() int64        { return int64(i.entry.Size) }
func (i ftpInfo) ModTime() time.Time { return i.entry.Time }
func (i ftpInfo) IsDir() bool        { return i.Mode().IsDir() }
func (i ftpInfo) Sys() any           { return nil }

func (i ftpInfo) Mode() fs.FileMode {
	switch i.entry.Type {
	case ftp.EntryTypeFolder:
		return fs.ModeDir
	case ftp.EntryTypeLink:
		return fs.ModeSymlink
	}
	return 0
}
