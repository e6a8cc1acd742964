package expression

import "time"

// WithClock gives a pool whose scopes read a simulated clock.
func (p *Pool) WithClock(now func() time.Time) *Pool {
	return &Pool{values: p.values, loadState: p.loadState, clock: now}
}

// Simulated reports whether the scope's clock is not the machine's.
func (s *Scope) Simulated() bool { return s.pool.clock != nil }

// Now is what now() gives.
func (s *Scope) Now() time.Time {
	if s.Simulated() {
		return s.pool.clock()
	}
	return time.Now()
}

func currentTime(env any) time.Time { return env.(*Scope).Now() }

func currentTimeIn(env, zone any) time.Time { return currentTime(env).In(zone.(*time.Location)) }
