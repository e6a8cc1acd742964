// Package credential owns which names mark a credential. Saving a flow, a
// request's meta, redirects and error texts all go by this one list.
package credential

import (
	"slices"
	"strings"
	"unicode"
)

var (
	// marks end a word anywhere in the name, so that accesstoken counts and max_tokens does not.
	marks = []string{
		"token", "secret", "password", "passwd", "passphrase", "passcode", "pwd", "credential", "credentials", "auth", "authorization",
		"authentication", "cookie", "signature", "hmac", "jwt", "assertion", "session", "sessionid", "apikey", "accesskey",
	}
	wholeNames = []string{"sig", "pass", "appid"}
	// descriptions end a name that tells about a credential, as token_type does.
	descriptions = []string{"type", "method", "algorithm", "version", "timestamp", "expires", "url", "uri"}
	ordinaryKeys = []string{"idempotencykey", "dedupekey", "partitionkey", "routingkey", "sortkey", "cachekey", "publickey", "eventkey", "orderkey"}
)

// Named reports whether the name of a header, query parameter or setting says that its value proves who is calling.
func Named(name string) bool {
	switch name { // nearly every request has these
	case "Accept", "Accept-Encoding", "Accept-Language", "Connection", "Content-Length", "Content-Type", "Idempotency-Key", "User-Agent":
		return false
	}
	words := wordsOf(name)
	if len(words) == 0 || slices.Contains(descriptions, words[len(words)-1]) {
		return false
	}
	whole := strings.Join(words, "")
	if endsIn(whole, ordinaryKeys) {
		return false
	}
	return strings.HasSuffix(whole, "key") || slices.Contains(wholeNames, whole) || endsIn(whole, marks) ||
		slices.ContainsFunc(words, func(word string) bool { return endsIn(word, marks) })
}

func endsIn(text string, ends []string) bool {
	return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(text, end) })
}

// wordsOf cuts a name at all that is no letter and between the humps of camel case, and lowers it.
func wordsOf(name string) []string {
	var spaced strings.Builder
	var before rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(before) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		before = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}
