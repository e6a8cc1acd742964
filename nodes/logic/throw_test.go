package logic_test

import (
	"reflect"
	"testing"

	"pinflow/engine/record"
)

func TestThrowRaisesWhatItIsToldTo(t *testing.T) {
	for config, want := range map[string]record.Error{
		`{}`: {Kind: record.KindError, Type: "FlowException", Message: "the record reached the Throw node t", Node: "t"},
		`{"Message": "no {{ payload }}", "Type": "Refused", "Kind": "badresult"}`: {Kind: record.KindBadResult, Type: "Refused", Message: "no 7", Node: "t"},
	} {
		_, err := start(t, "in>t", "t throw "+config).Call("in", "7")
		if err == nil || !reflect.DeepEqual(*record.AsError(err), want) {
			t.Errorf("%s: got %#v", config, err)
		}
	}
}
