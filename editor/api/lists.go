package api

import "pinflow/runtime/store"

// Paging is the parameters of every list.
type Paging struct {
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

func (p Paging) paging() store.Paging { return store.Paging(p) }

// List is one page of a list.
type List[T any] struct {
	Items   []T    `json:"items"`
	Total   int64  `json:"total"`
	Next    string `json:"next" doc:"The cursor of the next page; empty on the last."`
	Partial bool   `json:"partial,omitempty" doc:"A search stopped early: total counts what it found so far, and next goes on."`
}

func listOf[From, To any](page store.Page[From], convert func(From) To) *answer[List[To]] {
	items := make([]To, len(page.Items))
	for i, item := range page.Items {
		items[i] = convert(item)
	}
	return &answer[List[To]]{List[To]{Items: items, Total: page.Total, Next: page.Next, Partial: page.Partial}}
}
