package activity

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pinflow/engine/record"
	"pinflow/runtime/deploy"
)

// Health is how a flow is doing.
type Health string

// The healths, from harmless to worst.
const (
	Off      Health = "Off"
	Idle     Health = "Idle"
	Healthy  Health = "Healthy"
	Backlog  Health = "Backlog"
	Retrying Health = "Retrying"
	Failing  Health = "Failing"
	Failed   Health = "Failed"
)

// smallestGrowth keeps the few records that are always under way in a busy flow from looking like a backlog.
const smallestGrowth = 20

// retries are the records that wait in a holder for another attempt.
type retries struct {
	node    string
	waiting int64
	cause   *record.Error
}

func judge(status deploy.Status, past *timeline, retrying retries) (Health, string) {
	switch status.State {
	case deploy.Draft:
		return Off, "Not deployed"
	case deploy.Stopped:
		return Off, "Takes no records until it is resumed"
	case deploy.Paused:
		if pause := status.AutoPause; pause != nil {
			return Failed, fmt.Sprintf("Paused itself after %d failures in a row", pause.Failures)
		}
		return Off, "Delivers nothing until it is resumed"
	case deploy.Failed:
		return Failed, status.Error
	}
	minute := past.last(slotsInMinute)
	switch {
	case minute.gaveUp > 0:
		return Failing, records(minute.gaveUp) + " failed for good in the last minute"
	case retrying.cause != nil:
		cause, _, _ := strings.Cut(retrying.cause.Error(), "\n")
		return Retrying, fmt.Sprintf("%s in %s: %.200s", records(retrying.waiting), retrying.node, cause)
	}
	if reason := backlog(status, past); reason != "" {
		return Backlog, reason
	}
	switch quarter := past.last(slotCount); {
	case past.endedBadly:
		return Failing, "The last record failed for good"
	case minute.failed > 0:
		return Healthy, "Recovered from failures in the last minute"
	case minute.received > 0:
		return Healthy, records(minute.received) + " in the last minute, none failed"
	case minute.passed > 0 || minute.waiting > 0:
		return Healthy, "Working off what waited"
	case quarter.received > 0:
		return Idle, "No records in the last minute"
	case past.covers(slotCount):
		return Idle, "No records in the last 15 minutes"
	}
	return Idle, "No records since it started"
}

// backlog says why records pile up, if they do.
func backlog(status deploy.Status, past *timeline) string {
	for _, id := range slices.Sorted(maps.Keys(status.Nodes)) {
		if node := status.Nodes[id]; node.Paused && node.Waiting > 0 {
			return fmt.Sprintf("%s is paused and holds %s", id, records(node.Waiting))
		}
	}
	if !past.covers(slotsInMinute) {
		return ""
	}
	now, between, before := past.ago(0).waiting, past.ago(slotsInMinute/2).waiting, past.ago(slotsInMinute).waiting
	switch {
	case now > between && between > before && now-before >= smallestGrowth:
		return "Grew by " + records(now-before) + " in the last minute"
	case now > 0 && before > 0 && past.last(slotsInMinute).passed == 0:
		return records(now) + " waiting, and none left in the last minute"
	}
	return ""
}

func records(n int64) string {
	if n == 1 {
		return "1 record"
	}
	return grouped(n) + " records"
}

// grouped writes 12345 as 12,345.
func grouped(n int64) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
