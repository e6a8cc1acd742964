package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"pinflow/test/servers"
)

// server is `pinflow serve` in a folder of its own, across restarts. Its flow is the file flow.json.
type server struct {
	*process
	t     *testing.T
	dir   string
	flags []string
	// commandLine, if there is one, starts the server in place of the built binary.
	commandLine []string
	// url changes with each start, as the server takes a free port.
	url    string
	token  string
	client *http.Client
}

// serve starts a server on a new data folder, and waits until it is ready.
func serve(t *testing.T, flow string, flags ...string) *server {
	t.Helper()
	s := newServer(t, flags...)
	writeFile(t, s.dir, "flow.json", flow)
	s.start()
	return s
}

// newServer gives a server that has not been started.
func newServer(t *testing.T, flags ...string) *server {
	if onPostgres {
		flags = append(flags, "--store", servers.Postgres(t).URL)
	}
	transport := &http.Transport{MaxIdleConnsPerHost: clients}
	t.Cleanup(transport.CloseIdleConnections)
	return &server{t: t, dir: t.TempDir(), flags: flags, client: &http.Client{Transport: transport, Timeout: patience}}
}

// launch starts another process with the server's command line.
func (s *server) launch() *process {
	if s.commandLine != nil {
		return launchProgram(s.t, s.dir, s.commandLine[0], s.commandLine[1:]...)
	}
	return launch(s.t, s.dir, append([]string{"serve", "--listen", "127.0.0.1:0", "flow.json"}, s.flags...)...)
}

var readyLine = regexp.MustCompile(`"url":"([^"]+)".*"message":"Ready"`)

func (s *server) start() {
	s.t.Helper()
	s.client.CloseIdleConnections()
	s.process = s.launch()
	s.awaitReady()
}

func (s *server) awaitReady() {
	s.t.Helper()
	eventually(s.t, "the server is ready", func() bool { return s.hasEnded() || readyLine.MatchString(s.stderr.String()) })
	if s.hasEnded() {
		s.t.Fatal("the server did not start")
	}
	s.url = readyLine.FindStringSubmatch(s.stderr.String())[1]
	s.token = strings.TrimSpace(readFile(s.t, s.dir, "data", "admin-token"))
}

// stop ends the server cleanly.
func (s *server) stop() {
	s.t.Helper()
	s.client.CloseIdleConnections()
	s.signal(syscall.SIGTERM)
	s.exits(0)
}

type response struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// send makes a request with a JSON body. Headers are names and values in turn.
func (s *server) send(method, path, body string, headers ...string) (response, error) {
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	if err != nil {
		return response{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer, err := s.client.Do(request)
	if err != nil {
		return response{}, err
	}
	defer answer.Body.Close()
	data, err := io.ReadAll(answer.Body)
	return response{s.t, answer.StatusCode, answer.Header, string(data)}, err
}

// post sends a record to /in/orders.
func (s *server) post(payload string) response {
	s.t.Helper()
	r, err := s.send(http.MethodPost, "/in/orders", payload)
	must(s.t, err)
	return r
}

// call makes a request with the admin token.
func (s *server) call(method, path, body string, headers ...string) response {
	s.t.Helper()
	r, err := s.send(method, path, body, append(headers, "Authorization", "Bearer "+s.token)...)
	must(s.t, err)
	return r
}

func (s *server) get(path string) response {
	s.t.Helper()
	return s.call(http.MethodGet, path, "").ok()
}

// press posts to an action of the API, such as "orders/pause".
func (s *server) press(action string) {
	s.t.Helper()
	s.call(http.MethodPost, "/api/flows/"+action, "").ok()
}

// deploy saves a flow over the draft of "orders", and deploys it.
func (s *server) deploy(flow string) {
	s.t.Helper()
	s.call(http.MethodPut, "/api/flows/orders", flow, "If-Match", s.get("/api/flows/orders").header.Get("ETag")).ok()
	s.press("orders/deploy")
}

func (r response) is(status int) response {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("got status %d, want %d: %s", r.status, status, r.body)
	}
	return r
}

func (r response) ok() response {
	r.t.Helper()
	if r.status/100 != 2 {
		r.t.Fatalf("got status %d: %s", r.status, r.body)
	}
	return r
}

// asksToComeBack checks a refusal for the time being.
func (r response) asksToComeBack() {
	r.t.Helper()
	if r.is(http.StatusServiceUnavailable).header.Get("Retry-After") == "" {
		r.t.Fatalf("a 503 without Retry-After: %s", r.body)
	}
}

func decode[T any](r response) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.body), &value); err != nil {
		r.t.Fatalf("%v: %s", err, r.body)
	}
	return value
}

type counters struct{ Entered, Succeeded, Failed, Waiting, GaveUp, Purged int }

type flowStatus struct {
	State    string
	Revision int
	Nodes    map[string]counters
}

func (s *server) status(flow string) flowStatus {
	s.t.Helper()
	return decode[flowStatus](s.get("/api/flows/" + flow + "/status"))
}

// settled waits until no record waits in a flow, and gives its counters.
func (s *server) settled(flow string) (nodes map[string]counters) {
	s.t.Helper()
	eventually(s.t, "nothing waits in "+flow, func() bool {
		nodes = s.status(flow).Nodes
		for _, node := range nodes {
			if node.Waiting > 0 {
				return false
			}
		}
		return true
	})
	return nodes
}

// holdersBalance checks the equation that holds at any moment for holders of the flow "orders".
func (s *server) holdersBalance(holders ...string) {
	s.t.Helper()
	nodes := s.status("orders").Nodes
	for _, id := range holders {
		if n, found := nodes[id]; !found || n.Entered != n.Succeeded+n.Waiting+n.GaveUp+n.Purged {
			s.t.Fatalf("the counters of %s do not balance: %+v", id, nodes)
		}
	}
}

type deadLetter struct {
	ID, Flow, Node, FailedNode, RecordID, Error string
	Attempts                                    int
}

func (s *server) deadLetters() (all []deadLetter) {
	s.t.Helper()
	type page struct {
		Items []deadLetter
		Next  string
	}
	for query := (url.Values{"limit": {"100"}}); ; {
		next := decode[page](s.get("/api/deadletters?" + query.Encode()))
		if all = append(all, next.Items...); next.Next == "" {
			return all
		}
		query.Set("cursor", next.Next)
	}
}

// onlyDeadLetter gives the dead letter of a flow that must have made exactly one.
func (s *server) onlyDeadLetter() deadLetter {
	s.t.Helper()
	letters := s.deadLetters()
	equal(s.t, "dead letters", len(letters), 1)
	return letters[0]
}

func (s *server) payloadOf(letter deadLetter) string {
	s.t.Helper()
	return s.get("/api/deadletters/" + letter.ID + "/payload").body
}
