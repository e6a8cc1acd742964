package api

import (
	"time"

	"pinflow/runtime/store"
)

// Paging is the parameters of every list.
type Paging struct {
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

func (p Paging) paging() store.Paging { return store.Paging(p) }

// List is one page of a list.
type List[T any] struct {
	Items      []T       `json:"items"`
	Total      int64     `json:"total"`
	Next       string    `json:"next" doc:"The cursor of the next page; empty on the last."`
	Complete   bool      `json:"complete" doc:"False if a search stopped early: total counts what it found so far, and next goes on."`
	Searched   int64     `json:"searched,omitempty" doc:"How many items a search looked at in this call."`
	SearchedTo time.Time `json:"searchedTo,omitzero" doc:"The time of the oldest of them."`
}

func listOf[From, To any](page store.Page[From], convert func(From) To) *answer[List[To]] {
	items := make([]To, len(page.Items))
	for i, item := range page.Items {
		items[i] = convert(item)
	}
	return &answer[List[To]]{List[To]{
		Items: items, Total: page.Total, Next: page.Next, Complete: !page.Partial, Searched: page.Searched, SearchedTo: page.SearchedTo.UTC(),
	}}
}

// wholeList is a list that has only one page.
func wholeList[From, To any](items []From, convert func(From) To) *answer[List[To]] {
	return listOf(store.Page[From]{Items: items, Total: int64(len(items))}, convert)
}

func same[T any](item T) T { return item }
