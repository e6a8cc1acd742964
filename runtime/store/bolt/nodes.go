package bolt

import (
	"context"
	"encoding/binary"

	"pinflow/engine"
	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
	"pinflow/runtime/store/rules"
)

// nodeState is a node as one transaction sees it.
type nodeState struct {
	key engine.NodeKey
	// live is false for a node that is gone, whose counts are not kept.
	live    bool
	counts  engine.Counts
	lastSeq uint64
	// timed counts the entries that have a due time, and parked those that wait to be woken.
	timed, parked int64
	changed       bool
	tracks        map[string]*track
}

func (t *txn) node(key engine.NodeKey) *nodeState {
	if n := t.nodes[key]; n != nil {
		return n
	}
	n := &nodeState{key: key}
	if value := t.bucket(nodesBucket).Get(nodeKey(key)); value != nil {
		r := codec.NewReader(value)
		n.live, n.counts, n.lastSeq, n.timed, n.parked = true, r.Counts(), r.Uint(), r.Int(), r.Int()
		t.check(r.Close())
	}
	if t.nodes == nil {
		t.nodes = map[engine.NodeKey]*nodeState{}
	}
	t.nodes[key] = n
	return n
}

func (n *nodeState) count(counts engine.Counts) {
	if n.live {
		n.counts.Add(counts)
		n.changed = true
	}
}

func (t *txn) saveNodes() {
	for key, n := range t.nodes {
		if n.live && n.changed {
			w := t.writer()
			w.Counts(n.counts)
			w.Uint(n.lastSeq)
			w.Int(n.timed)
			w.Int(n.parked)
			t.put(t.bucket(nodesBucket), nodeKey(key), t.seal(&w))
		}
	}
}

// flowNodes gives a flow's nodes without their counts.
func (t *txn) flowNodes(flow string) map[string]store.Node {
	nodes := map[string]store.Node{}
	if value := get(t.bucket(flowsBucket), appendName(nil, flow)); value != nil {
		r := codec.NewReader(value)
		for range r.Len() {
			id := r.Text()
			nodes[id] = store.Node{Type: r.Text(), Key: engine.NodeKey(r.Uint())}
		}
		t.check(r.Close())
	}
	return nodes
}

func (t *txn) saveFlowNodes(flow string, nodes map[string]store.Node) {
	if len(nodes) == 0 {
		t.delete(t.bucket(flowsBucket), appendName(nil, flow))
		return
	}
	w := t.writer()
	w.Uint(uint64(len(nodes)))
	for id, node := range nodes {
		w.Text(id)
		w.Text(node.Type)
		w.Uint(uint64(node.Key))
	}
	t.replace(t.bucket(flowsBucket), appendName(nil, flow), t.seal(&w))
}

func (t *txn) countedNodes(flow string) map[string]store.Node {
	nodes := t.flowNodes(flow)
	for id, node := range nodes {
		node.Counts, node.Parked = t.node(node.Key).counts, t.node(node.Key).parked
		nodes[id] = node
	}
	return nodes
}

// Nodes implements store.Work.
func (s *Store) Nodes(ctx context.Context, flow string) (nodes map[string]store.Node, err error) {
	err = s.read(ctx, func(t *txn) error {
		nodes = t.countedNodes(flow)
		return nil
	})
	return nodes, err
}

// Switch implements store.Work.
func (s *Store) Switch(ctx context.Context, changes ...store.Switch) error {
	return s.write(ctx, func(t *txn) error {
		if _, err := t.changeDocuments(rules.Documents(changes)); err != nil {
			return err
		}
		for _, change := range changes {
			if err := t.switchNodes(change); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *txn) switchNodes(change store.Switch) error {
	nodes := t.countedNodes(change.Flow)
	going, coming, err := rules.Plan(change, nodes)
	for _, id := range going {
		t.removeNode(t.node(nodes[id].Key), removal{rules.Owner{Flow: change.Flow, Revision: change.Revision, Node: id}, change.Waiting})
		delete(nodes, id)
	}
	for _, id := range coming {
		key, err := t.bucket(nodesBucket).NextSequence()
		t.check(err)
		n := t.node(engine.NodeKey(key))
		n.live, n.changed = true, true
		nodes[id] = store.Node{Key: n.key, Type: change.Nodes[id]}
	}
	t.saveFlowNodes(change.Flow, nodes)
	return err
}

// removal is a node that is gone, but whose entries and marks are not yet.
type removal struct {
	rules.Owner
	disposal store.Disposal
}

func (t *txn) removeNode(n *nodeState, gone removal) {
	n.live = false
	t.delete(t.bucket(nodesBucket), nodeKey(n.key))
	w := t.writer()
	w.Text(gone.Flow)
	w.Int(int64(gone.Revision))
	w.Text(gone.Node)
	w.Text(string(gone.disposal))
	t.put(t.bucket(removedBucket), nodeKey(n.key), t.seal(&w))
}

// Dispose implements store.Work.
func (s *Store) Dispose(ctx context.Context) (err error) {
	for more := true; more && err == nil; {
		err = s.write(ctx, func(t *txn) error {
			if key, _ := t.bucket(removedBucket).Cursor().First(); key == nil {
				more = false
				return errUnchanged
			}
			more = t.disposeBatch()
			return nil
		})
	}
	return err
}

// disposeBatch reports whether more may be left.
func (t *txn) disposeBatch() bool {
	var used budget
	removed := t.bucket(removedBucket)
	for _, key := range used.firstKeys(removed, nil, nil) {
		r := codec.NewReader(get(removed, key))
		gone := removal{rules.Owner{Flow: r.Text(), Revision: int(r.Int()), Node: r.Text()}, store.Disposal(r.Text())}
		t.check(r.Close())

		n := t.node(engine.NodeKey(binary.BigEndian.Uint64(key)))
		t.disposeEntries(n, gone, &used)
		t.deleteMarks(n.key, &used)
		if used.spent() {
			return true
		}
		t.delete(removed, key)
		used.spend(0)
	}
	return used.spent()
}
