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
	From      int64 `json:"from"`
	Documents bool  `json:"documents,omitempty"`
	Unclaimed bool  `json:"unclaimed,omitempty"`
	// Poll says that a process has left or the lead has changed, so that anything may be new.
	Poll   bool          `json:"poll,omitempty"`
	Tracks []store.Track `json:"tracks,omitempty"`
}

func (n *notice) arrive(track store.Track) {
	if len(n.Tracks) < noticedTracks && !slices.Contains(n.Tracks, track) {
		n.Tracks = append(n.Tracks, track)
	}
}

// signal wakes one goroutine, once for all that was raised since it last woke.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// await reports false once ctx has ended.
func (s signal) await(ctx context.Context) bool {
	select {
	case <-s:
		return true
	case <-ctx.Done():
		return false
	}
}

// mailbox merges the notices that wait for one goroutine.
type mailbox struct {
	mu     sync.Mutex
	merged notice
	filled signal
}

func (m *mailbox) put(n notice) {
	if !n.Documents && !n.Unclaimed && !n.Poll && n.Tracks == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.merged.Documents, m.merged.Unclaimed = m.merged.Documents || n.Documents, m.merged.Unclaimed || n.Unclaimed
	m.merged.Poll = m.merged.Poll || n.Poll
	for _, track := range n.Tracks {
		m.merged.arrive(track)
	}
	m.filled.raise()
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
	// asks takes a channel that the watcher closes once it has caught up.
	asks chan chan struct{}
}

func newNews() news {
	return news{in: mailbox{filled: newSignal()}, out: mailbox{filled: newSignal()}, versions: map[store.Kind]int64{}, asks: make(chan chan struct{})}
}

func (n *news) publish(what notice) { n.out.put(what) }
func (n *news) hear(what notice)    { n.in.put(what) }

func (s *Store) startNews(ctx context.Context) error {
	s.running.Go(s.notify)
	return s.read(ctx, func(t *txn) error { t.changedKinds(s.news.versions, &store.News{}); return nil })
}

const notify = `SELECT pg_notify(current_schema(), $1)`

func (s *Store) signed(what notice) string {
	what.From = s.id
	payload, _ := json.Marshal(what) // plain values cannot fail
	return string(payload)
}

func (s *Store) notify() {
	for s.news.out.filled.await(s.life) {
		ctx, cancel := context.WithTimeout(s.life, renewPatience)
		_, _ = s.pool.Exec(ctx, notify, s.signed(s.news.out.take()))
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
			if s.news.hear(what); what.Poll {
				s.lease.hurry.raise()
			}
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
				tell(s.gather(ctx))
			case <-tick:
				s.news.hear(notice{Poll: true})
			case told := <-s.news.asks:
				s.news.hear(notice{Documents: true})
				tell(s.gather(ctx))
				close(told)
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

// CatchUp implements store.Cluster.
func (s *Store) CatchUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, renewPatience)
	defer cancel()
	told := make(chan struct{})
	select {
	case s.news.asks <- told:
		signal(told).await(ctx)
	case <-ctx.Done():
	}
}

// gather makes news of the notices that were heard, and in a poll of all that the tables say.
func (s *Store) gather(ctx context.Context) store.News {
	heard := s.news.in.take()
	told := store.News{Tracks: heard.Tracks, Unclaimed: heard.Unclaimed}
	if !heard.Poll && !heard.Documents {
		return told
	}
	// The watcher must learn in time that this process no longer leads.
	ctx, cancel := context.WithTimeout(ctx, renewPatience)
	defer cancel()
	read, versions := told, maps.Clone(s.news.versions)
	err := s.read(ctx, func(t *txn) error {
		if t.changedKinds(versions, &read); heard.Poll {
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
