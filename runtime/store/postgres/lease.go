package postgres

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"pinflow/runtime/store"
)

const (
	leaseLength = 8 * time.Second
	renewEvery  = time.Second
	// renewPatience is short, so that a database that hangs soon makes the process unready.
	renewPatience = 3 * time.Second

	applicationPrefix = "pinflow "
)

// lease is this process's right to hold claims. It runs on the database's clock, and gets a new epoch once it has run out.
type lease struct {
	// pool has one connection, which no slow call can take.
	pool    *pgxpool.Pool
	started time.Time
	epoch   atomic.Int64
	// spoilt asks for a new epoch.
	spoilt atomic.Bool
	// leadsUntil ends before the database's lease can.
	leadsUntil atomic.Pointer[time.Time]
	failure    atomic.Pointer[error]
	// hurry asks for a renewal now, and orphans for the disposal that a dead process may have left half done.
	hurry, orphans signal
}

func (s *Store) startLease(ctx context.Context) (err error) {
	config := s.pool.Config()
	config.MaxConns, config.MinConns = 1, 0
	if s.lease.pool, err = pgxpool.NewWithConfig(s.life, config); err == nil {
		err = s.renew(ctx)
	}
	if err != nil {
		return err
	}
	s.running.Go(func() {
		for tick := time.Tick(renewEvery); ; {
			select {
			case <-s.life.Done():
				return
			case <-tick:
			case <-s.lease.hurry:
			}
			if err := s.renew(s.life); err != nil {
				s.lease.failure.Store(new(away(err)))
			} else {
				s.lease.failure.Store(nil)
			}
		}
	})
	s.running.Go(func() {
		for s.lease.orphans.await(s.life) {
			_ = s.Dispose(s.life) // the next start or deploy tries again
		}
	})
	return nil
}

// bury ends the leases that have run out. A process that starts need not wait for that of its predecessor: one on
// its host which has no connection, and has not been heard of since. One that froze would keep its locks for ever.
const bury = `WITH dead AS (DELETE FROM processes WHERE id IN (SELECT id FROM processes WHERE expires <= now()
		OR host = $3 AND expires < $4 AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = $1 || id)
		FOR UPDATE SKIP LOCKED) RETURNING id)
	SELECT count(*), (SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE datname = current_database() AND usename = current_user
		AND application_name IN (SELECT $1 || id FROM dead) AND xact_start < now() - $2::interval) FROM dead`

var host, _ = os.Hostname() // hosts without a name count as one

func (s *Store) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, renewPatience)
	defer cancel()
	l, began := &s.lease, time.Now()
	renewed, err := l.pool.Exec(ctx, `UPDATE processes SET expires = now() + $3 WHERE id = $1 AND epoch = $2 AND expires > now()`, s.id, l.epoch.Load(), leaseLength)
	if err == nil && (l.spoilt.Swap(false) || renewed.RowsAffected() == 0) {
		err = s.join(ctx)
	}
	if err != nil {
		return err
	}
	var leads bool
	var dead, bytes int64
	var batch pgx.Batch
	batch.Queue(bury, applicationPrefix, renewPatience, host, l.started.Add(leaseLength)).QueryRow(func(row pgx.Row) error { return row.Scan(&dead, nil) })
	batch.Queue(`SELECT coalesce(min(epoch) = $1, false), (`+allBytes+`) FROM processes WHERE expires > now()`, l.epoch.Load()).
		QueryRow(func(row pgx.Row) error { return row.Scan(&leads, &bytes) })
	if err := l.pool.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	led := s.Leads()
	if s.bytes.Store(bytes); leads {
		began = began.Add(leaseLength - renewEvery)
	}
	if l.leadsUntil.Store(&began); dead > 0 {
		l.orphans.raise()
	}
	s.news.hear(notice{Poll: dead > 0 || leads != led})
	return nil
}

// join takes a new epoch, and so gives up all claims. Processes join one at a time, so that they agree on the oldest.
func (s *Store) join(ctx context.Context) error {
	l := &s.lease
	l.leadsUntil.Store(nil)
	var epoch int64
	var batch pgx.Batch
	batch.Queue(`SELECT pg_advisory_xact_lock($1)`, joinLock)
	batch.Queue(`INSERT INTO processes VALUES ($1, nextval('epochs'), $2, $3, $4, clock_timestamp() + $5)
		ON CONFLICT (id) DO UPDATE SET epoch = excluded.epoch, expires = excluded.expires RETURNING epoch`, s.id, store.ProcessName(), host, l.started, leaseLength).
		QueryRow(func(row pgx.Row) error { return row.Scan(&epoch) })
	if err := l.pool.SendBatch(ctx, &batch).Close(); err != nil {
		l.spoilt.Store(true)
		return err
	}
	if l.epoch.Swap(epoch) != 0 {
		s.news.hear(notice{Unclaimed: true})
	}
	return nil
}

// leave ends the lease. If that fails, it runs out by itself.
func (s *Store) leave() {
	if s.lease.pool == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), renewPatience)
	defer cancel()
	s.lease.leadsUntil.Store(nil)
	last := s.news.out.take()
	last.Poll = true
	_, _ = s.lease.pool.Exec(ctx, `WITH gone AS (DELETE FROM processes WHERE id = $2) `+notify, s.signed(last), s.id)
	s.lease.pool.Close()
}

// Shared implements store.Cluster.
func (*Store) Shared() bool { return true }

// InTurn implements store.Cluster. The turn is a lock on a connection of its own, so that waiting for it keeps nobody else waiting.
func (s *Store) InTurn(ctx context.Context, name string, work func() error) error {
	own, _ := s.turns.LoadOrStore(name, &sync.Mutex{})
	own.(*sync.Mutex).Lock()
	defer own.(*sync.Mutex).Unlock()
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return away(err)
	}
	defer conn.Close(ctx)
	var batch pgx.Batch
	batch.Queue(`BEGIN`)
	batch.Queue(`SET LOCAL idle_in_transaction_session_timeout = 0`)
	batch.Queue(`SELECT pg_advisory_xact_lock(hashtextextended($1, $2))`, name, turnLocks)
	if err := conn.SendBatch(ctx, &batch).Close(); err != nil {
		return away(err)
	}
	return work()
}

// Leads implements store.Cluster: the process with the oldest lease does.
func (s *Store) Leads() bool {
	until := s.lease.leadsUntil.Load()
	return until != nil && time.Now().Before(*until)
}

// Ready implements store.Cluster.
func (s *Store) Ready() error {
	if failure := s.lease.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// Processes implements store.Cluster.
func (s *Store) Processes(ctx context.Context) (alive []store.Process, err error) {
	err = s.read(ctx, func(t *txn) error {
		var p store.Process
		t.each(`SELECT name, started, expires - $2::interval, id = $1 FROM processes WHERE expires > now() ORDER BY epoch`, list(s.id, leaseLength),
			list(&p.Name, &p.StartedAt, &p.SeenAt, &p.Self), func() {
				p.StartedAt, p.SeenAt, p.Leads = p.StartedAt.UTC(), p.SeenAt.UTC(), alive == nil
				alive = append(alive, p)
			})
		return nil
	})
	return alive, err
}
