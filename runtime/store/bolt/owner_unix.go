//go:build unix

package bolt

import (
	"os"
	"path/filepath"
	"syscall"
)

// giveToFolderOwner keeps a command under sudo from leaving a file that the server cannot open.
func giveToFolderOwner(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	folder, err := os.Stat(filepath.Dir(path))
	if err != nil {
		return err
	}
	file, err := os.Lstat(path)
	if err != nil {
		return err
	}
	owner := folder.Sys().(*syscall.Stat_t)
	if file.Sys().(*syscall.Stat_t).Uid == owner.Uid {
		return nil
	}
	return os.Lchown(path, int(owner.Uid), int(owner.Gid))
}
