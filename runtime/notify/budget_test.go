package notify_test

import (
	"fmt"
	"testing"

	"pinflow/runtime/notify"
	"pinflow/runtime/policy"
	"pinflow/runtime/store"
)

func (r *rig) policy(channel, groupAlert string, total int) {
	r.t.Helper()
	_, err := r.Runtime.Policies.Save(r.t.Context(), "shared", fmt.Appendf(nil, `{"name":"Shared","alertChannelId":%q,"groups":[{"name":"Any",%s,"appliesTo":["Error"],
		"matchers":[{"type":"regex","pattern":".*"}],"budget":{"maxAttemptsPerError":5,"maxAttemptsTotal":%d,"delayStrategy":{"type":"fixed","delayMs":3600000}}}]}`,
		channel, groupAlert, total), store.AnyVersion)
	r.must(err)
}

func (r *rig) deployPolicy() {
	r.deploy("", `in:source policy:policy{"Policy":"shared"} send:sink`, "in>policy policy>send")
}

func (r *rig) alerting() policy.Alerting {
	budgets, err := r.Runtime.Budgets(r.t.Context(), "test")
	r.must(err)
	return budgets[0].Alert
}

func TestTheMostSpecificLevelDecidesWhoHearsOfABudget(t *testing.T) {
	const inherit, silent, toB = `"alertMode":"Inherit"`, `"alertMode":"Silent"`, `"alertMode":"Send","alertChannelId":"b"`
	for _, c := range []struct{ policy, group, flow, level, hears string }{
		{"", inherit, policy.Inherit, "", ""},
		{"a", inherit, policy.Inherit, "Policy", "a"},
		{"a", toB, policy.Inherit, "Group", "b"},
		{"a", silent, policy.Inherit, "Group", ""},
		{"a", silent, policy.Send, "Flow", "c"},
		{"a", toB, policy.Silent, "Flow", ""},
	} {
		simulate(t, func(t *testing.T, r *rig) {
			r.policy(c.policy, c.group, 1)
			r.deployPolicy()
			r.must(r.Runtime.Policies.Override(t.Context(), "shared", "test", "any", policy.Route{AlertMode: c.flow, AlertChannelID: "c"}))
			r.post("error", "error")
			heard := ""
			for _, channel := range []string{"a", "b", "c"} {
				for range r.inbox(channel) {
					heard += channel
				}
			}
			shown := r.alerting()
			equal(t, fmt.Sprint(c), [3]string{heard, shown.ChannelID, shown.Level}, [3]string{c.hears, c.hears, c.level})
		})
	}
}

func TestABudgetAlertsOnceEachTimeThatItRunsOut(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.policy("a", `"alertMode":"Inherit"`, 2)
		r.deployPolicy()
		r.post("error", "error")
		r.heard("a", "Kind")
		r.post("error")
		refused := r.DeadLetters()[0]
		r.Restart()
		r.post("error", "error")
		alert := r.heard("a", "Kind", "RetryBudgetExhausted")[0]
		equal(t, "document", alert.get("[SubscriptionId,SubscriptionName,DocumentName,PolicyName,GroupName,MaxAttemptsTotal]"), `["test","Test","in","Shared","Any",2]`)
		equal(t, "exchange", [2]string{alert.get("XchangeId"), alert.get("BlockedReason")}, [2]string{refused.ID.String(), refused.Reason})
		last := r.alerting().Last
		equal(t, "shown", [2]string{last.Name, string(last.State)}, [2]string{"Retry budget alert", string(notify.Sent)})

		r.must(r.Runtime.Policies.Reset(t.Context(), "shared", "test", "any"))
		equal(t, "shown after a reset", r.alerting().Last, nil)
		r.post("error", "error", "error", "error")
		r.heard("a", "Kind", "RetryBudgetExhausted", "RetryBudgetExhausted")
	})
}
