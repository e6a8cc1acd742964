package bolt

import (
	"encoding/binary"

	"go.etcd.io/bbolt"

	"pinflow/engine"
	"pinflow/runtime/store"
	"pinflow/runtime/store/rules"
)

// An index has a bucket for each group of exchanges with one flow, node and status, and among
// dead letters one cause. Its keys are their ids, which sort by time, and its sequence is their
// number. So an attempt adds one key at a bucket's end, and a filter is a merge.

func nodePrefix(x *engine.Exchange) []byte {
	return appendName(appendName(make([]byte, 0, 64), x.Flow), x.Node)
}

func groupName(x *engine.Exchange) []byte { return appendName(nodePrefix(x), string(x.Status())) }

func deadGroupName(x *engine.Exchange, cause store.CauseID) []byte {
	return binary.BigEndian.AppendUint64(groupName(x), uint64(cause))
}

func (t *txn) Causes(x *engine.Exchange, cause store.CauseID) (known bool, count int) {
	index, prefix := t.bucket(deadIndex), nodePrefix(x)
	if index.Bucket(deadGroupName(x, cause)) != nil {
		return true, 0
	}
	for range keys(index, prefix, prefix) {
		count++
	}
	return false, count
}

func (t *txn) File(x *engine.Exchange, cause store.CauseID) {
	t.index(deadIndex, deadGroupName(x, cause), x)
}

func (t *txn) Unfile(x *engine.Exchange, cause store.CauseID) {
	t.unindex(deadIndex, deadGroupName(x, cause), x)
}

func (t *txn) index(index bucketID, name []byte, x *engine.Exchange) {
	group, err := t.bucket(index).CreateBucketIfNotExists(name)
	if t.check(err); err != nil {
		return
	}
	group.FillPercent = fillNearlyAscending
	t.put(group, x.ID[:], []byte{})
	t.check(group.SetSequence(group.Sequence() + 1))
}

func (t *txn) unindex(index bucketID, name []byte, x *engine.Exchange) {
	switch group := t.bucket(index).Bucket(name); {
	case group == nil:
		t.Missing("the index of exchange", x.ID)
	case group.Sequence() == 1:
		t.check(t.bucket(index).DeleteBucket(name))
	default:
		t.delete(group, x.ID[:])
		t.check(group.SetSequence(group.Sequence() - 1))
	}
}

type group struct {
	rules.Group
	ids *bbolt.Bucket
}

// groups gives those that a query selects.
func (t *txn) groups(query store.Query) (groups []group) {
	index := t.bucket(exchangeIndex)
	if query.DeadLetters {
		index = t.bucket(deadIndex)
	}
	var prefix []byte
	if query.Flow != "" {
		prefix = appendName(nil, query.Flow)
	}
	for name := range keys(index, prefix, prefix) {
		flow, rest := cutName(name)
		node, rest := cutName(rest)
		status, cause := cutName(rest)
		g := rules.Group{Flow: string(flow), Node: string(node), Status: string(status)}
		if query.DeadLetters {
			g.Cause = store.CauseID(binary.BigEndian.Uint64(cause))
		}
		if g.In(&query) {
			groups = append(groups, group{g, index.Bucket(name)})
		}
	}
	return groups
}
