package remote

import (
	"fmt"
	"path"
)

// InFolder runs work, and if that is refused makes the folder that it needs and runs it again.
func InFolder(s Session, dir string, work func() error) error {
	if err := work(); !Refused(err) {
		return err
	}
	if err := makeDirs(s, dir); err != nil {
		return err
	}
	return work()
}

// makeDirs heeds no refusal, since servers refuse alike a folder that exists and one that may not be made.
func makeDirs(s Session, dir string) error {
	if dir == "." || dir == "/" {
		return nil
	}
	if err := makeDirs(s, path.Dir(dir)); err != nil {
		return err
	}
	if err := s.MakeDir(dir); !Refused(err) {
		return err
	}
	return nil
}

// Put writes a file under a temporary name in its folder, and gives it its own once it is whole.
func Put(s Session, name, temporary string, content []byte) error {
	err := InFolder(s, path.Dir(name), func() error { return s.Upload(temporary, content) })
	if err == nil {
		err = checkSize(s, temporary, len(content))
	}
	if err == nil {
		err = replace(s, temporary, name)
	}
	if Refused(err) {
		_ = s.Remove(temporary) // it may never have been made
	}
	return err
}

// checkSize lets a folder pass that may be written and not looked into.
func checkSize(s Session, name string, size int) error {
	info, err := s.Stat(name)
	switch {
	case Refused(err):
		return nil
	case err == nil && info.Size() != int64(size):
		return &refusal{text: fmt.Sprintf("only %d of %d bytes arrived", info.Size(), size), passing: true}
	}
	return err
}

func replace(s Session, from, to string) error {
	refused := s.Rename(from, to)
	if !Refused(refused) || !isFile(s, to) {
		return refused
	}
	// This server renames onto no file. The old one steps aside, and comes back if the new one cannot take its place.
	old := from + ".old"
	_ = s.Remove(old)
	if err := s.Rename(to, old); err != nil {
		return err
	}
	if err := s.Rename(from, to); err != nil {
		_ = s.Rename(old, to)
		return err
	}
	_ = s.Remove(old)
	return nil
}

func isFile(s Session, name string) bool {
	info, err := s.Stat(name)
	return err == nil && info.Mode().IsRegular()
}
