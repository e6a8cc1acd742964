package auth

import (
	"fmt"
	"maps"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Each source, and all of them together, may try so many passwords at once, and then one in each period.
const (
	sourceBurst, sourcePeriod = 5, 15 * time.Second
	totalBurst, totalPeriod   = 30, 2 * time.Second
)

// TooManyGuessesError refuses a password without looking at it.
type TooManyGuessesError struct{ Seconds int }

func (e *TooManyGuessesError) Error() string {
	return fmt.Sprintf("there were too many wrong passwords; try again in %d s", e.Seconds)
}

type guesses struct {
	mu    sync.Mutex
	total *rate.Limiter
	// sources stays small: one enters only within the total rate, and leaves once it has rested.
	sources map[string]*rate.Limiter
}

func newGuesses() guesses {
	return guesses{total: rate.NewLimiter(rate.Every(totalPeriod), totalBurst), sources: map[string]*rate.Limiter{}}
}

func (g *guesses) take(source string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.sources, func(_ string, l *rate.Limiter) bool { return l.Tokens() >= sourceBurst })
	own := g.sources[source]
	if own == nil {
		own = rate.NewLimiter(rate.Every(sourcePeriod), sourceBurst)
	}
	if wait := max(secondsUntilAllowed(own), secondsUntilAllowed(g.total)); wait > 0 {
		return &TooManyGuessesError{Seconds: wait}
	}
	own.Allow()
	g.total.Allow()
	g.sources[source] = own
	return nil
}

func secondsUntilAllowed(l *rate.Limiter) int {
	return int(math.Ceil((1 - l.Tokens()) / float64(l.Limit())))
}

// forgive takes back one guess and no more, or a user could clear their guesses at other accounts by signing in to their own.
func (g *guesses) forgive(source string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if own := g.sources[source]; own != nil {
		own.AllowN(time.Now(), -1)
	}
}
