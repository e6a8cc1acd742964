package hold_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/nodes/hold"
	"pinflow/nodes/logic"
	"pinflow/nodes/nodetest"
	"pinflow/runtime/exchange"
	"pinflow/runtime/policy"
	"pinflow/runtime/store"
)

func anyError(perError int, total string) string {
	return fmt.Sprintf(`[{"name":"Any error","appliesTo":["Error"],"matchers":[{"type":"regex","pattern":".*"}],
		"budget":{"maxAttemptsPerError":%d,"maxAttemptsTotal":%s,"delayStrategy":{"type":"fixed","delayMs":60000}}}]`, perError, total)
}

type policed struct {
	*nodetest.Flow
	t *testing.T
}

// underPolicy runs a test in simulated time, on a flow whose shared policy guards a node that fails.
func underPolicy(t *testing.T, groups, config string, test func(policed)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		p := policed{nodetest.New(t, hold.Policy()), t}
		p.save(groups)
		p.same("deploy", p.Deploy(nodetest.Doc(`in:source policy:policy{"Policy":"p"`+config+`} send:sink told:sink`, "in>policy policy>send policy.GaveUp>told")), nil)
		p.Fail("send", func(record.Record) error { return record.Failed(record.TypeHTTPRequest, "down") })
		test(p)
	})
}

func (p policed) same(what string, got, want any) {
	p.t.Helper()
	if !reflect.DeepEqual(got, want) {
		p.t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func (p policed) save(groups string) {
	p.t.Helper()
	_, err := p.Runtime.Policies.Save(p.t.Context(), "p", []byte(`{"name":"P","groups":`+groups+`}`), store.AnyVersion)
	p.same("saving", err, nil)
}

func (p policed) send(count int) {
	var all sync.WaitGroup
	for range count {
		all.Go(func() {
			if _, err := p.Call("in", "{}"); err != nil {
				p.t.Error(err)
			}
		})
	}
	all.Wait()
	time.Sleep(time.Second)
}

// budget gives how much is used, and whether that is all.
func (p policed) budget() []any {
	p.t.Helper()
	all, err := p.Runtime.Budgets(p.t.Context(), p.ID)
	p.same("reading", err, nil)
	return []any{int(all[0].Used), all[0].ExhaustedAt != nil}
}

func TestATotalIsExactAndEachRefusalHasItsReason(t *testing.T) {
	for _, config := range []string{"", `,"DeadLetter":false`} {
		underPolicy(t, anyError(1, "20"), config, func(p policed) {
			p.send(200)
			p.Restart()
			p.Settle()
			p.same("calls", len(p.Got("send")), 220)
			p.same("budget", p.budget(), []any{20, true})
			p.same("counters", p.Counts("policy"), engine.Counts{Entered: 200, Failed: 220, GaveUp: 200})
			told, recorded := map[string]int{}, map[string]int{}
			for _, r := range p.Got("told") {
				told[r.Error.Reason]++
			}
			for _, x := range p.Exchanges(store.Query{}) {
				recorded[x.Reason]++
				p.same("group and retry time", []any{x.Group, x.RetryAt.IsZero()}, []any{"any-error", x.Reason != ""})
			}
			want := map[string]int{"Group total cap reached (20) for group 'Any error'": 180, "Per-message cap reached (1) in group 'Any error'": 20}
			p.same("told", told, want)
			want[""] = 20
			p.same("recorded", recorded, want)
			p.same("dead letters", len(p.DeadLetters()), map[bool]int{true: 200}[config == ""])
		})
	}
}

func TestOnlyASuccessThatStartsAfterABudgetRanOutReleasesIt(t *testing.T) {
	underPolicy(t, anyError(1, "3"), "", func(p policed) {
		p.Fail("send", func(r record.Record) error {
			if string(r.Payload) == "{}" {
				return record.Failed(record.TypeHTTPRequest, "down")
			}
			time.Sleep(5 * time.Second)
			return nil
		})
		succeed := func() { _, err := p.Call("in", "1"); p.same("call", err, nil) }
		p.send(2)
		succeed()
		p.same("partly spent", p.budget(), []any{2, false})
		var early sync.WaitGroup
		early.Go(succeed)
		time.Sleep(time.Second)
		p.send(2)
		early.Wait()
		p.same("after a success that began before", p.budget(), []any{3, true})
		succeed()
		p.same("after a later one", p.budget(), []any{0, false})
		p.same("successes in the history", len(p.Exchanges(store.Query{})), 7)
	})
}

func TestManualRetriesSpendNothingAndResetsAndEditsApplyAtOnce(t *testing.T) {
	underPolicy(t, anyError(1, "1"), "", func(p policed) {
		p.send(2)
		p.Settle()
		retry := func() {
			_, err := p.Runtime.Exchanges.Retry(p.t.Context(), p.DeadLetters()[0].ID, exchange.Terms{Reset: true}, nil)
			p.same("retry", err, nil)
			time.Sleep(time.Hour)
		}
		p.same("reset", p.Runtime.Policies.Reset(p.t.Context(), "p", p.ID, "any-error"), nil)
		retry()
		p.same("after a manual retry", []any{p.budget(), len(p.Got("send"))}, []any{[]any{0, false}, 4})

		p.send(1)
		p.save(anyError(1, "2"))
		p.same("with a higher total", p.budget(), []any{1, false})
		p.send(1)
		p.Settle()
		p.same("used up", p.budget(), []any{2, true})
		p.Fail("send", nil)
		retry()
		p.same("after a manual success", p.budget(), []any{0, false})

		p.Fail("send", func(record.Record) error { return record.Failed(record.TypeHTTPRequest, "down") })
		p.send(1)
		p.save("[]")
		p.save(anyError(1, "2"))
		p.same("after the group was removed", p.budget(), []any{0, false})
	})
}

func TestADeployForgetsOnlyTheBudgetsOfGroupsThatItRemoves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		flow := func(groups string) string {
			return nodetest.Doc(`in:source policy:policy{"Groups":`+groups+`} send:throw`, "in>policy policy>send")
		}
		groups := anyError(3, "2")
		p := policed{nodetest.Start(t, flow(groups), hold.Policy(), logic.Throw()), t}
		p.send(2)
		for edit, want := range [][]any{{2, true}, {0, false}} {
			change := []string{`"enabled":false,"name"`, `"id":"other","name"`}[edit]
			p.same("deploy", p.Deploy(flow(strings.Replace(groups, `"name"`, change, 1))), nil)
			p.same("deploy", p.Deploy(flow(groups)), nil)
			p.same("after "+change, p.budget(), want)
		}
	})
}

func TestARetryThatIsRolledBackSpendsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := policed{nodetest.Start(t, nodetest.Doc(`in:source policy:policy{"Groups":`+anyError(1, "5")+`} send:throw after:throw`,
			"in>policy policy>send in>after"), hold.Policy(), logic.Throw()), t}
		_, err := p.Call("in", "{}")
		p.same("budget, counters and error", []any{p.budget(), p.Counts("policy"), err != nil}, []any{[]any{0, false}, engine.Counts{}, true})
	})
}

func TestAThrownMarkAsksForAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := policed{nodetest.Start(t, nodetest.Doc(`in:source policy:policy{"Groups":`+anyError(1, "null")+`} send:throw{"Message":"{{retryAfter:600}} order {{ payload }}"}`,
			"in>policy policy>send"), hold.Policy(), logic.Throw()), t}
		p.send(30)
		waits := map[time.Duration]bool{}
		for _, x := range p.Exchanges(store.Query{}) {
			wait := x.RetryAt.Sub(x.FinishedOn)
			waits[wait] = true
			p.same("message and wait", []any{x.Error.Message, wait >= 600*time.Second && wait <= 660*time.Second}, []any{"{{retryAfter:600}} order {}", true})
		}
		p.same("the waits differ", len(waits) > 1, true)
	})
}

func TestAPolicyNodeNeedsExactlyOnePolicy(t *testing.T) {
	f := nodetest.New(t, hold.Policy())
	for config, says := range map[string]string{
		``: "choose a shared policy", `"Policy":"gone"`: `no policy "gone"`, `"Policy":"p","Groups":` + anyError(1, "1"): "not both",
		`"Groups":` + anyError(1, "-1"): "Groups[0].budget.maxAttemptsTotal",
	} {
		if err := f.Deploy(nodetest.Doc("in:source policy:policy{"+config+"}", "in>policy")); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", config, err, says)
		}
	}
}

func TestTheTesterAndTheNodeDecideAlike(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 5))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		var groups []string
		for i := range 1 + random.IntN(4) {
			groups = append(groups, fmt.Sprintf(`{"name":"g%d","priority":%d,"enabled":%s,"action":%q,%s,"budget":{"maxAttemptsPerError":%d,"maxAttemptsTotal":%s,"delayStrategy":{"type":%q}}}`,
				i, random.IntN(3), pick("true", "true", "true", "false"), pick("Allow", "Allow", "Allow", "Block"), pick(
					`"appliesTo":["Error","BadResult"],"matchers":[{"type":"regex","pattern":"^[45]0\\d:"}]`,
					`"appliesTo":["Error","BadResult"],"matchers":[{"type":"contains","value":"busy"}]`,
					`"appliesTo":["Error"],"matchers":[{"type":"exceptionType","value":"TimeoutException"}]`,
					`"appliesTo":["BadResult"],"matchers":[{"type":"jsonPath","path":"$.code","value":"busy"}]`,
				), random.IntN(7), pick("null", "0", "2", "5"), pick("fixed", "linear", "exponential")))
		}
		failure := []record.Error{
			{Kind: record.KindError, Type: record.TypeHTTPRequest, Status: 503, Message: "503: ServiceUnavailable: busy", Body: "busy"},
			{Kind: record.KindError, Type: record.TypeFlow, Message: "{{retryAfter:3}} busy", Causes: []string{"TimeoutException: slow"}},
			{Kind: record.KindError, Type: record.TypeTimeout, Message: "{{retryAfter:999999}}"},
			{Kind: record.KindBadResult, Type: record.TypeBadResult, Status: 409, Message: `409: Conflict: {"code":"BUSY"}`, Body: `{"code":"BUSY"}`},
		}[random.IntN(4)]
		underPolicy(t, "["+strings.Join(groups, ",")+"]", "", func(p policed) {
			p.Fail("send", func(record.Record) error { return &failure })
			p.send(1)
			p.Settle()
			shared, _ := p.Runtime.Policies.Get("p")
			simulated := shared.Value.Simulate(policy.Sample(failure.Kind, failure.Error(), failure.Body), 100, p.Options.Limits)
			told, _ := json.Marshal(simulated)
			what, ran := fmt.Sprintf("seed %d: %s", seed, told), p.Exchanges(store.Query{})
			p.same(what, []any{len(ran), ran[len(ran)-1].Reason}, []any{len(simulated), simulated[len(simulated)-1].Reason})
			for i, x := range ran[1:] {
				share := x.StartedOn.Sub(ran[i].FinishedOn).Seconds() / *simulated[i].DelaySeconds
				p.same(what, []any{ran[i].Group, share > 0.899 && share < 1.11}, []any{*simulated[i].MatchedGroupName, true})
			}
		})
	}
}
