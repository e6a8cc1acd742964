package bolt

import (
	"bytes"
	"context"

	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
)

const exchangeList = "exchanges"

// One call of a text search looks at no more than this.
const (
	searchRows  = 20_000
	searchBytes = 32 << 20
)

// withChain adds what its chain says of an exchange.
func (t *txn) withChain(x exchange) store.Exchange {
	c, found := t.chain(x.Chain)
	if !found {
		t.missing("chain", x.Chain)
	}
	return store.Exchange{Exchange: x.Exchange, Latest: c.last == x.ID, Fate: c.fate, PinError: x.pinError}
}

// Exchange implements store.History.
func (s *Store) Exchange(ctx context.Context, id record.ID) (result store.Exchange, err error) {
	err = s.read(ctx, func(t *txn) error {
		x, found := t.exchange(id)
		if !found {
			return store.ErrNotFound
		}
		result = t.withChain(x)
		return nil
	})
	return result, err
}

// Record implements store.History.
func (s *Store) Record(ctx context.Context, id record.ID) (rec record.Record, err error) {
	err = s.read(ctx, func(t *txn) error {
		x, found := t.exchange(id)
		if !found {
			return store.ErrNotFound
		}
		if rec, found = t.record(x.Chain); !found {
			return store.ErrPayloadGone
		}
		codec.Detach(&rec)
		return nil
	})
	return rec, err
}

// Exchanges implements store.History.
func (s *Store) Exchanges(ctx context.Context, query store.Query, paging store.Paging) (page store.Page[store.Exchange], err error) {
	at, err := readCursor(exchangeList, paging.Cursor)
	if err != nil {
		return page, err
	}
	if query.Text != "" {
		return s.search(ctx, query, paging, at)
	}
	err = s.read(ctx, func(t *txn) error {
		groups, total := t.groups(query)
		page.Total = total
		for id := range newestFirst(groups, at.last) {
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

// search reads in batches, since a long read keeps freed pages from being used again.
func (s *Store) search(ctx context.Context, query store.Query, paging store.Paging, at bookmark) (store.Page[store.Exchange], error) {
	run := textSearch{query: query, paging: paging, text: bytes.ToLower([]byte(query.Text)), at: at}
	for more := true; more; {
		if run.rows >= searchRows || run.bytes >= searchBytes {
			run.page.Partial = true
			break
		}
		err := s.read(ctx, func(t *txn) error {
			more = run.batch(t)
			return nil
		})
		if err != nil {
			return store.Page[store.Exchange]{}, err
		}
	}
	run.page.Total = run.at.found
	if run.page.Partial && run.page.Next == "" {
		run.page.Next = run.at.cursor(exchangeList)
	}
	return run.page, nil
}

// textSearch goes on past a full page, to count the matches.
type textSearch struct {
	query       store.Query
	paging      store.Paging
	text        []byte
	at          bookmark
	rows, bytes int
	page        store.Page[store.Exchange]
}

// batch reports whether exchanges are left to look at.
func (s *textSearch) batch(t *txn) bool {
	var used budget
	defer func() { s.rows, s.bytes = s.rows+used.rows, s.bytes+used.bytes }()
	groups, _ := t.groups(s.query)
	for id := range newestFirst(groups, s.at.last) {
		if used.spent() {
			return true
		}
		x := t.keptExchange(id)
		if s.matches(t, &x, &used) {
			if !full(s.paging, len(s.page.Items)) {
				s.page.Items = append(s.page.Items, t.withChain(x))
			} else if s.page.Next == "" {
				s.page.Next = s.at.cursor(exchangeList)
			}
			s.at.found++
		}
		s.at.last = id[:]
	}
	return false
}

func (s *textSearch) matches(t *txn, x *exchange, used *budget) bool {
	used.spend(0)
	has := func(text []byte) bool {
		used.bytes += len(text)
		return bytes.Contains(bytes.ToLower(text), s.text)
	}
	if has([]byte(x.RecordID.String())) || x.Error != nil && (has([]byte(x.Error.Error())) || has([]byte(x.Error.Body))) {
		return true
	}
	rec, _ := t.record(x.Chain)
	used.bytes += len(rec.Meta)
	return has(rec.Payload)
}
