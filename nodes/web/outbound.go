package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/netip"
	"time"

	"pinflow/nodes/breaker"
	"pinflow/nodes/guard"
	"pinflow/nodes/pace"
)

// OutboundOptions are the server's settings for calls.
type OutboundOptions struct {
	// AllowHosts may be called even if record data names them and they are not public.
	AllowHosts []string
	// Breakers are the server's; nil gives a set of its own.
	Breakers *breaker.Set
	// Authorities take the place of the system's, if they are set.
	Authorities *x509.CertPool
	// Resolve takes the place of the system's resolver, if it is set.
	Resolve func(ctx context.Context, host string) (netip.Addr, error)
}

// Outbound is what all HTTP client and Webhook nodes share, and what outlasts deploys: connections, breakers and rates.
type Outbound struct {
	// Calls to hosts from record data have connections of their own, since only a new connection is checked.
	trusted, guarded *http.Transport
	// webhooks keeps connections to many hosts.
	webhooks *http.Transport
	breakers *breaker.Set
	pacers   *pace.Set
	resolve  func(ctx context.Context, host string) (netip.Addr, error)
}

// NewOutbound opens no connection yet.
func NewOutbound(options OutboundOptions) *Outbound {
	o := &Outbound{resolve: options.Resolve, breakers: cmp.Or(options.Breakers, &breaker.Set{}), pacers: pace.NewSet()}
	// The guarded transport uses no proxy, which would resolve names out of the guard's sight.
	o.trusted, o.guarded = o.transport(nil), o.transport(guard.New(options.AllowHosts))
	o.trusted.TLSClientConfig, o.guarded.TLSClientConfig = &tls.Config{RootCAs: options.Authorities}, &tls.Config{RootCAs: options.Authorities}
	o.trusted.Proxy = http.ProxyFromEnvironment
	o.webhooks = o.transport(nil)
	o.webhooks.Proxy, o.webhooks.MaxIdleConns, o.webhooks.MaxIdleConnsPerHost = http.ProxyFromEnvironment, 4096, 4096
	o.webhooks.WriteBufferSize, o.webhooks.TLSClientConfig = 4<<10, &tls.Config{RootCAs: options.Authorities}
	return o
}

// Close closes the connections that are not in use.
func (o *Outbound) Close() {
	o.trusted.CloseIdleConnections()
	o.guarded.CloseIdleConnections()
	o.webhooks.CloseIdleConnections()
}

func (o *Outbound) transport(g *guard.Guard) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			return o.dial(ctx, network, address, g)
		},
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		TLSHandshakeTimeout:    30 * time.Second,
		MaxIdleConns:           512,
		MaxIdleConnsPerHost:    256,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
		// Most requests then go out in one write.
		WriteBufferSize:    20 << 10,
		DisableCompression: true,
	}
}

func (o *Outbound) dial(ctx context.Context, network, address string, g *guard.Guard) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	// A dial goes on after its call has ended, so it needs a limit of its own.
	dialer := net.Dialer{Timeout: time.Minute}
	if g != nil {
		dialer.Control = g.Control(host, port)
	}
	if o.resolve != nil && net.ParseIP(host) == nil {
		addr, err := o.resolve(ctx, host)
		if err != nil {
			return nil, err
		}
		address = net.JoinHostPort(addr.String(), port)
	}
	return dialer.DialContext(ctx, network, address)
}
