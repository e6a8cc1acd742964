// Package postgres keeps a store in a PostgreSQL database that several processes share.
// It owns that database's tables, and each process's lease.
package postgres

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"pinflow/runtime/store"
)

//go:embed migrations/*.sql
var migrations embed.FS

// ErrNewer refuses a database that a later version has migrated.
var ErrNewer = errors.New("the database was written by a newer Pinflow")

// The keys of the advisory locks.
const (
	writeLock = 0x70696e666c6f7700 + iota
	joinLock
	// turnLocks is hashed with a turn's name.
	turnLocks
)

const connectTimeout = 5 * time.Second

// session settles the plans: tables that are empty one minute have millions of rows the next,
// so statistics mislead, and each statement here is written for one index.
var session = map[string]string{
	"search_path": "pinflow", "synchronous_commit": "on", "jit": "off", "plan_cache_mode": "force_generic_plan",
	"enable_seqscan": "off", "enable_bitmapscan": "off", "enable_hashjoin": "off", "enable_mergejoin": "off",
	// A process that freezes must not keep its locks.
	"idle_in_transaction_session_timeout": "5s",
}

// Store implements store.Store.
type Store struct {
	pool *pgxpool.Pool
	// id names this process for as long as it runs, whatever becomes of its lease.
	id    int64
	lease lease
	news  news
	group group
	// turns has a mutex for each name of a turn.
	turns sync.Map
	bytes atomic.Int64

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	closed  sync.Once
}

var _ store.Store = (*Store)(nil)

// Open connects, brings the tables up to date and joins the processes that use them. No error holds the URL.
func Open(ctx context.Context, url string) (_ *Store, err error) {
	config, err := pgxpool.ParseConfig(url)
	// A slash in a password makes its rest the name of the database, which errors show.
	if err != nil || strings.Contains(config.ConnConfig.Database, "@") {
		return nil, errors.New("the store's address is no PostgreSQL URL such as postgres://user:password@host/database; in a password, write / as %2F, # as %23 and % as %25")
	}
	config.MaxConns = max(config.MaxConns, 8)
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	given := config.ConnConfig.RuntimeParams
	config.ConnConfig.RuntimeParams = maps.Clone(session)
	maps.Copy(config.ConnConfig.RuntimeParams, given)

	s := &Store{lease: lease{hurry: newSignal(), orphans: newSignal()}, news: newNews()}
	if err := s.prepare(ctx, config.ConnConfig); err != nil {
		return nil, fmt.Errorf("cannot use the database %s at %s: %w", config.ConnConfig.Database, config.ConnConfig.Host, err)
	}
	config.ConnConfig.RuntimeParams["application_name"] = fmt.Sprint(applicationPrefix, s.id)
	s.life, s.end = context.WithCancel(context.Background())
	if s.pool, err = pgxpool.NewWithConfig(s.life, config); err != nil {
		s.end()
		return nil, err
	}
	if err := errors.Join(s.startLease(ctx), s.startNews(ctx), s.Dispose(ctx)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// prepare applies the migrations that are missing, one process at a time, and gives this one its id.
func (s *Store) prepare(ctx context.Context, config *pgx.ConnConfig) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		version, err := formatOf(ctx, tx, config.RuntimeParams["search_path"])
		if err != nil {
			return err
		}
		known, _ := fs.Glob(migrations, "migrations/*.sql")
		if version > len(known) {
			return fmt.Errorf("%w, in format %d; this one knows %d", ErrNewer, version, len(known))
		}
		for version < len(known) {
			version++
			script, _ := migrations.ReadFile(fmt.Sprintf("migrations/%d.sql", version))
			if _, err := tx.Exec(ctx, fmt.Sprintf("%s; INSERT INTO formats VALUES (%d)", script, version)); err != nil {
				return fmt.Errorf("migrate to format %d: %w", version, err)
			}
		}
		return tx.QueryRow(ctx, `SELECT nextval('epochs'), now()`).Scan(&s.id, &s.lease.started)
	})
}

// formatOf locks out other processes, and gives 0 for a new database.
func formatOf(ctx context.Context, tx pgx.Tx, schema string) (version int, err error) {
	var hasSchema bool
	if _, err = tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, writeLock); err == nil {
		err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1)`, schema).Scan(&hasSchema)
	}
	// A user who was given a schema may have no right to make one.
	if err == nil && !hasSchema {
		_, err = tx.Exec(ctx, `CREATE SCHEMA `+pgx.Identifier{schema}.Sanitize())
	}
	if err == nil {
		_, err = tx.Exec(ctx, `CREATE TABLE IF NOT EXISTS formats (version integer PRIMARY KEY)`)
	}
	if err == nil {
		err = tx.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM formats`).Scan(&version)
	}
	return version, err
}

// Close gives up the lease, so that the others take over at once. Closing again does nothing.
func (s *Store) Close() error {
	s.closed.Do(func() {
		s.end()
		s.running.Wait()
		s.leave()
		s.pool.Close()
	})
	return nil
}

// BytesInUse implements store.Store. It counts the values of entries and history, as of this process's last write or renewal.
func (s *Store) BytesInUse(context.Context) (int64, error) { return s.bytes.Load(), nil }
