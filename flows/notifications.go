package flows

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// ChannelKind is the kind of a reference to a notification channel.
const ChannelKind = "channel"

// The limits of a flow's notification settings.
const (
	MaxNotifications  = 32
	maxAutoPauseAfter = 1_000_000
	MaxQuietMinutes   = 366 * 24 * 60
)

const (
	notificationsKey = "notifications"
	autoPauseKey     = "autoPauseAfter"
	quietKey         = "quietAfterMinutes"
	channelKey       = "channelId"
)

// Notification says what one channel hears of a flow.
type Notification struct {
	ChannelID    string `json:"channelId"`
	OnFailure    bool   `json:"onFailure,omitempty" doc:"An attempt fails with an error, or the flow pauses itself."`
	OnBadResult  bool   `json:"onBadResult,omitempty" doc:"The other side refuses a record."`
	OnSuccess    bool   `json:"onSuccess,omitempty"`
	OnDeadLetter bool   `json:"onDeadLetter,omitempty"`
	OnQuiet      bool   `json:"onQuiet,omitempty" doc:"The flow goes quiet, or comes back."`
}

type tick struct {
	key string
	on  *bool
}

func (n *Notification) ticks() []tick {
	return []tick{
		{"onFailure", &n.OnFailure}, {"onBadResult", &n.OnBadResult}, {"onSuccess", &n.OnSuccess},
		{"onDeadLetter", &n.OnDeadLetter}, {"onQuiet", &n.OnQuiet},
	}
}

func (r *reader) readNotificationSettings(keys map[string]*value) {
	f := r.flow
	r.readWhole(quietKey, keys, func(v *value, at place) { f.QuietAfterMinutes = r.amount(v, at, MaxQuietMinutes, false) })
	r.readWhole(autoPauseKey, keys, func(v *value, at place) { f.AutoPauseAfter = int(r.amount(v, at, maxAutoPauseAfter, true)) })
	r.readWhole(notificationsKey, keys, func(v *value, at place) { f.Notifications = r.notifications(v, at) })
}

// readWhole reads a setting if it is given. One with a fault is kept as it was written.
func (r *reader) readWhole(key string, keys map[string]*value, read func(*value, place)) {
	v, rest, errorsBefore := keys[key], &r.flow.unread, r.errors
	if v.kind == "" {
		return
	}
	if read(v, place{field: key}); r.errors > errorsBefore {
		rest.members = slices.Insert(rest.members, 0, member{key, v})
		delete(rest.repeated, key)
	}
}

func (r *reader) amount(v *value, at place, most float64, whole bool) float64 {
	n, err := strconv.ParseFloat(v.text, 64)
	if err == nil && n >= 0 && n <= most && (!whole || n == math.Trunc(n)) {
		return n
	}
	kind := "a number"
	if whole {
		kind = "a whole number"
	}
	r.fail(v.line, at, fmt.Sprintf("must be %s up to %.0f, or 0 for never", kind, most))
	return 0
}

func (r *reader) notifications(list *value, at place) (rows []Notification) {
	if len(list.members) > MaxNotifications {
		r.fail(list.line, at, fmt.Sprintf("%d notifications are more than the limit of %d", len(list.members), MaxNotifications))
		return nil
	}
	errorsBefore := r.errors
	for i, item := range list.members {
		if item.value.kind != jsonObject {
			r.fail(item.value.line, at.item(i), mustBe(jsonObject, item.value))
			continue
		}
		row := r.notification(item.value, at.item(i))
		if row.ChannelID != "" && slices.ContainsFunc(rows, func(other Notification) bool { return other.ChannelID == row.ChannelID }) {
			r.fail(item.value.line, at.item(i).key(channelKey), "the channel "+quoted(row.ChannelID)+" is listed twice; put its ticks in one row")
		}
		rows = append(rows, row)
	}
	if r.errors > errorsBefore {
		return nil
	}
	return rows
}

func notificationKeys() []key {
	keys := []key{{channelKey, jsonText, true}}
	for _, t := range new(Notification).ticks() {
		keys = append(keys, key{t.key, jsonBoolean, false})
	}
	return keys
}

func (r *reader) notification(object *value, at place) (row Notification) {
	given, rest := r.readKeys(object, at, notificationKeys())
	r.flow.lines[at] = object.line
	for _, t := range row.ticks() {
		*t.on = given[t.key].text == "true"
	}
	if row == (Notification{}) && rest.members == nil {
		r.fail(object.line, at, "sends nothing; set onFailure, onBadResult, onSuccess, onDeadLetter or onQuiet to true")
	}
	if row.OnQuiet && r.flow.QuietAfterMinutes == 0 {
		r.warn(object.line, at.key("onQuiet"), "the flow never counts as quiet; set "+quietKey)
	}
	row.ChannelID = given[channelKey].text
	return row
}

func (f *Flow) putNotificationSettings(root *value) {
	f.unread.put(root, notificationsKey, listOf(f.Notifications, Notification.value, nil))
	putAmount := func(key string, n float64) {
		if n != 0 || f.unread.repeated[key] {
			root.add(key, numberValue(n))
		}
	}
	putAmount(autoPauseKey, float64(f.AutoPauseAfter))
	putAmount(quietKey, f.QuietAfterMinutes)
}

func (n Notification) value() *value {
	object := &value{kind: jsonObject, members: []member{{channelKey, textValue(n.ChannelID)}}}
	for _, t := range n.ticks() {
		if *t.on {
			object.add(t.key, &value{kind: jsonBoolean, text: "true"})
		}
	}
	return object
}

func changedNotificationSettings(old, next *Flow) (keys []string) {
	if !slices.Equal(old.Notifications, next.Notifications) {
		keys = append(keys, notificationsKey)
	}
	if old.AutoPauseAfter != next.AutoPauseAfter {
		keys = append(keys, autoPauseKey)
	}
	if old.QuietAfterMinutes != next.QuietAfterMinutes {
		keys = append(keys, quietKey)
	}
	return keys
}
