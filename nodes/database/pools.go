package database

import (
	"database/sql"
	"sync"
	"time"

	"pinflow/nodes/breaker"
	"pinflow/nodes/files"
)

const (
	poolSize = 16
	// Idle connections close, and old ones are replaced so that a failover is followed.
	idleTime = time.Minute
	lifetime = 30 * time.Minute
)

// Pools is what all SQL nodes of a process share, whatever their flow or revision.
type Pools struct {
	folder   *files.Folder
	breakers *breaker.Set

	mu   sync.Mutex
	open map[target]*pool
	// turns has a channel for each sql-in, which lets one call read at a time.
	turns sync.Map
}

type pool struct {
	*sql.DB
	users map[*link]bool
}

// NewPools connects to nothing until a node does.
func NewPools(folder *files.Folder, breakers *breaker.Set) *Pools {
	return &Pools{folder: folder, breakers: breakers, open: map[target]*pool{}}
}

// get gives a target's pool, which stays open until its last user leaves.
func (p *Pools) get(t target, user *link) (*sql.DB, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open[t] == nil {
		connector, err := t.dialect.connector(t)
		if err != nil {
			return nil, err
		}
		db, most, idle := sql.OpenDB(connector), poolSize, poolSize
		if t.readOnly {
			idle = 0 // it would go on reading a file that has been replaced
		} else if t.dialect == sqlite {
			most = 1 // a file has one writer
		}
		db.SetMaxOpenConns(most)
		db.SetMaxIdleConns(idle)
		db.SetConnMaxIdleTime(idleTime)
		db.SetConnMaxLifetime(lifetime)
		p.open[t] = &pool{db, map[*link]bool{}}
	}
	p.open[t].users[user] = true
	return p.open[t].DB, nil
}

func (p *Pools) leave(user *link) (unused []*sql.DB) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for t, pool := range p.open {
		if delete(pool.users, user); len(pool.users) == 0 {
			delete(p.open, t)
			unused = append(unused, pool.DB)
		}
	}
	return unused
}
