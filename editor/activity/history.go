package activity

import (
	"time"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/runtime/deploy"
)

const (
	slotLength    = 10 * time.Second
	lateness      = time.Second
	slotsInMinute = int(time.Minute / slotLength)
	slotsInPoint  = 3
	pointCount    = 30
	slotCount     = pointCount * slotsInPoint
)

// slot is what a flow did in one slotLength.
type slot struct {
	received int64
	// failed counts attempts; gaveUp counts records that became dead letters or went back to their caller.
	failed, gaveUp int64
	// passed counts the records that holders are done with, without error.
	passed int64
	// waiting is the backlog at the slot's end.
	waiting int64
}

func (s *slot) add(other slot) {
	s.received += other.received
	s.failed += other.failed
	s.gaveUp += other.gaveUp
	s.passed += other.passed
	s.waiting = other.waiting
}

// history turns readings of a flow's counters into its timeline.
type history struct {
	timeline
	counts map[string]engine.Counts
}

// changeTo gives what happened since the last reading. Each hop starts at a source or holder and each failure
// that no Try catch took ends at one, so the nodes between them would only count the same things again.
func (h *history) changeTo(status deploy.Status, traitsOf func(node string) flows.Traits) (change slot) {
	counts := make(map[string]engine.Counts, len(h.counts))
	for id, node := range status.Nodes {
		// A flow that is not built has no traits; its counters must not look new once it is.
		counts[id] = node.Counts
		change.waiting += node.Waiting
		traits, before := traitsOf(id), h.counts[id]
		// A node whose type was changed counts from zero again.
		failed := max(node.Failed-before.Failed, 0)
		switch {
		case traits.Holder:
			change.gaveUp += max(node.GaveUp-before.GaveUp, 0)
			change.passed += max(node.Succeeded-before.Succeeded, 0)
		case traits.Source:
			change.gaveUp += failed
			change.received += max(node.Entered-before.Entered, 0)
		default:
			continue
		}
		change.failed += failed
	}
	h.counts = counts
	return change
}

// timeline is a ring of slots. Its times count from the sampler's start.
type timeline struct {
	slots      [slotCount]slot
	since, now time.Duration
	// endedBadly says that nothing has gone well since a record last failed for good.
	endedBadly bool
}

// slotAt gives the slot of a reading. The sampler's own, just after a slot's end, still belongs to that slot.
func slotAt(t time.Duration) int { return int((t - lateness) / slotLength) }

func (t *timeline) add(now time.Duration, change slot) {
	waiting := t.ago(0).waiting
	for i := max(slotAt(t.now)+1, slotAt(now)-slotCount+1); i <= slotAt(now); i++ {
		t.slots[i%slotCount] = slot{waiting: waiting}
	}
	t.now = now
	t.slots[slotAt(now)%slotCount].add(change)
	if change.gaveUp > 0 || change.failed == 0 && change.received+change.passed > 0 {
		t.endedBadly = change.gaveUp > 0
	}
}

// ago gives the slot so many before the current one.
func (t *timeline) ago(slots int) slot {
	return t.slots[(slotAt(t.now)+slotCount-slots)%slotCount]
}

// last sums the newest slots.
func (t *timeline) last(slots int) (sum slot) {
	for i := slots - 1; i >= 0; i-- {
		sum.add(t.ago(i))
	}
	return sum
}

// covers reports whether the flow was already watched so many slots ago.
func (t *timeline) covers(slots int) bool { return slotAt(t.now)-slots >= slotAt(t.since) }

func (t *timeline) rate() float64 {
	received := float64(t.last(slotsInMinute).received)
	// A few records in part of a minute say nothing about the rest of it.
	if slow := received / time.Minute.Seconds(); slow < 1 {
		return slow
	}
	span := min(t.now-time.Duration(slotAt(t.now)-slotsInMinute+1)*slotLength, max(t.now-t.since, slotLength))
	return received / span.Seconds()
}

// points groups the slots at fixed times, so that a finished point never changes.
func (t *timeline) points() (received, failed []int64) {
	received, failed = make([]int64, pointCount), make([]int64, pointCount)
	newest := slotAt(t.now)
	for i := range min(slotCount, newest+1) {
		if point := pointCount - 1 - (newest/slotsInPoint - (newest-i)/slotsInPoint); point >= 0 {
			received[point] += t.ago(i).received
			failed[point] += t.ago(i).failed
		}
	}
	return received, failed
}
