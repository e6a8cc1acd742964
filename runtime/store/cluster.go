package store

import (
	"context"
	"os"
	"strconv"
	"time"

	"pinflow/engine"
)

// Cluster is how the processes that share a store know of each other. A store may admit just one.
type Cluster interface {
	// Watch has a function told what other processes have done, one call at a time, until stop is called.
	Watch(tell func(News)) (stop func())
	// CatchUp returns once that function has been told of all documents that were changed before, unless the store is away or very slow.
	CatchUp(ctx context.Context)
	// Shared reports whether other processes can use the store at the same time.
	Shared() bool
	// InTurn runs work while no other process runs work of that name. A process that loses its lease loses its turn too.
	InTurn(ctx context.Context, name string, work func() error) error
	// Leads reports whether this is the one process that does what must not be done twice.
	Leads() bool
	// Processes lists those that are alive, oldest first.
	Processes(ctx context.Context) ([]Process, error)
	// Ready gives nil while the store can be reached.
	Ready() error
}

// Track names one line of a holder's entries.
type Track struct {
	Holder engine.NodeKey
	Name   string
}

// News may repeat what is known, and include what this process did.
type News struct {
	// Kinds are those whose documents have changed.
	Kinds []Kind
	// Tracks may have entries to claim.
	Tracks []Track
	// Unclaimed says that entries which this process has claimed may be gone, or another's.
	Unclaimed bool
	// Counts are all nodes' counters. They come about once a second, and are nil between.
	Counts map[engine.NodeKey]engine.Counts
}

// Process is one running Pinflow.
type Process struct {
	Name      string    `json:"name" doc:"Its host and process id."`
	StartedAt time.Time `json:"startedAt"`
	SeenAt    time.Time `json:"seenAt"`
	Leads     bool      `json:"leads" doc:"It runs what must run only once, such as sources that start by themselves."`
	Self      bool      `json:"self" doc:"It answered this call."`
}

// ProcessName names this process.
func ProcessName() string {
	host, _ := os.Hostname() // the id alone still tells processes apart
	return host + ":" + strconv.Itoa(os.Getpid())
}
