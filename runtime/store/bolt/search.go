package bolt

import (
	"bytes"
	"context"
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

// Exchanges implements store.History.
func (s *Store) Exchanges(ctx context.Context, query store.Query, paging store.Paging) (page store.Page[store.Exchange], err error) {
	at, err := readCursor(exchangeList, paging.Cursor)
	if err != nil {
		return page, err
	}
	if scan := newScan(query, at.last); scan.text != nil || scan.where != nil {
		return s.search(ctx, scan, paging, at)
	}
	err = s.read(ctx, func(t *txn) error {
		groups, span := t.groups(query), spanOf(query)
		if at.last == nil || span.whole() {
			at.found = span.count(groups)
		}
		page.Total = at.found
		for id := range newestFirst(groups, span.before(at.last)) {
			if full(paging, len(page.Items)) {
				page.Next = at.cursor(exchangeList)
				break
			}
			page.Items, at.last = append(page.Items, t.withChain(t.keptExchange(id))), id[:]
		}
		return nil
	})
	return page, err
}

// search goes on past a full page, to count the matches.
func (s *Store) search(ctx context.Context, scan *scan, paging store.Paging, at bookmark) (page store.Page[store.Exchange], err error) {
	page.Total = at.found
	overflows := false
	for more := true; more && !page.Partial; {
		more, err = s.scanBatch(ctx, scan, func(t *txn, x exchange) {
			if page.Total++; full(paging, len(page.Items)) {
				overflows = true
				return
			}
			page.Items, at = append(page.Items, t.withChain(x)), bookmark{last: x.ID[:], found: page.Total}
		})
		if err != nil {
			return store.Page[store.Exchange]{}, err
		}
		page.Partial = more && (scan.used.rows >= searchRows || scan.used.bytes >= searchBytes)
	}
	page.Searched, page.SearchedTo = int64(scan.used.rows), scan.reached
	if overflows {
		page.Next = at.cursor(exchangeList)
	} else if page.Partial {
		page.Next = bookmark{last: scan.last, found: page.Total}.cursor(exchangeList)
	}
	return page, nil
}

// Walk implements store.History.
func (s *Store) Walk(ctx context.Context, query store.Query, visit func([]store.Exchange) error) (err error) {
	scan := newScan(query, nil)
	for more := true; more && err == nil; {
		var batch []store.Exchange
		more, err = s.scanBatch(ctx, scan, func(t *txn, x exchange) { batch = append(batch, t.withChain(x)) })
		if err == nil && batch != nil {
			err = visit(batch)
		}
	}
	return err
}

// scan tries on each exchange what the index cannot answer.
type scan struct {
	query store.Query
	text  []byte
	where []store.Condition

	last    []byte
	reached time.Time
	used    budget
}

func newScan(query store.Query, last []byte) *scan {
	s := &scan{query: query, last: last}
	if query.Text != "" {
		s.text = bytes.ToLower([]byte(query.Text))
	}
	for _, condition := range query.Where {
		if !indexed(condition.Field) {
			s.where = append(s.where, condition)
		}
	}
	return s
}

// scanBatch reports whether exchanges are left. It is short, since a long read keeps freed pages from being used again.
func (s *Store) scanBatch(ctx context.Context, scan *scan, found func(*txn, exchange)) (more bool, err error) {
	var used budget
	err = s.read(ctx, func(t *txn) error {
		for id := range newestFirst(t.groups(scan.query), spanOf(scan.query).before(scan.last)) {
			if more = used.spent(); more {
				break
			}
			x := t.keptExchange(id)
			used.spend(x.size())
			if scan.matches(t, &x, &used) {
				found(t, x)
			}
			scan.last, scan.reached = id[:], x.StartedOn
		}
		return nil
	})
	scan.used.rows, scan.used.bytes = scan.used.rows+used.rows, scan.used.bytes+used.bytes
	return more, err
}

func (s *scan) matches(t *txn, x *exchange, used *budget) bool {
	for i := range s.where {
		if !s.where[i].Holds(t.field(x, &s.where[i])) {
			return false
		}
	}
	if s.text == nil {
		return true
	}
	has := func(text string) bool { return bytes.Contains(bytes.ToLower([]byte(text)), s.text) }
	if has(x.RecordID.String()) || x.Error != nil && (has(x.Error.Error()) || has(x.Error.Body)) ||
		slices.ContainsFunc(x.Properties, func(p engine.Property) bool { return has(p.Value) }) {
		return true
	}
	rec, _ := t.record(x.Chain, x.Correction)
	used.bytes += len(rec.Meta) + len(rec.Payload)
	return bytes.Contains(bytes.ToLower(rec.Payload), s.text)
}

// field gives the text that a condition looks at.
func (t *txn) field(x *exchange, condition *store.Condition) string {
	switch condition.Field {
	case store.FieldRecordID:
		return x.RecordID.String()
	case store.FieldGroup:
		return x.Group
	case store.FieldEndpoint:
		return x.Destination()
	case store.FieldDeadLetter:
		return strconv.FormatBool(new(t.withChain(*x)).DeadLetter())
	case store.FieldLatest:
		return strconv.FormatBool(new(t.withChain(*x)).Latest())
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
