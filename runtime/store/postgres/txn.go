package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
	"pinflow/runtime/store/rules"
)

// patience bounds a call, so that callers get an answer while the database hangs.
const patience = 20 * time.Second

// none stands for an id that is not set, in SQL.
const none = `'00000000-0000-0000-0000-000000000000'::uuid`

// txn is one transaction. It gathers rows and statements, and sends them together when something must be
// read, and at its end. Its first error sticks and fails it, so the steps between need no checks of their own.
type txn struct {
	ctx   context.Context
	store *Store
	conn  *pgx.Conn
	batch *pgx.Batch
	err   error

	history
	added             []engine.Entry
	live              map[engine.NodeKey]bool
	counts            map[engine.NodeKey]*counts
	orders            map[record.Order]bool
	woken             map[record.Order]bool
	marks             map[markID]*storedMark
	cells             engine.Cells
	bytes             int64
	notice            notice
	atEnd             func()
	started, readOnly bool
}

// How a transaction begins. Hops that touch only their own entries and chains share the lock. All
// other writes have it alone, so that none of them needs to think of another, and none can deadlock.
var (
	reading   = []string{`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`}
	sharing   = []string{`BEGIN ISOLATION LEVEL READ COMMITTED`, fmt.Sprintf(`SELECT pg_advisory_xact_lock_shared(%d)`, writeLock)}
	exclusive = []string{`BEGIN ISOLATION LEVEL READ COMMITTED`, fmt.Sprintf(`SELECT pg_advisory_xact_lock(%d)`, writeLock)}
)

func (s *Store) read(ctx context.Context, look func(*txn) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return s.transact(ctx, reading, look)
}

func (s *Store) write(ctx context.Context, change func(*txn) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return s.transact(ctx, exclusive, change)
}

func (s *Store) transact(ctx context.Context, begin []string, do func(*txn) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return away(err)
	}
	defer conn.Release() // which closes a connection that is still in a transaction
	t := &txn{
		ctx: ctx, store: s, conn: conn.Conn(), batch: &pgx.Batch{}, history: newHistory(), readOnly: begin[0] == reading[0],
		live: map[engine.NodeKey]bool{}, counts: map[engine.NodeKey]*counts{},
		orders: map[record.Order]bool{}, woken: map[record.Order]bool{}, marks: map[markID]*storedMark{},
	}
	t.cells.Load = t.cell
	for _, statement := range begin {
		t.batch.Queue(statement)
	}
	if t.check(do(t)); t.err == nil {
		t.finish()
	}
	if t.err != nil {
		if t.started {
			_, _ = t.conn.Exec(ctx, `ROLLBACK`)
		}
		if t.conn.IsClosed() {
			return away(t.err)
		}
		return t.err
	}
	s.news.publish(t.notice)
	return nil
}

func away(cause error) error { return fmt.Errorf("%w: %w", store.ErrAway, cause) }

// one reads a row outside any transaction, or gives store.ErrNotFound.
func (s *Store) one(ctx context.Context, sql string, args []any, into ...any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := s.pool.QueryRow(ctx, sql, args...).Scan(into...)
	if errors.Is(err, pgx.ErrNoRows) {
		return store.ErrNotFound
	} else if err != nil {
		return away(err)
	}
	return nil
}

const (
	allBytes   = `SELECT coalesce(sum(bytes), 0)::bigint FROM writers`
	addToBytes = ` ON CONFLICT (process) DO UPDATE SET bytes = w.bytes + excluded.bytes`
)

func (t *txn) Cells() *engine.Cells { return &t.cells }

func (t *txn) finish() {
	changes, err := store.CellChanges(&t.cells)
	if t.check(err); changes != nil {
		t.changeDocuments(changes)
	}
	t.advanceOrders()
	t.flush()
	t.saveCounts()
	t.saveTallies()
	if t.bytes != 0 {
		t.exec(`INSERT INTO writers AS w (process, bytes) VALUES ($1, $2)`+addToBytes, t.store.id, t.bytes)
		var total int64
		t.each(allBytes, nil, []any{&total}, func() { t.store.bytes.Store(total) })
	}
	if t.atEnd != nil {
		t.atEnd()
	}
	t.exec(`COMMIT`)
	t.send()
}

func (t *txn) check(err error) {
	if t.err == nil {
		t.err = err
	}
}

// exec queues a statement. It does not see the rows that are gathered, unless flush comes first.
func (t *txn) exec(sql string, args ...any) { t.batch.Queue(sql, args...) }

// each queues a query, whose rows the next send scans into some variables, calling found after each.
func (t *txn) each(sql string, args, into []any, found func()) {
	t.batch.Queue(sql, args...).Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, into, func() error { found(); return nil })
		return err
	})
}

// now is each for a query that sees all that was done so far, and is answered at once.
func (t *txn) now(sql string, args, into []any, found func()) {
	t.flush()
	t.each(sql, args, into, found)
	t.send()
}

// flush queues the rows that were gathered.
func (t *txn) flush() {
	t.saveHistory()
	t.saveEntries()
	t.saveMarks()
}

func (t *txn) send() {
	batch := t.batch
	if t.batch = (&pgx.Batch{}); t.err == nil && batch.Len() > 0 {
		t.started = true
		t.check(t.conn.SendBatch(t.ctx, batch).Close())
	}
}

func (t *txn) Missing(what string, id record.ID) {
	t.check(fmt.Errorf("%s %s is missing: %w", what, id, codec.ErrDamaged))
}

// inBatches repeats a write for as long as it says that more is left.
func (s *Store) inBatches(ctx context.Context, batch func(*txn) (more bool)) (err error) {
	for more := true; more && err == nil; {
		err = s.write(ctx, func(t *txn) error { more = batch(t); return nil })
	}
	return err
}

// column gives one value of each row, for unnest.
func column[Row, Value any](rows []Row, pick func(Row) Value) []Value {
	values := make([]Value, len(rows))
	for i, row := range rows {
		values[i] = pick(row)
	}
	return values
}

// uuid is an id as pgx takes and gives it.
type uuid = [16]byte

func uuids(ids []record.ID) []uuid { return column(ids, func(id record.ID) uuid { return id }) }

func into(id *record.ID) *uuid { return (*uuid)(id) }

func list(values ...any) []any { return values }

func timeAt(micros int64) time.Time { return time.UnixMicro(micros).UTC() }

// text makes a name that may come from a caller one that PostgreSQL takes.
func text[T ~string](name T) string {
	return strings.ToValidUTF8(strings.ReplaceAll(string(name), "\x00", "\ufffd"), "\ufffd")
}

func encode(write func(*codec.Writer)) []byte {
	w := codec.NewWriter(nil)
	write(&w)
	return w.Seal()
}

// page gathers a page of a list whose rows come one more than its limit.
type page[T any] struct {
	store.Page[T]
	list   string
	paging store.Paging
	at     rules.Bookmark
}

func newPage[T any](list string, paging store.Paging) (p *page[T], err error) {
	p = &page[T]{list: list, paging: paging}
	p.at, err = rules.ReadCursor(list, paging.Cursor)
	return p, err
}

func (p *page[T]) add(item T, key []byte) {
	if rules.Full(p.paging, len(p.Items)) {
		p.Next = p.at.Cursor(p.list)
		return
	}
	p.Items, p.at.Last = append(p.Items, item), key
}
