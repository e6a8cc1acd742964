package postgres

import (
	"context"
	"fmt"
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
}

func (s *Store) startLease(ctx context.Context) (err error) {
	config := s.pool.Config()
	config.MaxConns, s.lease.started = 1, time.Now()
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
			}
			if err := s.renew(s.life); err != nil {
				s.lease.failure.Store(new(fmt.Errorf("the database cannot be reached: %w", err)))
			} else {
				s.lease.failure.Store(nil)
			}
		}
	})
	return nil
}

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
	var bytes int64
	var batch pgx.Batch
	// A process that froze in the middle of a statement would keep its locks for ever.
	batch.Queue(`WITH dead AS (DELETE FROM processes WHERE id IN (SELECT id FROM processes WHERE expires <= now() FOR UPDATE SKIP LOCKED) RETURNING id)
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE datname = current_database() AND usename = current_user AND application_name IN (SELECT $1 || id FROM dead) AND xact_start < now() - $2::interval`,
		applicationPrefix, renewPatience)
	batch.Queue(`SELECT coalesce(min(epoch) = $1, false), (SELECT sum(bytes)::bigint FROM writers) FROM processes WHERE expires > now()`, l.epoch.Load()).
		QueryRow(func(row pgx.Row) error { return row.Scan(&leads, &bytes) })
	if err := l.pool.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	if s.bytes.Store(bytes); leads {
		began = began.Add(leaseLength - renewEvery)
	}
	l.leadsUntil.Store(&began)
	return nil
}

// join takes a new epoch, and so gives up all claims. Processes join one at a time, so that they agree on the oldest.
func (s *Store) join(ctx context.Context) error {
	l := &s.lease
	l.leadsUntil.Store(nil)
	var epoch int64
	var batch pgx.Batch
	batch.Queue(`SELECT pg_advisory_xact_lock($1)`, joinLock)
	batch.Queue(`INSERT INTO processes VALUES ($1, nextval('epochs'), $2, $3, clock_timestamp() + $4)
		ON CONFLICT (id) DO UPDATE SET epoch = excluded.epoch, expires = excluded.expires RETURNING epoch`, s.id, store.ProcessName(), l.started, leaseLength).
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
	_, _ = s.lease.pool.Exec(ctx, `DELETE FROM processes WHERE id = $1`, s.id)
	s.lease.pool.Close()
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
