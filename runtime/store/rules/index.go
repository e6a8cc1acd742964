package rules

import (
	"bytes"
	"context"
	"slices"
	"time"

	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// Index answers the part of a query that concerns flow, node, status, cause and time.
type Index interface {
	Count(ctx context.Context, query store.Query) (int64, error)
	// Scan visits the newest exchanges that a query selects in a span, in one short read, until visit says no more.
	// It may end after limit of them.
	Scan(ctx context.Context, query store.Query, within Span, limit int, visit func(Row) bool) error
}

// Row is an exchange that a scan has come to. It lasts only while it is visited.
type Row interface {
	Exchange() *Exchange
	Standing() store.Standing
	// Record is asked for only if the query has a Text. It is empty if the payload is gone.
	Record() record.Record
}

// Group is the exchanges with one flow, node and status, and among dead letters one cause.
type Group struct {
	Flow, Node, Status string
	Cause              store.CauseID
}

// In reports whether a query selects the group.
func (g Group) In(query *store.Query) bool {
	return (query.Flow == "" || query.Flow == g.Flow) && (query.Node == "" || query.Node == g.Node) &&
		!slices.ContainsFunc(query.Where, func(condition store.Condition) bool {
			text, indexed := g.field(condition.Field)
			return indexed && !condition.Holds(text)
		})
}

func (g Group) field(field store.Field) (text string, indexed bool) {
	switch field {
	case store.FieldFlow:
		return g.Flow, true
	case store.FieldNode:
		return g.Node, true
	case store.FieldStatus:
		return g.Status, true
	case store.FieldCause:
		return g.Cause.String(), true
	}
	return "", false
}

// Span is the ids from one up to another, which is left out. A nil end is open.
type Span struct{ From, Until []byte }

// SpanOf gives the ids of the times that a query selects.
func SpanOf(query store.Query) Span { return Span{firstKeyAt(query.From), firstKeyAt(query.Until)} }

func firstKeyAt(at time.Time) []byte {
	switch {
	case at.IsZero():
		return nil
	case at.Unix() < 0:
		return new(record.ID)[:]
	}
	return new(record.FirstIDAt(at))[:]
}

// Whole reports whether both ends are open.
func (s Span) Whole() bool { return s.From == nil && s.Until == nil }

// Before cuts off the ids from one on, unless that is nil.
func (s Span) Before(id []byte) Span {
	if id != nil && (s.Until == nil || bytes.Compare(id, s.Until) < 0) {
		s.Until = id
	}
	return s
}

// Holds reports whether an id, which may be nil, lies in the span.
func (s Span) Holds(id []byte) bool {
	return id != nil && bytes.Compare(id, s.From) >= 0 && (s.Until == nil || bytes.Compare(id, s.Until) < 0)
}
