package editor

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// PublicURL is where browsers reach a server that stands behind a proxy. The zero value says that there is none.
type PublicURL struct {
	// origin is spelled as in a browser's Origin header.
	origin, host string
	// path is empty, or such as "/pinflow".
	path string
}

var (
	plainPath = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*$`)
	// Under one of the server's own paths, nobody could tell whether a proxy has taken the prefix off.
	ownPath     = regexp.MustCompile(`^/(api|in|assets|metrics|healthz|readyz)(/|$)`)
	defaultPort = map[string]string{"http": ":80", "https": ":443"}
)

// ParsePublicURL reads a URL such as https://example.com/pinflow. Its errors read on from the setting's name.
func ParsePublicURL(text string) (PublicURL, error) {
	if text == "" {
		return PublicURL{}, nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || defaultPort[u.Scheme] == "" {
		return PublicURL{}, errors.New("must start with http:// or https:// and name a host")
	}
	path := strings.TrimSuffix(u.EscapedPath(), "/")
	switch {
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return PublicURL{}, errors.New("cannot have a user, a query or a fragment")
	case !plainPath.MatchString(path):
		return PublicURL{}, errors.New("can have only letters, digits and - _ . ~ in the parts of its path")
	case ownPath.MatchString(path):
		return PublicURL{}, fmt.Errorf("cannot have a path that starts with %s, which the server uses itself", ownPath.FindString(path))
	}
	origin := u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort[u.Scheme])
	return PublicURL{origin: origin, host: u.Hostname(), path: path}, nil
}

// String gives the URL without a final slash.
func (p PublicURL) String() string { return p.origin + p.path }

// address knows how browsers reach this server.
type address struct {
	public PublicURL
	hosts  []string
	sites  *http.CrossOriginProtection
}

func newAddress(public PublicURL, hosts []string) *address {
	a := &address{public: public, hosts: append([]string{"localhost", public.host}, hosts...), sites: http.NewCrossOriginProtection()}
	if public.origin != "" {
		_ = a.sites.AddTrustedOrigin(public.origin) // it was parsed before
	}
	return a
}

// checkHost refuses a name that another site may have pointed at this machine, which would make its pages the same origin.
func (a *address) checkHost(r *http.Request) error {
	host := strings.ToLower(strings.TrimSuffix((&url.URL{Host: r.Host}).Hostname(), "."))
	_, notAnIP := netip.ParseAddr(host)
	known := slices.ContainsFunc(a.hosts, func(own string) bool { return strings.EqualFold(own, host) })
	if notAnIP == nil || known || strings.HasSuffix(host, ".localhost") {
		return nil
	}
	return fmt.Errorf("the editor is not served under the name %q; to allow it, start the server with --public-url set to the address that you open", host)
}

// checkBrowser refuses what another site's page sends. It takes each request for a POST,
// since a WebSocket starts as a GET, and no other site has any business reading either.
func (a *address) checkBrowser(r *http.Request) error {
	if err := a.checkHost(r); err != nil {
		return err
	}
	if a.sites.Check(&http.Request{Method: http.MethodPost, Host: r.Host, URL: r.URL, Header: r.Header}) != nil {
		return errors.New("the request comes from another site's page; if it is the editor behind a proxy, start the server with --public-url set to the address that you open")
	}
	return nil
}

// editorURL gives where others find the editor: under the public URL, or else where the caller found it.
func (a *address) editorURL(r *http.Request) string {
	scheme := "http://"
	if r.TLS != nil {
		scheme = "https://"
	}
	return cmp.Or(a.public.String(), r.Header.Get("Origin"), scheme+r.Host)
}

// cookie gives the session cookie without its value.
func (a *address) cookie(r *http.Request) http.Cookie {
	// Browsers share cookies among a host's ports, so each address has a name of its own.
	sum := sha256.Sum256([]byte(a.public.String() + " " + r.Host))
	origin := r.Header.Get("Origin")
	if origin == "" {
		origin = a.public.origin
	}
	return http.Cookie{
		Name: "pinflow-" + hex.EncodeToString(sum[:4]),
		// Only the API needs it, so it never travels to a flow under /in/.
		Path:     a.public.path + "/api",
		Secure:   r.TLS != nil || strings.HasPrefix(origin, "https://"),
		HttpOnly: true,
		SameSite: http.SameSiteStrictMode,
	}
}

// source gives the network that a request comes from. Only a proxy on a private network is believed about that.
func (a *address) source(r *http.Request) string {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	from := peer.Addr().Unmap()
	if a.public.origin != "" && (from.IsLoopback() || from.IsPrivate()) {
		hops := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
		if last, err := netip.ParseAddr(strings.TrimSpace(hops[strings.LastIndex(hops, ",")+1:])); err == nil {
			from = last.Unmap()
		}
	}
	if network, err := from.Prefix(64); err == nil && from.Is6() {
		return network.String() // one machine has all of it
	}
	return from.String()
}
