package apply

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"pinflow/flows"
	"pinflow/runtime/deploy"
	"pinflow/runtime/folder"
	"pinflow/runtime/values"
)

// checkFiles finds what is wrong with the files whatever the server has.
func (w *work) checkFiles() {
	w.files = slices.Clone(w.files)
	for i, file := range w.files {
		_, id, ok := file.Thing()
		text, err := flows.PlainJSON([]byte(file.Text))
		switch named := gjson.GetBytes(text, "id"); {
		case !ok:
			w.refuse(file.Path, "", "is in no place for a flow or a setting, such as "+folder.Flows.Path("ID"))
		case w.given[file.Path]:
			w.refuse(file.Path, "", "is given twice")
		case err != nil:
			w.note(file.Path, err)
		case !gjson.ParseBytes(text).IsObject():
			w.refuse(file.Path, "", "must be a JSON object")
		case named.Exists() && named.String() != id:
			w.refuse(file.Path, "id", misnamed(named.String(), id))
		}
		w.given[file.Path], w.files[i].Text = true, string(text)
	}
	for id, file := range w.files.Of(folder.Tests) {
		if !w.given[folder.Flows.Path(id)] {
			w.refuse(file.Path, "", "needs its flow beside it, as "+folder.Flows.Path(id))
		}
	}
}

func misnamed(id, file string) string {
	return fmt.Sprintf("is %.80q, but the file is named %q; make them the same", id, file)
}

func (w *work) refuse(path, field, message string) {
	w.problems = append(w.problems, flows.Problem{File: path, Field: field, Message: message})
}

// note keeps what went wrong with a file, and reports whether all is well.
func (w *work) note(path string, err error) (fine bool) {
	problems, _ := errors.AsType[flows.Problems](err)
	if e, ok := errors.AsType[flows.Problem](err); ok {
		problems = flows.Problems{e}
	} else if e, ok := errors.AsType[*values.InvalidError](err); ok {
		problems = flows.Problems{{Field: e.Field, Message: e.Message}}
	} else if e, ok := errors.AsType[*deploy.PathTakenError](err); ok {
		problems = flows.Problems{{Message: fmt.Sprintf("the path %s would belong to the flow %s too", e.Address, e.Flow)}}
	}
	if problems == nil {
		w.failure = errors.Join(w.failure, err)
	}
	if kind, id, _ := (folder.File{Path: path}).Thing(); kind == folder.Flows && w.documents[id] != nil {
		problems = w.documents[id].Locate(problems)
	}
	for _, p := range problems {
		p.File = path
		w.problems = append(w.problems, p)
	}
	return err == nil
}

// firstCauses gives the problems, less those of naming something that is missing only because its own file has one.
func (w *work) firstCauses() flows.Problems {
	echoes := map[string]bool{}
	for _, file := range w.files {
		kind, id, _ := file.Thing()
		if !slices.ContainsFunc(w.problems, func(p flows.Problem) bool { return p.File == file.Path }) {
			continue
		}
		echoes[flows.Reference{Kind: kind.Noun, ID: id}.Missing().Message] = true
		if kind == folder.Channels && gjson.Get(file.Text, "default").Bool() {
			echoes[flows.Reference{Kind: kind.Noun}.Missing().Message] = true
		}
	}
	causes := slices.DeleteFunc(slices.Clone(w.problems), func(p flows.Problem) bool { return echoes[p.Message] })
	slices.SortStableFunc(causes, func(a, b flows.Problem) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) })
	return causes
}
