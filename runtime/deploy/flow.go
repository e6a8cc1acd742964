package deploy

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/flows"
	"pinflow/runtime/queue"
	"pinflow/runtime/store"
	"pinflow/runtime/values"
)

// grace is how long a stop or deploy lets a hop go on before it interrupts it.
const grace = 3 * time.Second

// flow is a deployed flow, across its revisions.
type flow struct {
	*Deployer
	id  string
	log zerolog.Logger

	saved atomic.Pointer[deployment]
	// autoPause is set while the flow has paused itself. pausing is held while pauses are applied.
	autoPause atomic.Pointer[AutoPause]
	pausing   sync.Mutex
	// version is that of the stored deployment which was last followed. It needs the control lock.
	version store.Version
	// current is nil only if the flow has not built since the process started.
	current atomic.Pointer[revision]
	// failure is why it could not start.
	failure atomic.Pointer[error]

	// callers is the context of hops that a caller waits for. A stop ends it; a deploy does not.
	callers     context.Context
	stopCallers context.CancelFunc

	// levels is held while a commit's counts are applied, so that Settle sees all or none.
	levels sync.Mutex
}

func (d *Deployer) newFlow(id string, saved deployment) *flow {
	f := &flow{Deployer: d, id: id, log: d.options.Log.With().Str("flow", id).Logger()}
	f.saved.Store(&saved)
	return f
}

func (f *flow) settings() deployment { return *f.saved.Load() }

// loadState asks the store each time: a copy in memory would lag behind the entries that were committed with a change.
func (f *flow) loadState() ([]byte, error) {
	state, err := store.State(f.hops, f.store, f.id)
	return state.Value, err
}

// surroundings are the settings that a revision is built with.
type surroundings struct {
	values   *values.Values
	scopes   *expression.Pool
	services []any
}

func (d *Deployer) present() surroundings {
	return surroundings{d.options.Values, d.scopes, d.options.Services}
}

func (f *flow) build(document *flows.Flow, number int) (*revision, error) {
	return f.buildIn(f.present(), document, number)
}

// buildIn compiles a revision. A node whose id and type stay keeps its state.
func (f *flow) buildIn(in surroundings, document *flows.Flow, number int) (*revision, error) {
	rev := &revision{document: document, nodes: make(map[string]*node, len(document.Nodes))}
	var before map[string]*node
	if old := f.current.Load(); old != nil {
		before = old.nodes
	}
	graph, err := f.options.Catalogue.Compile(document, engine.Environment{
		Revision: number, Scopes: in.scopes.WithState(f.loadState), Log: f.options.Log, Limits: f.options.Limits, Services: in.services,
		Attach: func(described flows.Node) (*engine.NodeState, engine.Inlet) {
			n := before[described.ID]
			if n == nil || n.nodeType != described.Type {
				n = &node{flow: f, id: described.ID, nodeType: described.Type}
			}
			rev.nodes[n.id] = n
			return &n.state, n
		},
	})
	if err != nil {
		return nil, err
	}
	rev.graph = graph
	f.watch(rev)
	for _, described := range document.Nodes {
		if listener, ok := graph.Node(described.ID).(engine.Listener); ok {
			rev.listeners = append(rev.listeners, listener)
		}
	}
	return rev, nil
}

// rebuild compiles a stored revision. It can give both a revision and why that may not run.
func (f *flow) rebuild(ctx context.Context, number int) (*revision, error) {
	stored, err := f.Revision(ctx, f.id, number)
	if err != nil {
		return nil, err
	}
	document, problems := f.options.Catalogue.Read("", stored.Document)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	missing := f.options.Values.CheckFlow(document, f.options.Catalogue.Types()).Err()
	rev, err := f.build(document, stored.Number)
	if missing != nil {
		return rev, missing
	}
	return rev, err
}

// run installs a revision as the running one, and opens its addresses.
func (f *flow) run(ctx context.Context, rev *revision) error {
	if err := f.install(ctx, rev, true); err != nil {
		f.failure.Store(&err)
		return err
	}
	f.failure.Store(nil)
	f.publishListeners()
	return nil
}

// install makes a revision the current one. New hops run on it at once; those of the old one finish there.
func (f *flow) install(ctx context.Context, rev *revision, runs bool) error {
	stored, err := f.store.Nodes(ctx, f.id)
	if err != nil {
		rev.graph.Close()
		return err
	}
	old := f.current.Load()
	if old == nil || old.retired() {
		f.callers, f.stopCallers = context.WithCancel(f.hops)
	}
	rev.open(f.callers)
	plans := make(map[*node]*plan, len(rev.nodes))
	for id, n := range rev.nodes {
		plans[n] = rev.planFor(n)
		if n.state.Key == 0 {
			n.load(stored[id])
			if plans[n].holder != nil {
				n.workers = queue.Start(f.store, n.state.Key, n, f.log.With().Str("node", id).Logger(), &f.running)
			}
		}
		rev.byKey[n.state.Key] = n
	}
	if !runs {
		rev.retire()
	}
	f.pausing.Lock()
	f.current.Store(rev)
	f.applyPauses(plans)
	for n, p := range plans {
		n.plan.Store(p)
	}
	f.pausing.Unlock()
	if old != nil {
		old.retire()
		old.interruptAfter(grace)
		old.dropNodes(rev)
	}
	f.syncWorkers(rev)
	f.running.Go(func() { f.live(rev, old) })
	return nil
}

// live runs a revision's producers, and closes it after its last hop.
func (f *flow) live(rev, old *revision) {
	if old != nil {
		<-old.produced
	}
	f.produce(rev)
	f.closeWhenDrained(rev)
	if old != nil {
		<-old.closed
	}
	close(rev.closed)
}

func (f *flow) closeWhenDrained(rev *revision) {
	<-rev.drained
	// The files that its hops wrote are synced before its nodes close them. The writer logs a failure.
	_ = f.committer.Flush()
	rev.graph.Close()
	rev.stopHops()
}

// halt ends a revision with none to follow it.
func (f *flow) halt(rev *revision) {
	rev.retire()
	stopCallers := f.stopCallers
	f.running.Go(func() {
		select {
		case <-rev.closed:
		case <-time.After(grace):
		}
		stopCallers()
	})
	f.syncWorkers(rev)
}

// applyPauses pauses the holders and self-starting sources of a paused flow,
// and a source with callers only if no holder can take its records.
func (f *flow) applyPauses(plans map[*node]*plan) {
	saved := f.settings()
	for n, p := range plans {
		if p == nil {
			continue
		}
		paused, own := saved.NodesPaused[n.id]
		if !own {
			_, produces := p.built.(engine.Producer)
			paused = f.paused() && (p.holder != nil || produces || p.source && len(p.ahead) == 0)
		}
		n.state.Paused.Store(paused)
	}
}

func (f *flow) syncWorkers(rev *revision) {
	for _, n := range rev.nodes {
		if n.workers != nil {
			n.workers.Sync()
		}
	}
	f.committer.Notify()
}
