package files

import (
	"errors"
	"fmt"
	"io/fs"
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

// stamp is what a listing tells of a file's content. modified is 0 on a server that keeps no times.
type stamp struct{ size, modified int64 }

func stampOf(info fs.FileInfo) stamp {
	if info.ModTime().IsZero() {
		return stamp{size: info.Size()}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

// listed is a file as a listing showed it.
type listed struct {
	name string
	stamp
}

// match lists the files that Path stands for, in the order of their names.
func (n *inNode) match(in inbox) ([]listed, error) {
	if !strings.ContainsAny(n.path, "*?") {
		info, err := in.stat(n.path)
		switch {
		case err == nil && info.Mode().IsRegular():
			// A file that is really called "orders[1].json" is no pattern.
			return []listed{{n.path, stampOf(info)}}, nil
		case isPattern(n.path):
		case err == nil:
			return nil, cannot("read", n.path, fmt.Errorf("%w; to read the files in a folder, end Path with a pattern such as /*.jsonl", errNotRegular))
		case errors.Is(err, fs.ErrNotExist) && n.receives():
			return nil, nil
		default:
			return nil, in.cannot("read", n.path, err)
		}
	}
	found, err := n.glob(in, anyCaseExtension(n.path), false)
	if len(found) > maxFiles {
		return nil, fmt.Errorf("%s matches %d files, and the limit is %d: narrow Path", n.path, len(found), maxFiles)
	}
	return found, err
}

// glob gives the files, or else the folders, that match. Unlike fs.Glob, it does not take a failure for an empty folder.
func (n *inNode) glob(in inbox, pattern string, folders bool) (found []listed, err error) {
	dir, base := path.Dir(pattern), path.Base(pattern)
	dirs, typed := []listed{{name: dir}}, !strings.ContainsAny(dir, `*?[\`)
	if !typed {
		if dirs, err = n.glob(in, dir, true); err != nil {
			return nil, err
		}
	}
	wanted := func(name string) bool {
		matches, _ := path.Match(base, name)
		// Hidden files are left out unless the pattern asks for them, as in a shell.
		hidden := !folders && strings.HasPrefix(name, ".") && base[0] != '.'
		return matches && !hidden && name != "." && name != ".." && !strings.HasPrefix(name, ownPrefix)
	}
	for _, dir := range dirs {
		entries, err := in.list(dir.name, wanted)
		// A local folder may be yet to come. On a server, a missing one is a mistake that would otherwise look like a quiet night.
		if err != nil && (!errors.Is(err, fs.ErrNotExist) || typed && n.remote != nil) {
			return nil, in.cannot("list", dir.name, err)
		}
		slices.SortFunc(entries, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
		for _, entry := range entries {
			if folders && entry.IsDir() || !folders && entry.Mode().IsRegular() {
				found = append(found, listed{path.Join(dir.name, entry.Name()), stampOf(entry)})
			}
		}
	}
	return found, nil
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
