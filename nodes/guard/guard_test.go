package guard

import (
	"net/netip"
	"testing"

	"pgregory.net/rapid"
)

func TestOnlyInternetAddressesArePublic(t *testing.T) {
	for text, want := range map[string]bool{
		"203.0.113.7": true, "172.32.0.1": true, "2001:db8::1": true,
		"127.0.0.1": false, "127.9.9.9": false, "10.1.2.3": false, "172.16.0.1": false, "192.168.1.1": false, "169.254.1.1": false,
		"100.64.0.1": false, "0.0.0.0": false, "0.1.2.3": false, "224.0.0.1": false, "255.255.255.255": false,
		"::": false, "::1": false, "fe80::1%eth0": false, "fd00::1": false, "fec0::1": false, "::127.0.0.1": false, "ff02::1": false,
	} {
		if got := Public(netip.MustParseAddr(text)); got != want {
			t.Errorf("Public(%s) = %v", text, got)
		}
	}
}

func TestAnAddressInsideIPv6IsJudgedAsItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := rapid.SliceOfN(rapid.Byte(), 4, 4).Draw(t, "address")
		plain := netip.AddrFrom4([4]byte(b))
		for _, wrapped := range [][16]byte{plain.As16(), {1: 0x64, 0xff, 0x9b, 12: b[0], b[1], b[2], b[3]}, {0x20, 0x02, b[0], b[1], b[2], b[3]}} {
			if addr := netip.AddrFrom16(wrapped); Public(addr) != Public(plain) {
				t.Fatalf("%s and %s are judged differently", addr, plain)
			}
		}
	})
}

func TestAllowedHostsPass(t *testing.T) {
	g := New([]string{"ERP.test", "crm.test:8080", "10.1.0.0/16", "[::1]"})
	for _, c := range []struct {
		host, port, addr string
		want             bool
	}{
		{"erp.test.", "80", "10.9.9.9", true}, {"x.erp.test", "80", "10.9.9.9", false},
		{"crm.test", "8080", "10.9.9.9", true}, {"crm.test", "80", "10.9.9.9", false},
		{"any.test", "80", "10.1.2.3", true}, {"::1", "80", "::1", true},
		{"any.test", "80", "127.0.0.1", false}, {"any.test", "80", "203.0.113.7", true},
	} {
		if err := g.Check(c.host, c.port, netip.MustParseAddr(c.addr)); (err == nil) != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
