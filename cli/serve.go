package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	stdlog "log"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pinflow/editor"
	"pinflow/nodes"
	"pinflow/nodes/files"
	"pinflow/nodes/web"
	"pinflow/runtime/auth"
	"pinflow/runtime/store"
)

const defaultAddress = "127.0.0.1:8420"

type serveCommand struct {
	Data      string      `default:"data" placeholder:"DIR" help:"The data folder, made on first use. Default: ${default}."`
	Store     string      `placeholder:"URL" help:"A PostgreSQL database to keep everything in, which several processes can share. Default: a file in the data folder."`
	Listen    string      `default:"${address}" help:"Host and port to listen on; port 0 takes a free one."`
	Files     string      `placeholder:"DIR" help:"The only folder that file nodes reach. Default: files in the data folder."`
	PublicURL string      `name:"public-url" placeholder:"URL" help:"Where others reach this server, if it is behind a proxy or under a name of its own. It may have a path."`
	Demo      bool        `help:"Install a demo, if the data folder is empty and no flow files are given."`
	TLS       tlsFlags    `embed:""`
	Engine    engineFlags `embed:""`
	Flows     []string    `arg:"" optional:"" name:"flow" help:"Flow files. Each is deployed if it is new or has changed since it was last given."`

	public editor.PublicURL
}

func (*serveCommand) Help() string {
	return `Until you set a password, it prints a link that opens the editor. What was deployed before runs again. SIGTERM or Ctrl-C lets running records finish for up to 10 seconds; a second one ends at once.

PINFLOW_ADMIN_TOKEN sets the API's token; without it, a random one is kept in the data folder as admin-token. PINFLOW_SECRET_KEY (32 bytes, base64) encrypts secrets in place of the data folder's key file.

Examples:

	pinflow serve orders.json
	pinflow serve --data /var/lib/pinflow --listen :8420 --public-url https://flows.example.com`
}

func (c *serveCommand) Validate() error {
	if c.Data == "" {
		return errors.New("--data must name a folder")
	}
	if _, _, err := net.SplitHostPort(c.Listen); err != nil {
		return fmt.Errorf("--listen must be a host and a port, such as %s, not %q", defaultAddress, c.Listen)
	}
	var err error
	if c.public, err = editor.ParsePublicURL(c.PublicURL); err != nil {
		return fmt.Errorf("--public-url %w", err)
	}
	if c.TLS.Cert != "" && strings.HasPrefix(c.public.String(), "http://") {
		return errors.New("--public-url must start with https:// when --tls-cert is given")
	}
	if c.TLS.Cert != "" && c.Demo {
		return errors.New("--demo does not go with --tls-cert, as the demo calls this server over plain HTTP")
	}
	return nil
}

func parseWebAddress(flag, text string) (*url.URL, error) {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, wrongCall("%s must start with http:// or https:// and name a host", flag)
	}
	return address, nil
}

func (c *serveCommand) Run(p *program) error {
	// What can fail without the data folder comes first, so that it changes nothing.
	flowFiles, err := readFlowSet(p.catalogue(), c.Flows)
	if err != nil {
		return err
	}
	filesDir := cmp.Or(c.Files, filepath.Join(c.Data, "files"))
	if err := cmp.Or(c.TLS.load(), checkOutOfReach(filesDir, c.Data, c.TLS.Key)); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()

	ctx, cancel := untilSignal()
	defer cancel()
	folder := files.Options{Dir: filesDir, Stdin: os.Stdin, Stdout: os.Stdout}
	in, err := c.Engine.start(p, c.Data, c.Store, nodes.Options{Files: folder, PublicURL: c.PublicURL})
	if err != nil {
		return err
	}
	server, err := c.prepare(in, flowFiles, listener)
	if err == nil {
		err = serve(ctx, in, server, listener)
	}
	return errors.Join(err, stop(in, server))
}

// site is an HTTP server that is ready to serve.
type site struct {
	*http.Server
	users *auth.Auth
	links linkFile
}

// prepare deploys the files and makes the HTTP server. Until it serves, callers wait in the listener's backlog.
func (c *serveCommand) prepare(in *instance, flowFiles []flowFile, listener net.Listener) (*site, error) {
	token, err := adminToken(c.Data, in.log)
	if err != nil {
		return nil, err
	}
	if err := noteStore(c.Data, c.Store); err != nil {
		return nil, err
	}
	// Of the processes that start together with the same files, the first deploys them.
	if err := in.Store.InTurn(context.Background(), "start", func() error { return c.install(in, flowFiles, listener) }); err != nil {
		return nil, err
	}
	links, err := keepLinkFile(c.Data, c.editorURL(listener))
	if err != nil {
		return nil, err
	}
	users := auth.New(in.Store, links.Key)
	listenHost, _, _ := net.SplitHostPort(c.Listen)
	machine, _ := os.Hostname() // without one, the other names still work
	in.Flows.Begin()
	handler := editor.New(editor.Options{
		Runtime:    in.Runtime,
		Inbound:    web.NewRouter(in.Flows.Listeners),
		Auth:       users,
		AdminToken: token,
		PublicURL:  c.public,
		Hosts:      append([]string{listenHost, machine}, c.TLS.hosts()...),
		Version:    version(),
		Log:        in.log,
	})
	in.closers = append(in.closers, func() error { handler.Close(); return nil })
	// There is no write timeout, as a flow may take as long as it likes to answer.
	return &site{users: users, links: links, Server: &http.Server{
		Handler:           handler,
		TLSConfig:         c.TLS.config,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       5 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          stdlog.New(in.log.With().Str("level", "warn").Logger(), "", 0),
	}}, nil
}

// install deploys the files and the demo.
func (c *serveCommand) install(in *instance, flowFiles []flowFile, listener net.Listener) error {
	in.Store.CatchUp(context.Background())
	for _, file := range flowFiles {
		deployed, err := in.deploy(file)
		if _, waiting := errors.AsType[*store.RecordsWaitingError](err); waiting {
			return fmt.Errorf("%w; start without the file until they have gone out", err)
		}
		if err != nil {
			return err
		}
		if !deployed {
			in.log.Info().Str("file", file.path).Msg("Not deployed again, as the file has not changed")
		}
	}
	return in.startDemo(c.Demo, listener)
}

// editorURL gives where a browser finds the editor.
func (c *serveCommand) editorURL(listener net.Listener) string {
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return cmp.Or(c.public.String(), scheme(c.TLS.config)+net.JoinHostPort(host, port))
}

// serve answers requests until ctx ends.
func serve(ctx context.Context, in *instance, server *site, listener net.Listener) error {
	failed := make(chan error, 1)
	address := scheme(server.TLSConfig) + listener.Addr().String() // serving fills TLSConfig in
	go func() {
		if server.TLSConfig != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	in.log.Info().Str("url", address).Strs("flows", in.Flows.Deployed()).Msg("Ready")
	announceEditor(ctx, server.links, server.users, in.log)
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		in.log.Info().Msg("Stopping; a second signal ends at once")
		return nil
	}
}

// stop ends the requests, then the flows, then the store. There is no server after a failed start.
func stop(in *instance, server *site) error {
	ctx, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	if server != nil {
		if err := server.Shutdown(ctx); err != nil {
			in.log.Warn().Err(err).Msg("Some requests were not answered in time")
		}
		defer server.Close()
	}
	return errors.Join(in.Close(ctx), in.release())
}
