package schedule

import (
	"iter"
	"slices"
	"time"
)

const (
	day = 24 * time.Hour
	// longestGap is more days than lie between two 29ths of February.
	longestGap = 9 * 366
)

// Calendar is the times at which a schedule is due.
type Calendar struct {
	Zone *time.Location
	// It has a length of step, or else rules.
	every time.Duration
	rules []rule
}

// rule matches times on the wall clock. Hours and minutes are sets of bits, and a day is its midnight in UTC.
type rule struct {
	hours, minutes uint64
	onDay          func(day time.Time) bool
}

func has(set uint64, n int) bool { return set&(1<<n) != 0 }

// After yields the times after one, in order and in UTC. It ends only if none is left.
func (c *Calendar) After(from time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		if c.every == 0 {
			c.walkDays(from, yield)
			return
		}
		for at := c.lastStep(from).Add(c.every); yield(at); {
			at = at.Add(c.every)
		}
	}
}

// lastStep counts from 1970, so that every process finds the same times.
func (c *Calendar) lastStep(at time.Time) time.Time {
	now, step := at.UnixMilli(), c.every.Milliseconds()
	return time.UnixMilli(now - (now%step+step)%step).UTC()
}

func (c *Calendar) walkDays(from time.Time, yield func(time.Time) bool) {
	year, month, date := from.In(c.Zone).Date()
	var times []time.Time
	// A time that the clocks skip moves ahead, perhaps into the next day. So each day's times wait for that day's.
	for wall, idle := time.Date(year, month, date-1, 0, 0, 0, 0, time.UTC), 0; idle < longestGap; wall, idle = wall.Add(day), idle+1 {
		ready := len(times)
		for _, r := range c.rules {
			if r.onDay(wall) {
				times, idle = c.appendDay(times, r, wall), 0
			}
		}
		slices.SortFunc(times, time.Time.Compare)
		for _, at := range times[:ready] {
			if at.After(from) {
				if from = at; !yield(at) {
					return
				}
			}
		}
		times = times[ready:]
	}
}

// appendDay adds the moments at which the zone's clocks show a rule's times on one day.
func (c *Calendar) appendDay(times []time.Time, r rule, midnight time.Time) []time.Time {
	before, after := c.offset(midnight.Add(-day)), c.offset(midnight.Add(2*day))
	for minute := range minutesPerDay {
		hour := minute / 60
		if !has(r.hours, hour) || !has(r.minutes, minute%60) {
			continue
		}
		wall := midnight.Add(time.Duration(minute) * time.Minute)
		early, late := wall.Add(-before), wall.Add(-after)
		switch {
		case before == after || c.offset(late) != after: // no change yet, or a time that is skipped
			times = append(times, early)
		case c.offset(early) != before:
			times = append(times, late)
		case has(r.hours, (hour+1)%24) || has(r.hours, (hour+23)%24): // shown twice, and part of a series of hours
			times = append(times, early, late)
		default:
			times = append(times, early)
		}
	}
	return times
}

func (c *Calendar) offset(at time.Time) time.Duration {
	_, seconds := at.In(c.Zone).Zone()
	return time.Duration(seconds) * time.Second
}

// Next gives the first time after one, or zero.
func (c *Calendar) Next(from time.Time) time.Time {
	for at := range c.After(from) {
		return at
	}
	return time.Time{}
}

// First gives up to count times after one.
func (c *Calendar) First(count int, from time.Time) []time.Time {
	times := make([]time.Time, 0, count)
	for at := range c.After(from) {
		if times = append(times, at); len(times) >= count {
			break
		}
	}
	return times
}

// span is some due times in a row.
type span struct {
	count       int64
	first, last time.Time
}

// between gives the times after one, up to and with another.
func (c *Calendar) between(from, until time.Time) (s span) {
	if c.every > 0 {
		first, last := c.Next(from), c.lastStep(until)
		if last.Before(first) {
			return s
		}
		return span{int64(last.Sub(first)/c.every) + 1, first, last}
	}
	for at := range c.After(from) {
		if at.After(until) {
			break
		}
		if s.count, s.last = s.count+1, at; s.count == 1 {
			s.first = at
		}
	}
	return s
}
