package connection

import (
	"crypto/x509"
	"encoding/base64"
	"errors"
	"regexp"
	"strings"
)

// encoding/pem needs the line breaks, which a paste into a one-line field loses.
var certificate = regexp.MustCompile(`-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----`)

// Authorities reads certificates in PEM form. For an empty text it gives nil, which means the system's.
func Authorities(pem string) (*x509.CertPool, error) {
	if strings.TrimSpace(pem) == "" {
		return nil, nil
	}
	found := certificate.FindAllStringSubmatch(pem, -1)
	if found == nil {
		return nil, errors.New("paste the certificate itself, from -----BEGIN CERTIFICATE----- to -----END CERTIFICATE-----")
	}
	pool := x509.NewCertPool()
	for _, block := range found {
		// What does not decode does not parse either.
		der, _ := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(block[1]), ""))
		parsed, err := x509.ParseCertificate(der)
		if err != nil {
			return nil, errors.New("the certificate is damaged; copy it again")
		}
		pool.AddCert(parsed)
	}
	return pool, nil
}
