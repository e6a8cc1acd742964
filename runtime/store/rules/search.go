package rules

import (
	"bytes"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"pinflow/engine"
	"pinflow/runtime/store"
)

const exchangeList = "exchanges"

// One call of a search looks at no more than this.
const (
	searchRows  = 50_000
	searchBytes = 32 << 20
)

// Exchanges is store.History's method of that name.
func Exchanges(ctx context.Context, index Index, query store.Query, paging store.Paging) (page store.Page[store.Exchange], err error) {
	at, err := ReadCursor(exchangeList, paging.Cursor)
	if err != nil {
		return page, err
	}
	s := newScan(index, query, at.Last)
	if s.text != nil || s.where != nil {
		return s.search(ctx, paging, at)
	}
	if at.Last == nil || SpanOf(query).Whole() {
		if at.Found, err = index.Count(ctx, query); err != nil {
			return page, err
		}
	}
	page.Total = at.Found
	err = index.Scan(ctx, query, SpanOf(query).Before(at.Last), Limit(paging), func(row Row) bool {
		if Full(paging, len(page.Items)) {
			page.Next = at.Cursor(exchangeList)
			return false
		}
		x := told(row)
		page.Items, at.Last = append(page.Items, x), x.ID[:]
		return true
	})
	return page, err
}

// Limit is how many rows tell whether a page is the last.
func Limit(paging store.Paging) int {
	if paging.Limit == 0 {
		return math.MaxInt32
	}
	return paging.Limit + 1
}

func told(row Row) store.Exchange { return row.Exchange().In(row.Standing()) }

// search goes on past a full page, to count the matches.
func (s *scan) search(ctx context.Context, paging store.Paging, at Bookmark) (page store.Page[store.Exchange], err error) {
	page.Total = at.Found
	overflows := false
	for more := true; more && !page.Partial; {
		more, err = s.batch(ctx, func(row Row) {
			if page.Total++; Full(paging, len(page.Items)) {
				overflows = true
				return
			}
			x := told(row)
			page.Items, at = append(page.Items, x), Bookmark{Last: x.ID[:], Found: page.Total}
		})
		if err != nil {
			return store.Page[store.Exchange]{}, err
		}
		page.Partial = more && (s.rows >= searchRows || s.bytes >= searchBytes)
	}
	page.Searched, page.SearchedTo = int64(s.rows), s.reached
	if overflows {
		page.Next = at.Cursor(exchangeList)
	} else if page.Partial {
		page.Next = Bookmark{Last: s.last, Found: page.Total}.Cursor(exchangeList)
	}
	return page, nil
}

// Walk is store.History's method of that name.
func Walk(ctx context.Context, index Index, query store.Query, visit func([]store.Exchange) error) (err error) {
	s := newScan(index, query, nil)
	for more := true; more && err == nil; {
		var batch []store.Exchange
		more, err = s.batch(ctx, func(row Row) { batch = append(batch, told(row)) })
		if err == nil && batch != nil {
			err = visit(batch)
		}
	}
	return err
}

// scan tries on each exchange what the index cannot answer.
type scan struct {
	index Index
	query store.Query
	text  []byte
	where []store.Condition

	last        []byte
	reached     time.Time
	rows, bytes int
}

func newScan(index Index, query store.Query, last []byte) *scan {
	s := &scan{index: index, query: query, last: last}
	if query.Text != "" {
		s.text = bytes.ToLower([]byte(query.Text))
	}
	for _, condition := range query.Where {
		if _, indexed := (Group{}).field(condition.Field); !indexed {
			s.where = append(s.where, condition)
		}
	}
	return s
}

// batch reports whether exchanges are left. It is short, since a long read keeps freed space from being used again.
func (s *scan) batch(ctx context.Context, found func(Row)) (more bool, err error) {
	rows, size := s.rows+BatchRows, s.bytes+BatchBytes
	err = s.index.Scan(ctx, s.query, SpanOf(s.query).Before(s.last), BatchRows+1, func(row Row) bool {
		if more = s.rows >= rows || s.bytes >= size; more {
			return false
		}
		x := row.Exchange()
		if s.rows++; x.Error != nil {
			s.bytes += len(x.Error.Message) + len(x.Error.Body)
		}
		if s.matches(row) {
			found(row)
		}
		s.last, s.reached = new(x.ID)[:], x.StartedOn
		return true
	})
	return more, err
}

func (s *scan) matches(row Row) bool {
	for i := range s.where {
		if !s.where[i].Holds(field(row, &s.where[i])) {
			return false
		}
	}
	if s.text == nil {
		return true
	}
	x, has := row.Exchange(), func(text string) bool { return bytes.Contains(bytes.ToLower([]byte(text)), s.text) }
	if has(x.RecordID.String()) || x.Error != nil && (has(x.Error.Error()) || has(x.Error.Body)) ||
		slices.ContainsFunc(x.Properties, func(p engine.Property) bool { return has(p.Value) }) {
		return true
	}
	rec := row.Record()
	s.bytes += len(rec.Meta) + len(rec.Payload)
	return bytes.Contains(bytes.ToLower(rec.Payload), s.text)
}

// field gives the text that a condition looks at.
func field(row Row, condition *store.Condition) string {
	switch x := row.Exchange(); condition.Field {
	case store.FieldRecordID:
		return x.RecordID.String()
	case store.FieldGroup:
		return x.Group
	case store.FieldEndpoint:
		return x.Destination()
	case store.FieldDeadLetter:
		return strconv.FormatBool(new(told(row)).DeadLetter())
	case store.FieldLatest:
		return strconv.FormatBool(new(told(row)).Latest())
	case store.FieldError:
		if x.Error != nil {
			return x.Error.Error()
		}
	default:
		for _, p := range x.Properties {
			if strings.EqualFold(p.Name, condition.Property) {
				return p.Value
			}
		}
	}
	return ""
}
