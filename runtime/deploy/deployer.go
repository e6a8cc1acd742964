// Package deploy owns what runs: it keeps each flow's revisions, switches between
// them without losing a record, and joins their sources and holders to the store.
package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/runtime/commit"
	"pinflow/runtime/queue"
	"pinflow/runtime/store"
	"pinflow/runtime/values"
)

// Errors that callers tell apart.
var (
	ErrNotDeployed = errors.New("the flow is not deployed")
	ErrWrongNode   = errors.New("this type of node cannot do that")
)

// Options are what a Deployer works with.
type Options struct {
	Store     store.Store
	Catalogue *engine.Catalogue
	Values    *values.Values
	Log       zerolog.Logger
	Limits    engine.Limits
	// Services are what nodes can ask for.
	Services []any
	// Refresh, which may be nil, reads anew what flows refer to, before those that another process has deployed are built.
	Refresh func(context.Context) error
	// Watcher may be nil.
	Watcher Watcher
	// MaxDiskBytes is the soft limit on the store's pages in use; zero is none.
	MaxDiskBytes int64
	Retention    Retention
	// Hold keeps workers and self-starting sources waiting until Begin, so that new revisions can be deployed first.
	Hold bool
}

// Deployer runs flows.
type Deployer struct {
	options   Options
	store     store.Store
	scopes    *expression.Pool
	committer *commit.Committer
	janitor   *janitor
	taps      openTaps

	// control lets one deploy, stop or pause happen at a time.
	control   sync.Mutex
	flows     atomic.Pointer[map[string]*flow]
	listeners atomic.Pointer[engine.Listeners]
	closing   atomic.Bool
	held      atomic.Bool
	// lanes maps names to the lanes of manual retries.
	lanes  sync.Map
	asides asides
	term   atomic.Pointer[term]
	// behind says that the last Follow could not catch up.
	behind  bool
	reports reports
	outbox  *Outbox

	// open ends as Close begins.
	open context.Context
	shut context.CancelFunc
	// hops is the parent of every hop's context.
	hops      context.Context
	interrupt context.CancelFunc
	running   sync.WaitGroup
}

// Start runs what was deployed. A flow that no longer builds is Failed, and keeps its records.
func Start(ctx context.Context, options Options) (*Deployer, error) {
	d := &Deployer{
		options: options, store: options.Store,
		scopes: expression.NewPool(options.Values), committer: commit.Start(options.Store, options.Log),
	}
	d.hops, d.interrupt = context.WithCancel(context.Background())
	d.open, d.shut = context.WithCancel(context.Background())
	d.held.Store(options.Hold)
	d.followLead()
	d.flows.Store(&map[string]*flow{})
	d.janitor = startJanitor(options, d.committer.Notify)
	if options.Watcher != nil {
		if err := options.Watcher.Attach(ctx, d); err != nil {
			return nil, errors.Join(err, d.Close(ctx))
		}
	}
	if err := d.caughtUp(func() error { return d.catchUpLanes(ctx) }); err != nil {
		return nil, errors.Join(err, d.Close(ctx))
	}
	d.publishListeners()
	return d, nil
}

// Begin ends the wait that Options.Hold asked for.
func (d *Deployer) Begin() {
	d.held.Store(false)
	d.eachOutside((*queue.Workers).Sync)
	for _, f := range d.all() {
		if rev := f.current.Load(); rev != nil {
			f.syncWorkers(rev)
		}
	}
}

// Close takes no more records, lets the hops that run finish until ctx ends, and commits what they did.
func (d *Deployer) Close(ctx context.Context) error {
	d.control.Lock()
	if d.closing.Swap(true) {
		d.control.Unlock()
		return nil
	}
	for _, f := range d.all() {
		if rev := f.current.Load(); rev != nil {
			rev.retire()
			for _, n := range rev.nodes {
				n.closeWorkers()
			}
		}
	}
	d.eachOutside((*queue.Workers).Close)
	d.asides.close()
	d.shut()
	d.control.Unlock()

	defer context.AfterFunc(ctx, d.interrupt)()
	d.running.Wait()
	d.interrupt()
	for _, f := range d.all() {
		f.saveCounts()
	}
	err := d.committer.Close()
	d.janitor.close()
	if err != nil {
		return fmt.Errorf("the last results could not be stored, so those records will run again: %w", err)
	}
	return nil
}

// Ready gives nil while records can be taken and stored.
func (d *Deployer) Ready() error {
	if d.closing.Load() {
		return commit.ErrClosed
	}
	return cmp.Or(d.store.Ready(), d.committer.Err())
}

// Deployed lists the ids of the flows that have a revision, running or not.
func (d *Deployer) Deployed() []string { return slices.Sorted(maps.Keys(d.all())) }

func (d *Deployer) all() map[string]*flow { return *d.flows.Load() }

func (d *Deployer) find(id string) (*flow, error) {
	if f := d.all()[id]; f != nil {
		return f, nil
	}
	return nil, ErrNotDeployed
}

// list adds a flow to those deployed, or with nil takes it out.
func (d *Deployer) list(id string, f *flow) {
	next := maps.Clone(d.all())
	if next[id] = f; f == nil {
		delete(next, id)
	}
	d.flows.Store(&next)
}

// exclusively runs one change of what is deployed, while no other process makes one.
func (d *Deployer) exclusively(change func() error) error {
	return d.store.InTurn(context.Background(), "deploy", func() error { return d.caughtUp(change) })
}

// caughtUp runs a change of this process's flows, on top of all that other processes have made.
func (d *Deployer) caughtUp(change func() error) error {
	d.control.Lock()
	defer d.control.Unlock()
	if d.closing.Load() {
		return &engine.Refusal{Reason: commit.ErrClosed.Error()}
	}
	if err := d.catchUp(context.Background()); err != nil {
		return err
	}
	return change()
}

// Built gives the nodes of a deployed flow, in the order of its file.
func (d *Deployer) Built(id string) (nodes []engine.Node) {
	if f := d.all()[id]; f != nil {
		if rev := f.current.Load(); rev != nil {
			for _, node := range rev.document.Nodes {
				nodes = append(nodes, rev.graph.Node(node.ID))
			}
		}
	}
	return nodes
}

// BuiltNode gives one node of a deployed flow.
func (d *Deployer) BuiltNode(flowID, nodeID string) (engine.Node, error) {
	_, p, err := d.node(flowID, nodeID, func(*plan) bool { return true })
	if err != nil {
		return nil, err
	}
	return p.built, nil
}

// Properties lists the names of the deployed flows' promoted properties.
func (d *Deployer) Properties() (names []string) {
	for _, f := range d.all() {
		if rev := f.current.Load(); rev != nil {
			for _, property := range rev.document.Properties {
				names = append(names, property.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
