package apply

import (
	"slices"

	"github.com/tidwall/gjson"

	"pinflow/flows"
	"pinflow/runtime/folder"
	"pinflow/runtime/policy"
)

// Check finds what it can without a server or secrets: the problems of some files of settings, and the references that lead to none of them.
func Check(files folder.Files, references []flows.Reference) (own, missing flows.Problems) {
	exists := func(noun, id string) bool {
		return slices.ContainsFunc(files, func(file folder.File) bool {
			kind, its, _ := file.Thing()
			return kind.Noun == noun && (its == id || id == "" && gjson.Get(file.Text, "default").Bool())
		})
	}
	w := &work{files: files, given: map[string]bool{}}
	w.checkFiles()
	for _, file := range files {
		switch kind, _, _ := file.Thing(); kind {
		case folder.Globals, folder.Partners:
			w.note(file.Path, policy.Decode([]byte(file.Text), "", &setFile{}))
		case folder.Channels:
			w.note(file.Path, policy.Decode([]byte(file.Text), "", &channelFile{}))
		case folder.Policies:
			if compiled, err := policy.Read([]byte(file.Text)); w.note(file.Path, err) {
				w.note(file.Path, flows.Unresolved(compiled.Channels(), exists).Err())
			}
		}
	}
	return w.problems, flows.Unresolved(references, exists)
}
