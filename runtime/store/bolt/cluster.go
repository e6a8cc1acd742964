package bolt

import (
	"context"
	"time"

	"pinflow/runtime/store"
)

// The file's lock admits one process, so there is no other to hear of.

var started = time.Now()

// Watch implements store.Cluster.
func (*Store) Watch(func(store.News)) (stop func()) { return func() {} }

// CatchUp implements store.Cluster.
func (*Store) CatchUp(context.Context) {}

// Shared implements store.Cluster.
func (*Store) Shared() bool { return false }

// InTurn implements store.Cluster.
func (*Store) InTurn(_ context.Context, _ string, work func() error) error { return work() }

// Leads implements store.Cluster.
func (*Store) Leads() bool { return true }

// Ready implements store.Cluster.
func (*Store) Ready() error { return nil }

// Processes implements store.Cluster.
func (*Store) Processes(context.Context) ([]store.Process, error) {
	return []store.Process{{Name: store.ProcessName(), StartedAt: started.UTC(), SeenAt: time.Now().UTC(), Leads: true, Self: true}}, nil
}
