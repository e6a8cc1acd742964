package storetest

import (
	"strings"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

func (f *fixture) journal(name string) []string {
	f.Helper()
	lines := allPages(f, 2, func(paging store.Paging) (store.Page[engine.Line], error) {
		return f.store.Lines(f.Context(), name, paging)
	})
	return each(lines, func(line engine.Line) string { return string(line.Value) })
}

var journalTests = map[string]func(*fixture){
	"journals list newest first, take a line's new value, and lose what expires": func(f *fixture) {
		line := func(journal string, at int, value string) engine.Line {
			return engine.Line{Journal: journal, ID: record.FirstIDAt(second(at)), Value: []byte(value), Expires: second(at + 100)}
		}
		large := strings.Repeat("x", 100_000)
		f.commit(&engine.Unit{Lines: []engine.Line{line("a", 2, "two"), line("a", 1, "one"), line("a", 3, large), line("a/b", 1, "other")}})
		f.commit(&engine.Unit{Lines: []engine.Line{line("a", 2, "changed")}})
		f.restart()
		equal(f, "lines", f.journal("a"), []string{large, "changed", "one"})
		equal(f, "removals", must(f.store.Prune(f.Context(), store.Horizons{Marks: second(102)}))(f), 2)
		equal(f, "left", [][]string{f.journal("a"), f.journal("a/b")}, [][]string{{large, "changed"}, nil})
	},
}
