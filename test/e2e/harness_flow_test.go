package e2e

import (
	"encoding/json"
	"strings"
	"testing"
)

type config map[string]any

type node struct {
	ID     string `json:"id"`
	Type   string `json:"type"`
	Config config `json:"config,omitempty"`
}

type wire struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// flowOf writes the flow "orders". A path such as "in queue retry.MaxRetries log" wires
// each node to the next, from Output unless it names another pin.
func flowOf(nodes []node, paths ...string) string {
	wires := []wire{}
	for _, path := range paths {
		steps := strings.Fields(path)
		for i, from := range steps[:len(steps)-1] {
			if !strings.Contains(from, ".") {
				from += ".Output"
			}
			to, _, _ := strings.Cut(steps[i+1], ".")
			wires = append(wires, wire{from, to + ".Input"})
		}
	}
	data, err := json.MarshalIndent(config{"format": 1, "id": "orders", "name": "Orders", "nodes": nodes, "wires": wires}, "", " ")
	if err != nil {
		panic(err)
	}
	return string(data)
}

func httpIn() node { return node{"in", "http-in", config{"Path": "orders"}} }

func retry(id string, times, milliseconds int) node {
	return node{id, "retry", config{"MaxRetries": times, "DeltaMilliseconds": milliseconds}}
}

// sendTo is an Http client without a breaker, so that every attempt reaches the target.
func sendTo(id string, g *target) node {
	return node{id, "http-client", config{"Url": g.url, "BreakerFailures": 0}}
}

// mainJob is in → queue → retry → send, with MaxRetries → log.
func mainJob(retry, send node) string {
	log := node{"log", "log", config{"Message": "Gave up on {{ payload.id }}: {{ error.message }}"}}
	return flowOf([]node{httpIn(), {ID: "queue", Type: "queue"}, retry, send, log}, "in queue retry send", "retry.MaxRetries log")
}

// serveMainJob serves the main job with the shortest delay between attempts.
func serveMainJob(t *testing.T, g *target, retries int, flags ...string) *server {
	t.Helper()
	return serve(t, mainJob(retry("retry", retries, 500), sendTo("send", g)), flags...)
}

// sampleFlow reads a flow from testdata, and points it at a target.
func sampleFlow(t *testing.T, name string, g *target) string {
	t.Helper()
	return strings.ReplaceAll(readFile(t, "testdata", "flows", name+".json"), "http://127.0.0.1:9000/orders", g.url)
}
