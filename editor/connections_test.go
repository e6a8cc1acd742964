package editor_test

import (
	"encoding/json"
	"strings"
	"testing"

	"pinflow/test/servers"
)

func TestATypedPasswordIsTestedOnlyAtItsOwnDestination(t *testing.T) {
	s, own, other := start(t), servers.FTP(t, servers.FTPOptions{}), servers.FTP(t, servers.FTPOptions{})
	config, _ := json.Marshal(own.Config(map[string]any{"Path": "a.json"}))
	s.call("PUT /api/flows/f", chain("f", in, `{"id":"up","type":"ftp-out","config":`+string(config)+`}`, throw))
	s.call("POST /api/flows/f/nodes/up/test", "").is(200, "ok", "true")
	s.call("POST /api/flows/f/nodes/in/test", "").fails(422, "INVALID")
	s.call("POST /api/flows/f/nodes/none/test", "").fails(404, "NOT_FOUND")

	draft := s.call("GET /api/flows/f", "")
	s.call("PUT /api/flows/f", strings.ReplaceAll(draft.body, own.Address, other.Address), "If-Match", draft.etag()).is(200)
	s.call("POST /api/flows/f/nodes/up/test", "").fails(422, "INVALID", "errors.0.field", "Connection")
	if other.Connections() != 0 || strings.Contains(draft.body, servers.Password) {
		t.Fatalf("%d connections, and the draft is %s", other.Connections(), draft.body)
	}
}
