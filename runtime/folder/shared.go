package folder

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"pinflow/flows"
)

// Shared gives the policies, channels, globals and partners that a flow needs of the folder around its file: the file's own
// folder or else its parent. Dir is empty if neither has any. What the flow does not need cannot stop it. The error is a flows.Problems.
func Shared(flowPath string, flow *flows.Flow, types []flows.NodeType) (Folder, error) {
	r := &reader{Folder: Folder{Dir: around(flowPath)}}
	if r.Dir == "" {
		return Folder{}, nil
	}
	text, references := string(flows.Format(flow)), flow.References(types)
	r.takeIfRead(Globals, text)
	globals := r.text()
	names := func(kind Kind) func(string) bool {
		return func(id string) bool {
			// A field may work its id out from globals.
			return strings.Contains(globals, strconv.Quote(id)) ||
				slices.ContainsFunc(references, func(to flows.Reference) bool { return to.Kind == kind.Noun && to.ID == id })
		}
	}
	r.take(Policies, names(Policies))
	for _, file := range r.Files.Of(Policies) {
		for _, id := range gjson.Get(file.Text, "[alertChannelId,groups.#.alertChannelId]|@flatten").Array() {
			references = append(references, flows.Reference{Kind: Channels.Noun, ID: id.Str})
		}
	}
	wantsDefault := slices.ContainsFunc(references, func(to flows.Reference) bool { return to.ID == "" && to.Field != "" })
	r.take(Channels, func(id string) bool { return names(Channels)(id) || wantsDefault && r.mayBeDefault(id) })
	if globals == "" {
		r.takeIfRead(Globals, r.text())
	}
	r.takeIfRead(Partners, text+r.text())
	return r.result()
}

func around(flowPath string) string {
	own := filepath.Dir(flowPath)
	for _, dir := range []string{own, filepath.Join(own, "..")} {
		for _, kind := range []Kind{Globals, Partners, Channels, Policies} {
			if info, err := os.Stat(filepath.Join(dir, kind.Dir)); err == nil && info.IsDir() {
				return dir
			}
		}
	}
	return ""
}

// takeIfRead takes all sets of a kind if a text has an expression that may read one.
func (r *reader) takeIfRead(kind Kind, text string) {
	if slices.ContainsFunc([]string{".", "[", "?."}, func(access string) bool { return strings.Contains(text, kind.Noun+access) }) {
		r.take(kind, all)
	}
}

func (r *reader) text() string {
	var text strings.Builder
	for _, file := range r.Files {
		text.WriteString(file.Text)
	}
	return text.String()
}

func (r *reader) mayBeDefault(channel string) bool {
	file := File{Path: Channels.Path(channel)}
	return r.load(&file) != nil || gjson.Get(file.Text, "default").Bool()
}
