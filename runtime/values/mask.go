package values

import (
	"strings"

	"pinflow/flows"
)

// Mask stands where a credential was taken out.
const Mask = "***"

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
