// Package files owns the nodes that read and write files, here and on SFTP and FTP
// servers, and the folder that the local ones are confined to.
package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"pinflow/runtime/disk"
)

const (
	// standardStream is the Path of standard input or output.
	standardStream = "-"
	// ownPrefix starts the name of each file that Pinflow keeps for itself.
	ownPrefix = ".pinflow-"

	fileMode = 0o666
	dirMode  = 0o777
)

// Options say what file nodes can reach. Without a stream, input is empty and output is dropped.
type Options struct {
	Dir    string
	Stdin  io.Reader
	Stdout io.Writer
}

// Folder is what all file nodes of a process share, whatever their flow or revision.
type Folder struct {
	dir     string
	stdin   *standardInput
	stdout  *standardOutput
	writers writers
	runs    runs
	// turns has a channel for each reading node, which outlasts its revisions.
	turns sync.Map
	// syncFile is a field so that tests can make the disk fail.
	syncFile func(*os.File) error
}

// NewFolder touches no disk until a node uses it.
func NewFolder(options Options) *Folder {
	f := &Folder{dir: cmp.Or(options.Dir, "."), syncFile: (*os.File).Sync}
	if options.Stdin == nil {
		options.Stdin = strings.NewReader("")
	}
	if options.Stdout == nil {
		options.Stdout = io.Discard
	}
	f.stdin = newStandardInput(options.Stdin)
	f.stdout = newStandardOutput(options.Stdout, &f.writers.held)
	return f
}

// resolve gives a path's clean name within the folder. Links are left to os.Root.
func (f *Folder) resolve(given string) (string, error) {
	name := filepath.Clean(given)
	if filepath.IsAbs(name) {
		name = f.relative(name)
	}
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%q is outside the folder that file nodes may use (--files)", given)
	}
	if name == "." || os.IsPathSeparator(given[len(given)-1]) {
		return "", fmt.Errorf("%q names a folder: add a file name", given)
	}
	return filepath.ToSlash(name), nil
}

// Locate gives the absolute path of a regular file in the folder, for a library that opens it by itself.
// With made, a missing file is made empty.
func (f *Folder) Locate(given string, made bool) (string, error) {
	name, err := f.resolve(given)
	if err != nil {
		return "", err
	}
	err = f.within(func(root *os.Root) error {
		// A file that is there is not opened, since closing it would drop the library's locks.
		info, err := root.Stat(name)
		if made && errors.Is(err, fs.ErrNotExist) {
			var file *os.File
			if file, err = create(root, name, os.O_WRONLY); err == nil {
				err = file.Close()
			}
		} else if err == nil && !info.Mode().IsRegular() {
			err = errNotRegular
		}
		return err
	})
	if err != nil {
		return "", cannot("open", name, err)
	}
	return filepath.Abs(filepath.Join(f.dir, name))
}

// relative gives "" for a path that is not under the folder by either of its names.
func (f *Folder) relative(absolute string) string {
	dir, _ := filepath.Abs(f.dir)
	linked, _ := filepath.EvalSymlinks(dir)
	for _, base := range []string{dir, linked} {
		if name, err := filepath.Rel(base, absolute); err == nil && filepath.IsLocal(name) {
			return name
		}
	}
	return ""
}

// within opens the folder for one piece of work, and makes it if it is missing.
func (f *Folder) within(work func(root *os.Root) error) error {
	root, err := os.OpenRoot(f.dir)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(f.dir, dirMode); err == nil {
			root, err = os.OpenRoot(f.dir)
		}
	}
	if err != nil {
		return err
	}
	defer root.Close()
	return work(root)
}

// create opens a regular file for writing, and makes its folders.
func create(root *os.Root, name string, flags int) (*os.File, error) {
	// Opening a named pipe would wait for ever.
	if info, err := root.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	file, err := root.OpenFile(name, os.O_CREATE|flags, fileMode)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := root.MkdirAll(path.Dir(name), dirMode); err != nil {
		return nil, err
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if err := syncEntry(root, dir); err != nil {
			return nil, err
		}
	}
	return root.OpenFile(name, os.O_CREATE|flags, fileMode)
}

var errNotRegular = errors.New("it is a folder or a special file")

// syncEntry makes a name last, by syncing the folder that holds it.
func syncEntry(root *os.Root, name string) error {
	return disk.SyncFolder(root.Open(path.Dir(name)))
}

// ownName gives the name of one of Pinflow's files beside a user's.
func ownName(beside, base string) string { return path.Join(path.Dir(beside), ownPrefix+base) }

// cannot says what failed on which file, without the name of the system call.
func cannot(verb, name string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("cannot %s %s: %w", verb, name, err)
}
