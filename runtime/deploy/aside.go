package deploy

import (
	"context"
	"sync"
	"time"

	"pinflow/runtime/commit"
)

// asideLife is how long a revision that was built for manual retries takes new ones.
const asideLife = 5 * time.Second

// asides are revisions that run manual retries beside what is deployed: older ones, and those of
// stopped or deleted flows. Their sources and workers never start. They share the deployed
// revision's nodes, so a record that reaches a holder waits there, or is a dead letter if that is gone.
type asides struct {
	mu     sync.Mutex
	built  map[asideKey]aside
	closed bool
}

type asideKey struct {
	flow   string
	number int
	// beside is the deployed revision, if there is one.
	beside *revision
}

type aside struct {
	flow     *flow
	revision *revision
}

// enterRevision admits a hop to any revision of a flow, whose leave must follow. It gives the flow even with an error.
func (d *Deployer) enterRevision(id string, number int) (*flow, *revision, error) {
	f := d.all()[id]
	if f == nil {
		f = d.newFlow(id, deployment{})
	}
	current := f.current.Load()
	if current != nil && current.graph.Revision == number && current.enter() {
		return f, current, nil
	}
	a, key := &d.asides, asideKey{id, number, current}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return f, nil, commit.ErrClosed
	}
	if _, built := a.built[key]; !built {
		rev, err := f.buildAside(number)
		if err != nil {
			return f, nil, err
		}
		if a.built == nil {
			a.built = map[asideKey]aside{}
		}
		a.built[key] = aside{f, rev}
		timer := time.AfterFunc(asideLife, func() { a.retire(key) })
		context.AfterFunc(rev.hops, func() { timer.Stop() })
	}
	// It is retired only under the lock, so it takes the hop.
	a.built[key].revision.enter()
	return a.built[key].flow, a.built[key].revision, nil
}

func (f *flow) buildAside(number int) (*revision, error) {
	rev, err := f.rebuild(context.Background(), number)
	if err != nil {
		if rev != nil {
			rev.graph.Close()
		}
		return nil, err
	}
	rev.open(f.hops)
	f.running.Go(func() { f.closeWhenDrained(rev) })
	return rev, nil
}

func (a *asides) retire(key asideKey) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if built, found := a.built[key]; found {
		built.revision.retire()
		delete(a.built, key)
	}
}

func (a *asides) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, built := range a.built {
		built.revision.retire()
	}
	a.built, a.closed = nil, true
}
