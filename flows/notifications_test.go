package flows_test

import (
	"slices"
	"strings"
	"testing"

	"pinflow/flows"
)

func withSettings(t *testing.T, settings string) string {
	return edited(t, `  "nodes"`, "  "+settings+",\n  \"nodes\"")
}

func TestNotificationSettingsAreReadFormattedAndCompared(t *testing.T) {
	flow := mustRead(t, withSettings(t, `"QuietAfterMinutes": 0.5, "autoPauseAfter": 1e1, "notifications": [{"onQuiet": true, "onSuccess": false, "ChannelId": "ops"}]`))
	again := mustRead(t, string(flows.Format(flow)))
	if again.AutoPauseAfter != 10 || again.QuietAfterMinutes != 0.5 || !slices.Equal(again.Notifications, []flows.Notification{{ChannelID: "ops", OnQuiet: true}}) {
		t.Errorf("read back as %+v", again)
	}
	if got := flows.Diff(mustRead(t, sample), flow).Settings; !slices.Equal(got, []string{"notifications", "autoPauseAfter", "quietAfterMinutes"}) {
		t.Errorf("changed: %v", got)
	}
	if got := string(flows.Format(mustRead(t, withSettings(t, `"notifications": [], "autoPauseAfter": 0`)))); got != sample {
		t.Errorf("settings that say nothing were kept:\n%s", got)
	}
}

func TestAFaultyNotificationSettingIsNamedAndKept(t *testing.T) {
	const row = `{"channelId": "a", "onFailure": true}`
	for settings, want := range map[string]string{
		`"notifications": [{"channelId": "a"}]`:                      "notifications[0]: sends nothing",
		`"notifications": [` + row + `, ` + row + `]`:                `notifications[1].channelId: the channel "a" is listed twice`,
		`"notifications": [{"onFailure": true}]`:                     "notifications[0].channelId: is required",
		`"notifications": [{"channelId": "a", "onFailur": true}]`:    `notifications[0].onFailur: unknown key "onFailur"`,
		`"notifications": [{"channelId": "a", "onFailure": "true"}]`: "notifications[0].onFailure: must be true or false",
		`"notifications": [{"channelId": "a", "onQuiet": true}]`:     "notifications[0].onQuiet: warning: the flow never counts as quiet",
		`"notifications": ["a"]`:                                     "notifications[0]: must be an object",
		`"notifications": [` + strings.Repeat("1, ", 32) + `1]`:      "notifications: 33 notifications are more than the limit",
		`"autoPauseAfter": 2.5`:                                      "autoPauseAfter: must be a whole number",
		`"autoPauseAfter": 0, "autoPauseAfter": 3`:                   "autoPauseAfter: repeated key",
		`"quietAfterMinutes": -1`:                                    "quietAfterMinutes: must be a number",
		`"quietAfterMinutes": 1e999`:                                 "quietAfterMinutes: must be a number",
	} {
		flow, problems := read(withSettings(t, settings))
		wantProblems(t, problems, "f.json:5: "+want)
		if _, after := read(string(flows.Format(flow))); len(after) != 1 || !strings.Contains(after[0].Error(), want) {
			t.Errorf("once formatted, %s gives: %v", settings, after)
		}
	}
}
