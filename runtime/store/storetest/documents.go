package storetest

import (
	"bytes"

	"pinflow/runtime/store"
)

var documentTests = map[string]func(*fixture){
	"changes apply whole or not at all": func(f *fixture) {
		ctx := f.Context()
		first := must(f.store.Change(ctx, store.Change{Kind: "k", ID: "a", Value: []byte("1"), Expect: store.Absent}))(f)
		other := store.Change{Kind: "k", ID: "b", Value: []byte("2")}
		for _, refused := range []store.Change{
			{Kind: "k", ID: "a", Value: []byte("x"), Expect: store.Absent},
			{Kind: "k", ID: "a", Expect: first + 1},
			{Kind: "k", ID: "c", Value: []byte("x"), Expect: first},
		} {
			f.fails(errorOf(f.store.Change(ctx, other, refused)), store.ErrConflict)
			f.fails(errorOf(f.store.Document(ctx, "k", "b")), store.ErrNotFound)
		}
		doc := must(f.store.Document(ctx, "k", "a"))(f)
		equal(f, "document", doc, store.Document{ID: "a", Value: []byte("1"), Version: first, Updated: doc.Updated})
		equal(f, "has a time", doc.Updated.After(past), true)
	},

	"a version is never used again": func(f *fixture) {
		ctx := f.Context()
		first := must(f.store.Change(ctx, store.Change{Kind: "k", ID: "a", Value: []byte("1")}))(f)
		must(f.store.Change(ctx, store.Change{Kind: "k", ID: "a", Expect: first}))(f)
		f.restart()
		again := must(f.store.Change(ctx, store.Change{Kind: "k", ID: "a", Value: []byte("1"), Expect: store.Absent}))(f)
		equal(f, "grew", again > first, true)
	},

	"a document may be empty or large, and change between them": func(f *fixture) {
		large := bytes.Repeat([]byte("large"), 100_000)
		for _, value := range [][]byte{{}, large, large[1:], []byte("small")} {
			must(f.store.Change(f.Context(), store.Change{Kind: "k", ID: "a", Value: value}))(f)
			equal(f, "value", must(f.store.Document(f.Context(), "k", "a"))(f).Value, value)
		}
	},

	"documents are listed by kind and prefix": func(f *fixture) {
		for _, name := range [][2]string{{"k", "b/2"}, {"k", "b/1"}, {"k", "a"}, {"k", "b/3"}, {"k", "c"}, {"kb", "/0"}} {
			must(f.store.Change(f.Context(), store.Change{Kind: store.Kind(name[0]), ID: name[1], Value: []byte("v")}))(f)
		}
		id := func(doc store.Document) string { return doc.ID }
		listed := allPages(f, 2, func(paging store.Paging) (store.Page[store.Document], error) {
			return f.store.Documents(f.Context(), "k", "b/", paging)
		})
		equal(f, "with the prefix", each(listed, id), []string{"b/1", "b/2", "b/3"})
		all := must(f.store.Documents(f.Context(), "k", "", store.Paging{}))(f)
		equal(f, "all", each(all.Items, id), []string{"a", "b/1", "b/2", "b/3", "c"})
	},

	"a list refuses a cursor that it did not give": func(f *fixture) {
		ctx, holder := f.Context(), f.deploy()
		f.hold(holder, past, "a", "b")
		foreign := must(f.store.Waiting(ctx, holder, store.Paging{Limit: 1}))(f).Next
		for _, cursor := range []string{"nonsense!", "AAAA", foreign} {
			paging := store.Paging{Limit: 1, Cursor: cursor}
			f.fails(errorOf(f.store.Documents(ctx, "k", "", paging)), store.ErrBadCursor)
			f.fails(errorOf(f.store.Exchanges(ctx, store.Query{}, paging)), store.ErrBadCursor)
			f.fails(errorOf(f.store.Waiting(ctx, holder+1, paging)), store.ErrBadCursor)
		}
	},
}
