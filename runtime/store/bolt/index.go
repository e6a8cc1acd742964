package bolt

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"slices"

	"go.etcd.io/bbolt"

	"pinflow/engine"
	"pinflow/runtime/store"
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

// causeFor gives the cause under which a new dead letter is filed.
func (t *txn) causeFor(x *engine.Exchange) store.CauseID {
	if x.Error == nil {
		return store.OtherCauses
	}
	cause, index := store.CauseOf(x.Error), t.bucket(deadIndex)
	if index.Bucket(deadGroupName(x, cause)) != nil {
		return cause
	}
	groups, prefix := 0, nodePrefix(x)
	for range keys(index, prefix, prefix) {
		if groups++; groups == store.MaxCauses {
			return store.OtherCauses
		}
	}
	return cause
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
		t.missing("the index of exchange", x.ID)
	case group.Sequence() == 1:
		t.check(t.bucket(index).DeleteBucket(name))
	default:
		t.delete(group, x.ID[:])
		t.check(group.SetSequence(group.Sequence() - 1))
	}
}

type group struct {
	flow, node, status, cause []byte
	ids                       *bbolt.Bucket
}

func indexed(field store.Field) bool {
	return field == store.FieldFlow || field == store.FieldNode || field == store.FieldStatus || field == store.FieldCause
}

func (g *group) fails(condition store.Condition) bool {
	switch condition.Field {
	case store.FieldFlow:
		return !condition.Holds(string(g.flow))
	case store.FieldNode:
		return !condition.Holds(string(g.node))
	case store.FieldStatus:
		return !condition.Holds(string(g.status))
	case store.FieldCause:
		return !condition.Holds(hex.EncodeToString(g.cause))
	}
	return false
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
		var g group
		var rest []byte
		g.flow, rest = cutName(name)
		g.node, rest = cutName(rest)
		g.status, g.cause = cutName(rest)
		if (query.Node == "" || bytes.Equal(g.node, []byte(query.Node))) && !slices.ContainsFunc(query.Where, g.fails) {
			g.ids = index.Bucket(name)
			groups = append(groups, g)
		}
	}
	return groups
}
