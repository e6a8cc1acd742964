package breaker

import (
	"container/list"
	"sync"
)

// maxUnused bounds the breakers that are remembered while nobody holds them,
// since records can name any number of destinations.
const maxUnused = 1024

type key struct {
	destination string
	Settings
}

// Set owns the breakers of one server. Its zero value is ready for use.
type Set struct {
	mu      sync.Mutex
	members map[key]*member
	// unused lists the keys that nobody holds, the longest unused first.
	unused list.List
}

type member struct {
	breaker *Breaker
	holders int
	place   *list.Element
}

// Hold gives the breaker for a destination (scheme://host:port), which the set
// keeps at least until Release. It is nil if the settings ask for none.
func (s *Set) Hold(destination string, settings Settings) *Breaker {
	if settings.Failures == 0 {
		return nil
	}
	k := key{destination, settings}
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.members[k]
	if m == nil {
		if s.members == nil {
			s.members = map[key]*member{}
		}
		m = &member{breaker: newBreaker(k)}
		s.members[k] = m
	} else if m.holders == 0 {
		s.unused.Remove(m.place)
	}
	m.holders++
	return m.breaker
}

// Release ends one Hold.
func (s *Set) Release(b *Breaker) {
	if b == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.members[b.key]
	if m.holders--; m.holders > 0 {
		return
	}
	m.place = s.unused.PushBack(&b.key)
	if s.unused.Len() > maxUnused {
		delete(s.members, *s.unused.Remove(s.unused.Front()).(*key))
	}
}
