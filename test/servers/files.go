package servers

import (
	"maps"
	"net"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// FileServer is an SFTP or FTP server that can go down or stall.
type FileServer struct {
	// Kind is "sftp" or "ftp", as in the names of node types.
	Kind string
	// Dir is the local folder at which a node's relative paths start.
	Dir     string
	Address string

	settings map[string]any

	mu       sync.Mutex
	changed  *sync.Cond
	open     map[net.Conn]bool
	accepted int
	down     bool
	// allowance is how many more bytes may pass; negative is no limit.
	allowance int
	stalled   bool
}

func newFileServer(t testing.TB, kind string) (*FileServer, net.Listener) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	s := &FileServer{Kind: kind, Dir: t.TempDir(), Address: listener.Addr().String(), open: map[net.Conn]bool{}, allowance: -1}
	s.changed = sync.NewCond(&s.mu)
	t.Cleanup(func() {
		listener.Close()
		s.Stop()
	})
	return s, gatedListener{listener, s}
}

// Config gives the settings that reach the server, with more laid over them.
func (s *FileServer) Config(more map[string]any) map[string]any {
	all := maps.Clone(s.settings)
	maps.Copy(all, more)
	return all
}

// Write puts a file on the server.
func (s *FileServer) Write(t testing.TB, name, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(s.Dir, name)), 0o700))
	must(t, os.WriteFile(filepath.Join(s.Dir, name), []byte(content), 0o600))
}

// Stop drops all connections, and each new one until Start.
func (s *FileServer) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for conn := range s.open {
		conn.Close()
	}
	clear(s.open)
	s.down, s.allowance, s.stalled = true, -1, false
	s.changed.Broadcast()
}

// Start ends a Stop.
func (s *FileServer) Start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = false
}

// StallAfter lets so many more bytes pass, in either direction, and then none until Stop.
func (s *FileServer) StallAfter(bytes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.allowance = bytes
}

// Stalled reports whether bytes are being held back.
func (s *FileServer) Stalled() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stalled
}

// Connections counts those accepted so far, FTP's data connections included.
func (s *FileServer) Connections() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.accepted
}

func (s *FileServer) pass(bytes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.allowance >= 0 && s.allowance < bytes {
		s.allowance, s.stalled = 0, true
		s.changed.Wait()
	}
	if s.allowance > 0 {
		s.allowance -= bytes
	}
}

type gatedListener struct {
	net.Listener
	server *FileServer
}

func (l gatedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if l.server.admit(conn) {
			return gatedConn{conn, l.server}, nil
		}
		conn.Close()
	}
}

func (s *FileServer) admit(conn net.Conn) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accepted++
	s.open[conn] = true
	return !s.down
}

type gatedConn struct {
	net.Conn
	server *FileServer
}

func (c gatedConn) Read(into []byte) (int, error) {
	n, err := c.Conn.Read(into)
	c.server.pass(n)
	return n, err
}

func (c gatedConn) Write(data []byte) (int, error) {
	c.server.pass(len(data))
	return c.Conn.Write(data)
}

// serveEach handles each connection on a goroutine of its own, and has the test wait for them at its end.
func (s *FileServer) serveEach(t testing.TB, listener net.Listener, serve func(net.Conn)) {
	var running sync.WaitGroup
	running.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			running.Go(func() {
				defer conn.Close()
				serve(conn)
			})
		}
	})
	t.Cleanup(func() {
		listener.Close()
		s.Stop()
		running.Wait()
	})
}
