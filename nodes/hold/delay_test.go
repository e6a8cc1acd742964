package hold_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/nodes/hold"
	"pinflow/nodes/nodetest"
)

func delayed(config, wires string) string {
	return nodetest.Doc("in:source off:source send:sink delay:delay"+config, "off>delay.Cancel delay>send "+wires)
}

func cancel(t *testing.T, f *nodetest.Flow, payload string) {
	t.Helper()
	_, err := f.Call("off", payload)
	equal(t, "cancel", err, nil)
}

func payloadsAt(f *nodetest.Flow, sink string) string {
	var payloads []string
	for _, r := range f.Got(sink) {
		payloads = append(payloads, string(r.Payload))
	}
	return strings.Join(payloads, " ")
}

func TestADelayKeepsItsTimesAcrossDeploysAndRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := nodetest.Start(t, delayed(`{"Seconds":"{{ payload }}","Key":"id"}`, "in>delay"), hold.Delay())
		calls := timed(f, func(record.Record) error { return nil })
		send(t, f, "86400")
		send(t, f, "0")
		send(t, f, "60.5")
		time.Sleep(time.Second)
		equal(t, "deploy", f.Deploy(delayed(`{"Until":"{{ payload }}","Key":"id"}`, "in>delay")), nil)
		f.Restart()
		send(t, f, "2000-01-01T03:00:00+01:00")
		f.Settle()
		waited(t, calls(), 60.5, 7200-60.5, 86400-7200)
		for _, vague := range []string{"2000-01-02 09:00", "", "2099-01-01T00:00:00Z"} {
			if _, err := f.Call("in", vague); err == nil || !strings.Contains(err.Error(), "Until: ") {
				t.Errorf("%q gives %v", vague, err)
			}
		}
	})
}

func TestACancelRemovesItsKeysRecordsEvenOnceTheyAreClaimed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := nodetest.Start(t, delayed(`{"Seconds":10,"Key":"payload[0]","Workers":1}`, "in>delay"), hold.Delay())
		f.Fail("send", func(record.Record) error { time.Sleep(time.Second); return nil })
		for _, payload := range []string{`[1]`, `[2]`, `[3]`, `["2"]`, `[4]`, `[5]`, `[]`} {
			send(t, f, payload)
		}
		cancel(t, f, `[2]`)
		cancel(t, f, `[]`)
		time.Sleep(11500 * time.Millisecond)
		cancel(t, f, `[4]`)
		cancel(t, f, `[5]`)
		send(t, f, `[5,"anew"]`)
		f.Settle()
		equal(t, "sent", payloadsAt(f, "send"), `[1] [3] [] [5,"anew"]`)
		equal(t, "counts", f.Counts("delay"), engine.Counts{Entered: 8, Succeeded: 4, Purged: 4})
	})
}

func TestInOneHopACancelTakesOnlyWhatCameBefore(t *testing.T) {
	for wires, want := range map[string]string{"in>delay.Cancel in>delay": "2", "in>delay in>delay.Cancel": ""} {
		synctest.Test(t, func(t *testing.T) {
			f := nodetest.Start(t, delayed(`{"Seconds":10,"Key":"'same'"}`, wires), hold.Delay())
			send(t, f, "1")
			send(t, f, "2")
			f.Settle()
			equal(t, wires, payloadsAt(f, "send"), want)
		})
	}
}

func TestADelayThatCannotWorkIsRefused(t *testing.T) {
	f := nodetest.New(t, hold.Delay())
	for config, want := range map[string]string{
		`{"Key":"id"}`:                     "say how long",
		`{"Seconds":1,"Until":"{{ id }}"}`: "not both",
		`{"Until":"tomorrow"}`:             "not a time with a zone",
		`{"Seconds":1}`:                    "since Cancel is wired",
	} {
		if err := f.Deploy(delayed(config, "in>delay")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", config, err, want)
		}
	}
}
