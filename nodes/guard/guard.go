// Package guard keeps calls to hosts that records name away from this machine
// and its networks. It judges the address that is really dialed, so neither an
// odd spelling nor a name that changes its answer gets past it.
package guard

import (
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
)

var (
	// reserved are the ranges that are not public and that netip has no test for.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/32"),
	}
	globalV6  = netip.MustParsePrefix("2000::/3")
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
)

// Public reports whether an address is one of the internet's. An IPv6 address
// that carries an IPv4 address is judged by that.
func Public(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	raw := addr.As16()
	switch {
	case nat64.Contains(addr):
		addr = netip.AddrFrom4([4]byte(raw[12:]))
	case sixToFour.Contains(addr):
		addr = netip.AddrFrom4([4]byte(raw[2:]))
	case addr.Is6() && !globalV6.Contains(addr):
		return false
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !within(reserved, addr)
}

func within(ranges []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// Refusal is the error of a dial that the guard stopped.
type Refusal struct{ Host string }

func (r *Refusal) Error() string {
	return "the host " + r.Host + " comes from record data and is a loopback, private or link-local address; to allow it, start Pinflow with --allow-host " + r.Host
}

// Guard knows the exceptions to the rule.
type Guard struct {
	names  []string
	ranges []netip.Prefix
}

// New makes a guard. Each allowed entry is a name or address, with or without a port, or a CIDR range.
func New(allowed []string) *Guard {
	g := &Guard{}
	for _, entry := range allowed {
		entry = strings.ToLower(strings.TrimSpace(entry))
		if prefix, err := netip.ParsePrefix(entry); err == nil {
			g.ranges = append(g.ranges, prefix)
		} else if addr, err := netip.ParseAddr(strings.Trim(entry, "[]")); err == nil {
			g.ranges = append(g.ranges, netip.PrefixFrom(addr, addr.BitLen()))
		} else {
			g.names = append(g.names, entry)
		}
	}
	return g
}

// Check gives a *Refusal unless a host may be dialed at the address that it resolved to.
func (g *Guard) Check(host, port string, addr netip.Addr) error {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	named := slices.Contains(g.names, host) || slices.Contains(g.names, net.JoinHostPort(host, port))
	if named || Public(addr) || within(g.ranges, addr.Unmap().WithZone("")) {
		return nil
	}
	return &Refusal{Host: host}
}

// Control gives the net.Dialer hook that checks each address of a host before it is dialed.
func (g *Guard) Control(host, port string) func(network, address string, _ syscall.RawConn) error {
	return func(_, address string, _ syscall.RawConn) error {
		resolved, err := netip.ParseAddrPort(address)
		if err != nil {
			return &Refusal{Host: host}
		}
		return g.Check(host, port, resolved.Addr())
	}
}
