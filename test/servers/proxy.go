package servers

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"testing"
)

// Proxy stands before a test's PostgreSQL database, and can lose the answer to a commit that worked.
type Proxy struct {
	// URL is that of the database, through the proxy.
	URL string

	upstream string
	armed    atomic.Bool
	lost     atomic.Int64
}

// Proxy listens on loopback until the test ends.
func (d Database) Proxy(t testing.TB) *Proxy {
	t.Helper()
	address, err := url.Parse(d.URL)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	p := &Proxy{upstream: address.Host}
	address.Host = listener.Addr().String()
	p.URL = address.String()
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(client)
		}
	}()
	return p
}

// LoseNextCommit cuts the connection on which the server next says that it has committed an insert.
func (p *Proxy) LoseNextCommit() { p.armed.Store(true) }

// Lost counts the answers that were lost.
func (p *Proxy) Lost() int { return int(p.lost.Load()) }

func (p *Proxy) relay(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", p.upstream)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client) // it ends with either side
	}()
	for buffer := make([]byte, 64<<10); ; {
		n, err := server.Read(buffer)
		answer := buffer[:n]
		if bytes.Contains(answer, []byte("INSERT 0")) && bytes.Contains(answer, []byte("COMMIT\x00")) && p.armed.Swap(false) {
			p.lost.Add(1)
			return
		}
		if _, unsent := client.Write(answer); err != nil || unsent != nil {
			return
		}
	}
}
