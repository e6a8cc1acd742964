package values

import (
	"strings"

	"pinflow/flows"
)

// Mask stands where a credential was taken out.
const Mask = "***"

// Seal encrypts a text for a document that keeps its own credentials. Only the same owner opens it.
func (v *Values) Seal(owner string, plain []byte) []byte {
	return v.sealer.aead.Seal(nil, nil, plain, label(owner, Binding{}))
}

// Unseal fails if the text was sealed under another key.
func (v *Values) Unseal(owner string, sealed []byte) ([]byte, error) {
	return v.sealer.aead.Open(nil, nil, sealed, label(owner, Binding{}))
}

// MaskURL gives a URL with a Mask for each credential in it, and those credentials.
func MaskURL(address string) (masked string, credentials []string) {
	var shown strings.Builder
	end := 0
	for _, found := range credentialsIn(address, flows.SecretURL) {
		shown.WriteString(address[end:found.start] + Mask)
		credentials, end = append(credentials, found.value), found.end
	}
	return shown.String() + address[end:], credentials
}
