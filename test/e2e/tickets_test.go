package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pinflow/test/servers"
)

type ticket struct {
	ID        int       `json:"id"`
	Subject   string    `json:"subject"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// helpdesk lists the tickets that have changed since a time, ten to a page.
type helpdesk struct {
	// trouble is the status of every page past the second, or hangs.
	trouble, troubled, listed atomic.Int64

	mutex   sync.Mutex
	tickets []ticket
}

const hangs = -1

func (h *helpdesk) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	after, _ := strconv.Atoi(query.Get("after"))
	since, err := time.Parse(time.RFC3339, query.Get("since"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if trouble := h.trouble.Load(); trouble != 0 && after >= 20 {
		if h.troubled.Add(1); trouble == hangs {
			<-r.Context().Done()
		}
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	page := []ticket{}
	for _, next := range h.tickets[after:] {
		if len(page) < 10 && !next.UpdatedAt.Before(since) {
			page = append(page, next)
		}
	}
	if h.listed.Add(int64(len(page))); len(page) == 10 {
		query.Set("after", strconv.Itoa(page[9].ID))
		w.Header().Set("Link", fmt.Sprintf(`<http://%s/tickets?%s>; rel="next"`, r.Host, query.Encode()))
	}
	_ = json.NewEncoder(w).Encode(config{"tickets": page})
}

func (h *helpdesk) change(id int, subject string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.tickets[id-1] = ticket{id, subject, time.Now().UTC()}
}

func (h *helpdesk) subjects() (all []string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, next := range h.tickets {
		all = append(all, next.Subject)
	}
	return all
}

func TestNoTicketIsMissedThroughOutagesAndAKill(t *testing.T) {
	t.Parallel()
	desk, postgres := &helpdesk{}, servers.OwnPostgres(t)
	for id := 1; id <= 45; id++ {
		desk.tickets = append(desk.tickets, ticket{id, fmt.Sprint("it's ", id), time.Now().Add(-time.Hour).UTC()})
	}
	db := postgres.Database(t)
	db.Run(t, "CREATE TABLE tickets (id bigint PRIMARY KEY, subject text, updated_at timestamptz)")
	s := serve(t, standIn(t, readExample(t, "ticket-sync").with(t, map[string]config{
		"every-5-min": {"EverySeconds": nil, "Cron": byHand().Config["Cron"]},
		"retry":       patient, "save": {"Connection": db.URL, "BreakerFailures": 0},
	}), "helpdesk", desk))
	const schedule = "ticket-sync/nodes/every-5-min/run"
	ends := func(attempts int, result string) {
		t.Helper()
		var runs []attempt
		eventually(t, "the run ends", func() bool {
			runs = decode[struct{ Items []attempt }](s.get("/api/flows/" + schedule + "s")).Items
			return len(runs) == attempts && runs[0].Result != "Running"
		})
		equal(t, "the run's result", runs[0].Result, result)
	}
	isInSync := func() {
		t.Helper()
		s.settled("ticket-sync")
		equal(t, "the table", strings.Join(db.Column(t, "SELECT subject FROM tickets ORDER BY id"), ","), strings.Join(desk.subjects(), ","))
	}

	desk.trouble.Store(http.StatusServiceUnavailable)
	s.press(schedule)
	ends(1, "Failure")

	desk.trouble.Store(hangs)
	s.press(schedule)
	eventually(t, "the third page hangs", func() bool { return desk.troubled.Load() == 2 })
	s.kill()
	desk.trouble.Store(0)
	desk.change(3, "changed during the crash")
	postgres.Stop(t)
	s.start()
	ends(3, "Data")

	// The older versions of these still wait for the database.
	desk.change(7, "changed later")
	desk.change(44, "changed later too")
	desk.listed.Store(0)
	s.press(schedule)
	ends(4, "Data")
	if listed := desk.listed.Load(); listed > 3 {
		t.Errorf("a later run fetched %d tickets, and 3 have changed", listed)
	}
	postgres.Start(t)
	isInSync()
}
