package logic_test

import (
	"testing"
)

func TestSwitchTakesTheFirstCaseThatHolds(t *testing.T) {
	f := start(t, "in>s s.Large>out s.Some>other s.Else>rest", "rest sink",
		`s switch {"Cases": [{"Name": "Large", "When": "payload > 10"}, {"Name": "Some", "When": "{{ payload > 0 }}"}]}`)
	send(t, f, "11", "5", "0")
	wantPayloads(t, f, "out", "11")
	wantPayloads(t, f, "other", "5")
	wantPayloads(t, f, "rest", "0")
}

func TestSwitchRefusesCasesThatShareAPin(t *testing.T) {
	wantRefusal(t, `s switch {"Cases": [{"Name": "else", "When": "true"}]}`, "Cases[0].Name")
	wantRefusal(t, `s switch {"Cases": [{"Name": "A", "When": "true"}, {"Name": "a", "When": "true"}]}`, "Cases[1].Name")
}
