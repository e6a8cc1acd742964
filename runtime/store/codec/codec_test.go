package codec

import (
	"bytes"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"pinflow/engine"
	"pinflow/engine/record"
)

// Drawing values by reflection makes these tests fail for a field that is added and not stored.
func draw[T any](t *rapid.T) T {
	times := rapid.Custom(func(t *rapid.T) time.Time {
		return time.Unix(rapid.Int64Range(-1e10, 1e11).Draw(t, "seconds"), rapid.Int64Range(0, 1e9-1).Draw(t, "nanoseconds")).UTC()
	})
	causes := rapid.OneOf(rapid.Just([]string(nil)), rapid.SliceOfN(rapid.String(), 1, 3))
	return rapid.MakeCustom[T](rapid.MakeConfig{Types: map[reflect.Type]*rapid.Generator[any]{
		reflect.TypeFor[time.Time](): rapid.OneOf(rapid.Just(time.Time{}), times).AsAny(),
		reflect.TypeFor[[]string]():  causes.AsAny(),
		reflect.TypeFor[[]byte]():    rapid.OneOf(rapid.Just([]byte(nil)), rapid.SliceOf(rapid.Byte())).AsAny(),
	}}).Draw(t, "value")
}

type values struct {
	Entry    engine.Entry
	Exchange engine.Exchange
	Counts   engine.Counts
}

func (v values) encode() []byte {
	w := NewWriter(nil)
	w.Entry(&v.Entry)
	w.Exchange(&v.Exchange)
	w.Counts(v.Counts)
	return w.Seal()
}

func decode(value []byte, id record.ID) (values, error) {
	r := NewReader(value)
	v := values{r.Entry(), r.Exchange(id), r.Counts()}
	return v, r.Close()
}

func TestEveryFieldComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := draw[values](t)
		value, e := want.encode(), &want.Entry
		want.Exchange.Properties = append([]engine.Property(nil), want.Exchange.Properties...)
		e.Claim, e.Holder, e.Track, e.Node, e.Seq, e.Due = 0, 0, "", "", 0, time.Time{}
		for _, failure := range []*record.Error{e.Record.Error, want.Exchange.Error} {
			if failure != nil {
				failure.Outage, failure.Receiving = false, false
			}
		}
		if e.InChain() {
			e.Record = record.Record{Trace: record.Trace{Run: e.Record.Trace.Run, Order: e.Record.Trace.Order}}
		}
		got, err := decode(value, want.Exchange.ID)
		Detach(&got.Entry.Record)
		clear(value)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}

func TestAChangedOrCutValueIsAnError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := draw[values](t).encode()
		at := rapid.IntRange(checksumSize, len(value)-1).Draw(t, "at")
		changed := bytes.Clone(value)
		changed[at] ^= rapid.ByteMin(1).Draw(t, "bits")
		resealed := Writer{bytes.Clone(value[:at])}
		for _, bad := range [][]byte{changed, value[:at], resealed.Seal(), nil} {
			if _, err := decode(bad, record.ID{}); err == nil {
				t.Fatalf("%x was taken", bad)
			}
		}
	})
}
