package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"pinflow/flows"
)

// maxFiles bounds the files whose places one node keeps.
const maxFiles = 100_000

// checkPath finds what is wrong with a path whatever the folder.
func checkPath(given string) []flows.Problem {
	if !filepath.IsAbs(given) && !filepath.IsLocal(given) {
		return []flows.Problem{{Field: "Path", Message: fmt.Sprintf("%q must name a file inside the folder that file nodes may use (--files)", given)}}
	}
	return nil
}

func isPattern(name string) bool { return strings.ContainsAny(name, "*?[") }

// match lists the files that a path stands for, in the order of their names.
func (n *inNode) match(root *os.Root) ([]string, error) {
	// A file that is really called "orders[1].json" is no pattern.
	info, err := root.Stat(n.path)
	if err == nil || !isPattern(n.path) {
		if err == nil && !info.Mode().IsRegular() {
			err = fmt.Errorf("%w; to read the files in a folder, end Path with a pattern such as /*.jsonl", errNotRegular)
		}
		if err != nil {
			return nil, cannot("read", n.path, err)
		}
		return []string{n.path}, nil
	}
	names, err := fs.Glob(root.FS(), anyCaseExtension(n.path))
	if err != nil {
		return nil, cannot("read", n.path, err)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return n.passesOver(root, name) })
	if len(names) > maxFiles {
		return nil, fmt.Errorf("%s matches %d files, and the limit is %d: narrow Path", n.path, len(names), maxFiles)
	}
	return names, nil
}

// passesOver leaves out hidden files unless the pattern asks for them, as a shell does.
func (n *inNode) passesOver(root *os.Root, name string) bool {
	base := path.Base(name)
	if strings.HasPrefix(base, ownPrefix) || base[0] == '.' && path.Base(n.path)[0] != '.' {
		return true
	}
	info, err := root.Stat(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		n.log.Warn().Err(cannot("read", name, err)).Msg("a file that matches Path is left out")
	}
	return err != nil || !info.Mode().IsRegular()
}

// anyCaseExtension makes *.json match ORDERS.JSON.
func anyCaseExtension(pattern string) string {
	extension := path.Ext(pattern)
	if strings.ContainsAny(extension, `[]\`) {
		return pattern
	}
	var wide strings.Builder
	for _, char := range extension {
		if lower, upper := unicode.ToLower(char), unicode.ToUpper(char); lower != upper {
			fmt.Fprintf(&wide, "[%c%c]", lower, upper)
		} else {
			wide.WriteRune(char)
		}
	}
	return strings.TrimSuffix(pattern, extension) + wide.String()
}
