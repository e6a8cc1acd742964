package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"
)

// exampleFile is a flow from flows/examples.
type exampleFile struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	Name   string `json:"name"`
	Nodes  []node `json:"nodes"`
	Wires  []wire `json:"wires"`
}

// patient are the settings of a Retry that outlasts any outage of a test.
var patient = config{"Strategy": nil, "MaxRetries": 1000, "DeltaMilliseconds": 500}

func readExample(t *testing.T, name string) (flow exampleFile) {
	t.Helper()
	must(t, json.Unmarshal([]byte(readFile(t, "../../flows/examples", name+".json")), &flow))
	return flow
}

// with gives the file with some settings of its nodes changed. A nil value removes one.
func (e exampleFile) with(t *testing.T, changes map[string]config) string {
	t.Helper()
	for _, n := range e.Nodes {
		maps.Copy(n.Config, changes[n.ID])
		maps.DeleteFunc(n.Config, func(_ string, value any) bool { return value == nil })
	}
	data, err := json.Marshal(e)
	must(t, err)
	return string(data)
}

// standIn starts a server in the place of NAME.example.com, and gives the flow that calls it.
func standIn(t *testing.T, flow, name string, handler http.Handler) string {
	listener := httptest.NewServer(handler)
	t.Cleanup(listener.Close)
	return regexp.MustCompile(`https://`+name+`\.example\.com`).ReplaceAllLiteralString(flow, listener.URL)
}
