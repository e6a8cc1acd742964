package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const requestTimeout = 30 * time.Second

// serverFlags are the flags of the commands that work on a server.
type serverFlags struct {
	Server string `default:"http://${address}" help:"The server's URL."`
	Token  string `env:"PINFLOW_TOKEN,PINFLOW_ADMIN_TOKEN" help:"The API token. Default, for a server on this machine: admin-token in the data folder."`
	Data   string `default:"data" placeholder:"DIR" help:"The data folder in which to look for the token. Default: ${default}."`
}

// client calls a server's API.
type client struct {
	server *url.URL
	token  string
}

func (f *serverFlags) client() (*client, error) {
	server, err := parseWebAddress("--server", f.Server)
	if err != nil {
		return nil, err
	}
	if token := strings.TrimSpace(f.Token); token != "" {
		return &client{server, token}, nil
	}
	// The data folder's token belongs to this machine's server, and is sent to no other.
	if host := server.Hostname(); host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return nil, wrongCall("a server on another machine needs --token or PINFLOW_TOKEN")
	}
	token, err := readToken(f.Data)
	if err != nil {
		return nil, err
	}
	if token == "" {
		return nil, wrongCall("there is no token in %s; name the server's data folder with --data, or give --token", tokenPath(f.Data))
	}
	return &client{server, token}, nil
}

// get reads the JSON at a path under /api.
func (c *client) get(path string, query url.Values, into any) error {
	address := c.server.JoinPath("api", path)
	address.RawQuery = query.Encode()
	request, err := http.NewRequest(http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := (&http.Client{Timeout: requestTimeout}).Do(request)
	if err != nil {
		return fmt.Errorf("no answer from %s: %w", c.server.Redacted(), errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		var problem struct{ Detail string }
		// A proxy's error page has no detail, and then the status must do.
		_ = json.NewDecoder(response.Body).Decode(&problem)
		return fmt.Errorf("%s answered %d: %s", c.server.Redacted(), response.StatusCode,
			oneLine(cmp.Or(problem.Detail, http.StatusText(response.StatusCode))))
	}
	if err := json.NewDecoder(response.Body).Decode(into); err != nil {
		return fmt.Errorf("%s does not answer as Pinflow does: %w", c.server.Redacted(), err)
	}
	return nil
}
