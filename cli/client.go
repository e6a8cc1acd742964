package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"pinflow/flows"
)

const requestTimeout = 30 * time.Second

// serverFlags are the flags of the commands that work on a server.
type serverFlags struct {
	Server string `default:"http://${address}" help:"The server's URL."`
	Token  string `env:"PINFLOW_TOKEN,PINFLOW_ADMIN_TOKEN" help:"The API token. Default, for a server on this machine: admin-token in the data folder."`
	Data   string `default:"data" placeholder:"DIR" help:"The data folder in which to look for the token. Default: ${default}."`
	CACert string `name:"ca-cert" placeholder:"FILE" help:"Trust this certificate (PEM) for an https server: its own, or that of whoever signed it."`
}

// client calls a server's API.
type client struct {
	server *url.URL
	token  string
	http   *http.Client
}

func (f *serverFlags) client() (*client, error) {
	server, err := parseWebAddress("--server", f.Server)
	if err != nil {
		return nil, err
	}
	caller, err := trusting(f.CACert)
	if err != nil {
		return nil, err
	}
	if token := strings.TrimSpace(f.Token); token != "" {
		return &client{server, token, caller}, nil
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
	return &client{server, token, caller}, nil
}

// get reads the JSON at a path under /api.
func (c *client) get(path string, query url.Values, into any) error {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	return c.call(ctx, http.MethodGet, path, query, nil, into)
}

// post has no time limit, since its work grows with the selection.
func (c *client) post(path string, body, into any) error {
	return c.call(context.Background(), http.MethodPost, path, nil, body, into)
}

func (c *client) call(ctx context.Context, method, path string, query url.Values, body, into any) error {
	answer, err := c.open(ctx, method, path, query, body)
	if err != nil {
		return err
	}
	defer answer.Close()
	if err := json.NewDecoder(answer).Decode(into); err != nil {
		return fmt.Errorf("%s does not answer as Pinflow does: %w", c.server.Redacted(), err)
	}
	return nil
}

// open gives the body of a call that succeeded.
func (c *client) open(ctx context.Context, method, path string, query url.Values, body any) (io.ReadCloser, error) {
	address := c.server.JoinPath("api", path)
	address.RawQuery = query.Encode()
	var sent bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&sent).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), &sent)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if unknown, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return nil, fmt.Errorf("%s is not trusted: %w; name its certificate with --ca-cert", c.server.Redacted(), unknown)
	}
	if err != nil {
		return nil, fmt.Errorf("no answer from %s: %w", c.server.Redacted(), errors.Unwrap(err))
	}
	if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	defer response.Body.Close()
	var problem struct {
		Detail string
		Errors flows.Problems
	}
	// A proxy's error page has no detail, and then the status must do.
	_ = json.NewDecoder(response.Body).Decode(&problem)
	err = fmt.Errorf("%s answered %d: %s", c.server.Redacted(), response.StatusCode,
		oneLine(cmp.Or(problem.Detail, http.StatusText(response.StatusCode))))
	if response.StatusCode == http.StatusUnprocessableEntity {
		err = wrongCallError{&invalidError{err, problem.Errors}}
	}
	return nil, err
}

// invalidError is a server's refusal of what it was sent.
type invalidError struct {
	error
	problems flows.Problems
}
