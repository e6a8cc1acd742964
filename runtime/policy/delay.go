package policy

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	fixed       = "fixed"
	linear      = "linear"
	exponential = "exponential"

	longestDelayMs = 30 * 24 * 60 * 60 * 1000
)

func (c *checker) delay(at string, d *Delay) {
	c.choose(at+".type", &d.Type, fixed, linear, exponential)
	number := func(name string, value **float64, usual, least, most float64, types ...string) {
		if !slices.Contains(types, d.Type) {
			if *value != nil {
				c.fail(at+"."+name, "does not apply to the type %s", d.Type)
			}
			return
		}
		if *value = cmp.Or(*value, &usual); **value < least || **value > most {
			c.fail(at+"."+name, "must be from %.0f to %.0f", least, most)
		}
	}
	number("delayMs", &d.DelayMs, 5000, 0, longestDelayMs, fixed)
	number("initialDelayMs", &d.InitialDelayMs, 1000, 0, longestDelayMs, linear, exponential)
	number("incrementMs", &d.IncrementMs, 500, 0, longestDelayMs, linear)
	number("multiplier", &d.Multiplier, 2, 1, 1000, exponential)
	number("maxDelayMs", &d.MaxDelayMs, 30000, 0, longestDelayMs, exponential)
}

// before gives the delay before a record's retry, counting from 0.
func (d *Delay) before(index int64) time.Duration {
	var ms float64
	switch {
	case d.Type == fixed:
		ms = *d.DelayMs
	case d.Type == linear:
		ms = min(*d.InitialDelayMs+float64(index)**d.IncrementMs, longestDelayMs)
	case *d.InitialDelayMs > 0: // zero times infinity is no number
		ms = min(*d.InitialDelayMs*math.Pow(*d.Multiplier, float64(index)), *d.MaxDelayMs)
	}
	return time.Duration(ms * float64(time.Millisecond))
}
