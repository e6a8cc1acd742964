package bolt

import (
	"bytes"
	"encoding/binary"
	"time"

	"go.etcd.io/bbolt"

	"pinflow/engine"
	"pinflow/engine/record"
)

const (
	fileName      = "pinflow.db"
	formatVersion = 1
	pageSize      = 8 << 10
)

type bucketID int

// The buckets beside the holders' own; docs/storage.md says what each holds.
const (
	metaBucket bucketID = iota
	documentsBucket
	flowsBucket
	nodesBucket
	removedBucket
	runsBucket
	marksBucket
	expiriesBucket
	chainsBucket
	recordsBucket
	exchangesBucket
	exchangeIndex
	deadIndex
	finishedBucket
	emptiedBucket
	keyIndex
	ordersBucket
	journalsBucket
	lineExpiriesBucket
	bucketCount
)

// How full a page is left when it splits, by the order in which its keys arrive.
const (
	fillAscending       = 1.0
	fillNearlyAscending = 0.9
	fillRandom          = bbolt.DefaultFillPercent
	// Due times interleave, and a full page would shed a nearly empty one at each insert.
	fillTimed = 0.7
)

var layout = [bucketCount]struct {
	name []byte
	fill float64
}{
	metaBucket:         {[]byte("pinflow"), fillRandom},
	documentsBucket:    {[]byte("documents"), fillRandom},
	flowsBucket:        {[]byte("flows"), fillRandom},
	nodesBucket:        {[]byte("nodes"), fillRandom},
	removedBucket:      {[]byte("removed"), fillRandom},
	runsBucket:         {[]byte("runs"), fillRandom},
	marksBucket:        {[]byte("marks"), fillRandom},
	expiriesBucket:     {[]byte("expiries"), fillNearlyAscending},
	chainsBucket:       {[]byte("chains"), fillNearlyAscending},
	recordsBucket:      {[]byte("records"), fillNearlyAscending},
	exchangesBucket:    {[]byte("exchanges"), fillNearlyAscending},
	exchangeIndex:      {[]byte("exchange-index"), fillRandom},
	deadIndex:          {[]byte("dead-index"), fillRandom},
	finishedBucket:     {[]byte("finished"), fillNearlyAscending},
	emptiedBucket:      {[]byte("emptied"), fillNearlyAscending},
	keyIndex:           {[]byte("keys"), fillRandom},
	ordersBucket:       {[]byte("orders"), fillRandom},
	journalsBucket:     {[]byte("journals"), fillRandom},
	lineExpiriesBucket: {[]byte("line-expiries"), fillNearlyAscending},
}

// Keys of the meta bucket. The format is decimal text, which every version can read.
var (
	formatKey    = []byte("format")
	unwrittenKey = []byte("freelist-unwritten")
)

func freelistUnwritten(meta *bbolt.Bucket) bool { return meta.Get(unwrittenKey) != nil }

func (t *txn) setFreelistUnwritten(unwritten bool) {
	if unwritten {
		t.put(t.bucket(metaBucket), unwrittenKey, []byte{1})
	} else {
		t.delete(t.bucket(metaBucket), unwrittenKey)
	}
}

func nodeKey(node engine.NodeKey) []byte { return binary.BigEndian.AppendUint64(nil, uint64(node)) }

// entriesName names a track's bucket. It lies in the root, which saves each commit a page.
func entriesName(id trackID) []byte {
	return append(binary.BigEndian.AppendUint64(append(make([]byte, 0, 16), "waiting:"...), uint64(id.holder)), id.name...)
}

const (
	timeSize = 12
	// unixEpoch is the seconds from the zero time to 1970.
	unixEpoch = 62135596800
)

// appendTime adds a time so that keys sort by it, with the zero time first.
func appendTime(key []byte, at time.Time) []byte {
	key = binary.BigEndian.AppendUint64(key, uint64(max(0, at.Unix()+unixEpoch)))
	return binary.BigEndian.AppendUint32(key, uint32(at.Nanosecond()))
}

// timeOf gives the time that a key starts with.
func timeOf(key []byte) time.Time {
	return time.Unix(int64(binary.BigEndian.Uint64(key))-unixEpoch, int64(binary.BigEndian.Uint32(key[8:]))).UTC()
}

func timedKey(at time.Time, rest []byte) []byte {
	return append(appendTime(make([]byte, 0, timeSize+len(rest)), at), rest...)
}

func timedID(key []byte) record.ID { return record.ID(key[timeSize:]) }

// place is an entry's key in its holder: its due time, then its Seq.
type place [timeSize + 8]byte

func placeOf(due time.Time, seq uint64) (p place) {
	binary.BigEndian.AppendUint64(appendTime(p[:0], due), seq)
	return p
}

func (p place) due() time.Time      { return timeOf(p[:]) }
func (p place) seq() uint64         { return binary.BigEndian.Uint64(p[timeSize:]) }
func (p place) compare(q place) int { return bytes.Compare(p[:], q[:]) }

// after gives the first place that sorts behind this one.
func (p place) after() place { return placeOf(p.due(), p.seq()+1) }

// appendName adds a part of a key so that no name is the prefix of another.
func appendName(key []byte, name string) []byte {
	return append(binary.AppendUvarint(key, uint64(len(name))), name...)
}

// cutName takes off what appendName added.
func cutName(key []byte) (name, rest []byte) {
	length, size := binary.Uvarint(key)
	return key[size:][:length], key[size:][length:]
}
