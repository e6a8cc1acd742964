package web

import (
	"regexp"
	"strings"
)

var (
	credentialName = regexp.MustCompile(`authoriz|authentic|auth($|[-_])|token|secret|passw|cookie|credential|signature|hmac|jwt|assertion|session|key$|^sig$`)
	ordinaryName   = regexp.MustCompile(`idempotency|(dedupe|partition|routing|sort|cache|public|event|order)[-_]?key$`)
)

// isCredential reports whether the name of a header or query parameter says that its value proves who is calling.
func isCredential(name string) bool {
	switch name {
	case "Accept", "Accept-Encoding", "Accept-Language", "Connection", "Content-Length", "Content-Type", "Idempotency-Key", "User-Agent":
		return false
	}
	name = strings.ToLower(name)
	return credentialName.MatchString(name) && !ordinaryName.MatchString(name)
}
