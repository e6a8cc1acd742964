package postgres

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"pinflow/engine"
	"pinflow/runtime/store"
)

const (
	pollEvery = time.Second
	// A NOTIFY makes commits wait for each other, so it is sent apart from them, and at most this often.
	notifyEvery = 10 * time.Millisecond
	// noticedTracks fit into a notification. The next poll finds any others.
	noticedTracks = 60
)

// notice is what one process tells the others. One that is lost only makes them wait for their next poll.
type notice struct {
	From      int64         `json:"from"`
	Documents bool          `json:"documents,omitempty"`
	Unclaimed bool          `json:"unclaimed,omitempty"`
	Tracks    []store.Track `json:"tracks,omitempty"`
}

func (n *notice) arrive(track store.Track) {
	if len(n.Tracks) < noticedTracks && !slices.Contains(n.Tracks, track) {
		n.Tracks = append(n.Tracks, track)
	}
}

// mailbox merges the notices that wait for one goroutine.
type mailbox struct {
	mu     sync.Mutex
	merged notice
	filled chan struct{}
}

func (m *mailbox) put(n notice) {
	if !n.Documents && !n.Unclaimed && n.Tracks == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.merged.Documents, m.merged.Unclaimed = m.merged.Documents || n.Documents, m.merged.Unclaimed || n.Unclaimed
	for _, track := range n.Tracks {
		m.merged.arrive(track)
	}
	select {
	case m.filled <- struct{}{}:
	default:
	}
}

func (m *mailbox) take() (n notice) {
	m.mu.Lock()
	defer m.mu.Unlock()
	n, m.merged = m.merged, notice{}
	return n
}

type news struct {
	in, out mailbox
	// versions are those of the kinds of documents, as the watcher knows them.
	versions map[store.Kind]int64
}

func (n *news) publish(what notice) { n.out.put(what) }
func (n *news) hear(what notice)    { n.in.put(what) }

func (s *Store) startNews(ctx context.Context) error {
	s.running.Go(s.notify)
	return s.read(ctx, func(t *txn) error { t.changedKinds(s.news.versions, &store.News{}); return nil })
}

func (s *Store) notify() {
	for {
		select {
		case <-s.news.out.filled:
		case <-s.life.Done():
			return
		}
		what := s.news.out.take()
		what.From = s.id
		payload, _ := json.Marshal(what) // plain values cannot fail
		ctx, cancel := context.WithTimeout(s.life, renewPatience)
		_, _ = s.pool.Exec(ctx, `SELECT pg_notify(current_schema(), $1)`, string(payload))
		cancel()
		time.Sleep(notifyEvery)
	}
}

// listen hears notices until ctx or the connection ends.
func (s *Store) listen(ctx context.Context) {
	config := s.pool.Config().ConnConfig
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `LISTEN `+pgx.Identifier{config.RuntimeParams["search_path"]}.Sanitize()); err != nil {
		return
	}
	for {
		heard, err := conn.WaitForNotification(ctx)
		if err != nil {
			return
		}
		var what notice
		if json.Unmarshal([]byte(heard.Payload), &what) == nil && what.From != s.id {
			s.news.hear(what)
		}
	}
}

// Watch implements store.Cluster, for one watcher at a time.
func (s *Store) Watch(tell func(store.News)) (stop func()) {
	ctx, cancel := context.WithCancel(s.life)
	var running sync.WaitGroup
	running.Go(func() {
		for tick := time.Tick(pollEvery); ctx.Err() == nil; {
			s.listen(ctx)
			select {
			case <-tick:
			case <-ctx.Done():
			}
		}
	})
	running.Go(func() {
		for tick := time.Tick(pollEvery); ; {
			select {
			case <-s.news.in.filled:
				tell(s.gather(ctx, false))
			case <-tick:
				tell(s.gather(ctx, true))
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// gather makes news of the notices that were heard, and in a poll of all that the tables say.
func (s *Store) gather(ctx context.Context, poll bool) store.News {
	heard := s.news.in.take()
	told := store.News{Tracks: heard.Tracks, Unclaimed: heard.Unclaimed}
	if !poll && !heard.Documents {
		return told
	}
	read, versions := told, maps.Clone(s.news.versions)
	err := s.read(ctx, func(t *txn) error {
		if t.changedKinds(versions, &read); poll {
			t.pollHolders(&read)
		}
		return nil
	})
	if err != nil {
		return told // the lease reports a database that is away
	}
	s.news.versions = versions
	return read
}

func (t *txn) changedKinds(known map[store.Kind]int64, told *store.News) {
	var kind store.Kind
	var version int64
	t.each(`SELECT kind, version FROM kinds`, nil, list(&kind, &version), func() {
		if known[kind] != version {
			known[kind], told.Kinds = version, append(told.Kinds, kind)
		}
	})
}

func (t *txn) pollHolders(told *store.News) {
	told.Counts = map[engine.NodeKey]engine.Counts{}
	var holders []engine.NodeKey
	var track store.Track
	var c engine.Counts
	t.now(`SELECT node, `+sums+` FROM counters GROUP BY node`, nil, append(list(&track.Holder), countFields(&c, nil)...), func() {
		if told.Counts[track.Holder] = c; c.Waiting > 0 {
			holders = append(holders, track.Holder)
		}
	})
	t.each(tracksOf+`SELECT holder, track FROM tracks`, list(bigints(holders)), list(&track.Holder, &track.Name), func() { told.Tracks = append(told.Tracks, track) })
}
