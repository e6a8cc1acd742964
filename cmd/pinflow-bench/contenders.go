package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed configs
var configs embed.FS

const (
	pinflowName  = "Pinflow"
	policyName   = "Pinflow with Policy"
	webhookName  = "Pinflow with Webhook"
	postgresName = "Pinflow on PostgreSQL"
	benthosName  = "Benthos"
	nodeRedName  = "Node-RED"
)

// contender is one engine under test.
type contender interface {
	name() string
	// prepare writes one of the three flows into dir. Only the relay has a sink.
	prepare(dir, flow, sinkURL string) error
	// transform is the command for a prepared transform. If it does not end by itself, its output is watched.
	transform() (c command, endsByItself bool)
	serve(port string) command
	ready(ctx context.Context, dir, address string) bool
}

// copyConfig writes an embedded file to path, with the sink's real address for the one in the flow.
func copyConfig(name, path, sinkURL string) error {
	config, err := configs.ReadFile("configs/" + name)
	if err != nil {
		return err
	}
	for _, placeholder := range []string{"http://127.0.0.1:9000/orders", "${SINK}"} {
		config = bytes.ReplaceAll(config, []byte(placeholder), []byte(sinkURL))
	}
	return os.WriteFile(path, config, 0o600)
}

type pinflow struct {
	binary  string
	env     []string
	token   string
	variant relayVariant
}

// relayVariant relays through a node of another type, which records all history, or on another store.
type relayVariant struct{ id, name string }

var relayVariants = []relayVariant{{"policy", policyName}, {"webhook", webhookName}, {"postgres", postgresName}}

func findPinflow(path string, env []string) (*pinflow, error) {
	binary, err := filepath.Abs(path)
	if err == nil {
		_, err = exec.LookPath(binary)
	}
	if err != nil {
		return nil, fmt.Errorf("no Pinflow binary (build it with `go build -o bin/pinflow ./cmd/pinflow`, or pass --pinflow): %w", err)
	}
	token := rand.Text()
	return &pinflow{binary: binary, token: token, env: append([]string{"PINFLOW_ADMIN_TOKEN=" + token}, env...)}, nil
}

func (p *pinflow) name() string { return cmp.Or(p.variant.name, pinflowName) }

func (p *pinflow) prepare(dir, flow, sinkURL string) error {
	if p.variant.id != "" && p.name() != postgresName {
		flow += "-" + p.variant.id
	}
	return copyConfig("pinflow-"+flow+".json", filepath.Join(dir, "flow.json"), sinkURL)
}

func (p *pinflow) transform() (command, bool) {
	return command{[]string{p.binary, "run", "flow.json"}, p.env}, true
}

func (p *pinflow) serve(port string) command {
	return command{[]string{p.binary, "serve", "--data", "data", "--listen", "127.0.0.1:" + port, "flow.json"}, p.env}
}

func (p *pinflow) ready(ctx context.Context, _, address string) bool {
	return p.get(ctx, "http://"+address+"/readyz", nil) == nil
}

// waiting gives how many records wait in the relay's Queue and in its Retry, or the Delay in its place.
func (p *pinflow) waiting(ctx context.Context, address string) (queued, retrying int, err error) {
	var status struct {
		Nodes map[string]struct {
			Waiting int `json:"waiting"`
		} `json:"nodes"`
	}
	err = p.get(ctx, "http://"+address+"/api/flows/relay/status", &status)
	return status.Nodes["queue"].Waiting, status.Nodes["retry"].Waiting + status.Nodes["delay"].Waiting, err
}

func (p *pinflow) get(ctx context.Context, url string, into any) error {
	return p.call(ctx, http.MethodGet, url, "", into)
}

func (p *pinflow) call(ctx context.Context, method, url, body string, into any) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+p.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s", method, url, response.Status)
	}
	if into == nil {
		return nil
	}
	return json.NewDecoder(response.Body).Decode(into)
}

type benthos struct{ binary string }

func (benthos) name() string { return benthosName }

func (benthos) prepare(dir, flow, sinkURL string) error {
	return copyConfig("benthos-"+flow+".yaml", filepath.Join(dir, "flow.yaml"), sinkURL)
}

func (b benthos) transform() (command, bool) { return b.serve("0"), true }

func (b benthos) serve(port string) command {
	return command{[]string{b.binary, "run", "flow.yaml"}, []string{"GOGC=400", "PORT=" + port}}
}

func (benthos) ready(ctx context.Context, _, address string) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	return err == nil && conn.Close() == nil
}

type nodeRed struct{ node, script string }

func (nodeRed) name() string { return nodeRedName }

func (nodeRed) prepare(dir, flow, sinkURL string) error {
	path := filepath.Join(dir, "flows.json")
	if err := copyConfig("node-red-"+flow+".json", path, sinkURL); err != nil {
		return err
	}
	return copyConfig("node-red-settings.js", filepath.Join(dir, "settings.js"), sinkURL)
}

func (n nodeRed) transform() (command, bool) { return n.serve("0"), false }

func (n nodeRed) serve(port string) command {
	return command{
		[]string{n.node, n.script, "--userDir", ".", "--settings", "./settings.js"},
		// Unlike Go programs, Node-RED would send calls to loopback through a configured proxy.
		[]string{"PORT=" + port, "no_proxy=127.0.0.1", "NO_PROXY=127.0.0.1"},
	}
}

// ready reads the log, because Node-RED listens before its routes exist.
func (nodeRed) ready(_ context.Context, dir, _ string) bool {
	log, err := os.ReadFile(filepath.Join(dir, logName))
	return err == nil && bytes.Contains(log, []byte("Started flows"))
}
