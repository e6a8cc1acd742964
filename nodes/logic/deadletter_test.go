package logic_test

import (
	"testing"

	"pinflow/engine/record"
)

func TestDeadLetterSetsARecordAside(t *testing.T) {
	f := start(t, "in>d", "d dead-letter")
	send(t, f, "1")
	if dead := f.DeadLetters(); len(dead) != 1 || dead[0].Error.Type != record.TypeDeadLetter {
		t.Errorf("got %+v", dead)
	}
}

func TestAFailedRecordBecomesOneDeadLetterWithItsError(t *testing.T) {
	for node, pin := range map[string]string{"n try-catch": "n.Catch", `n retry {"MaxRetries": 0}`: "n.MaxRetries"} {
		f := start(t, "in>n n>t "+pin+">d "+pin+">again", node, `t throw {"Message": "no"}`, "d dead-letter", "again dead-letter")
		send(t, f, "1")
		f.Settle()
		if dead := f.DeadLetters(); len(dead) != 1 || dead[0].Error.Message != "no" {
			t.Errorf("%s: got %+v", node, dead)
		}
	}
}
