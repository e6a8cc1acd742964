package cli

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
)

// tlsFlags make a server speak HTTPS.
type tlsFlags struct {
	Cert string `name:"tls-cert" and:"tls" placeholder:"FILE" help:"Serve HTTPS with this certificate (PEM), followed by its chain."`
	Key  string `name:"tls-key" and:"tls" placeholder:"FILE" help:"The certificate's private key (PEM)."`

	// config is nil for plain HTTP.
	config *tls.Config
}

func (f *tlsFlags) load() error {
	if f.Cert == "" && f.Key == "" {
		return nil
	}
	certificate, err := tls.LoadX509KeyPair(f.Cert, f.Key)
	if err != nil {
		return wrongCall("--tls-cert and --tls-key cannot be used: %w", err)
	}
	f.config = &tls.Config{Certificates: []tls.Certificate{certificate}}
	return nil
}

// hosts gives the names that the certificate is for.
func (f *tlsFlags) hosts() []string {
	if f.config == nil {
		return nil
	}
	return f.config.Certificates[0].Leaf.DNSNames
}

func scheme(config *tls.Config) string {
	if config == nil {
		return "http://"
	}
	return "https://"
}

// trusting gives a client that trusts only the certificates in a file, or without one those of the system.
func trusting(file string) (*http.Client, error) {
	if file == "" {
		return http.DefaultClient, nil
	}
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, wrongCall("--ca-cert cannot be read: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, wrongCall("--ca-cert: %s holds no certificate in PEM form", file)
	}
	return &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}}}, nil
}
