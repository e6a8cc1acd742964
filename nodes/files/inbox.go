package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/rs/zerolog"
)

// inbox is a folder that files are received from: the local one, or one on a server.
type inbox interface {
	list(dir string, wanted func(name string) bool) ([]fs.FileInfo, error)
	stat(name string) (fs.FileInfo, error)
	// open gives a file's content, and what the file was like at that moment.
	open(name string) (content, fs.FileInfo, error)
	// move makes the folder that it needs.
	move(from, to string) error
	remove(name string) error
	// cannot explains an error of the others. It is a fileError if other files may fare better.
	cannot(verb, name string, err error) error
}

type content interface {
	io.ReaderAt
	io.Closer
}

var (
	errGrowing = errors.New("the file is still being written")
	errGone    = errors.New("the file was taken away while those before it were read")
)

func exists(in inbox, name string) bool {
	_, err := in.stat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

// fileError is the trouble of one file, which must not hold up the others.
type fileError struct{ error }

func (e fileError) Unwrap() error { return e.error }

// localInbox is the files folder.
type localInbox struct {
	root *os.Root
	log  zerolog.Logger
}

// list follows links, which the root keeps inside the folder.
func (l localInbox) list(dir string, wanted func(string) bool) (found []fs.FileInfo, err error) {
	entries, err := fs.ReadDir(l.root.FS(), dir)
	for _, entry := range entries {
		if !wanted(entry.Name()) {
			continue
		}
		name := path.Join(dir, entry.Name())
		if info, err := l.root.Stat(name); err == nil {
			found = append(found, namedInfo{info, entry.Name()})
		} else if !errors.Is(err, fs.ErrNotExist) {
			l.log.Warn().Err(cannot("read", name, err)).Msg("a file that matches Path is left out")
		}
	}
	return found, err
}

// namedInfo has a link's name and the rest of what it leads to.
type namedInfo struct {
	fs.FileInfo
	name string
}

func (i namedInfo) Name() string { return i.name }

func (l localInbox) stat(name string) (fs.FileInfo, error) { return l.root.Stat(name) }

func (l localInbox) open(name string) (content, fs.FileInfo, error) {
	file, err := l.root.Open(name)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
	}
	return file, info, err
}

func (l localInbox) move(from, to string) error {
	if err := l.root.MkdirAll(path.Dir(to), dirMode); err != nil {
		return err
	}
	if err := putInPlace(l.root, from, to); err != nil {
		return err
	}
	return syncEntry(l.root, from)
}

func (l localInbox) remove(name string) error {
	if err := l.root.Remove(name); err != nil {
		return err
	}
	return syncEntry(l.root, name)
}

func (localInbox) cannot(verb, name string, err error) error {
	return fileError{cannot(verb, name, err)}
}
