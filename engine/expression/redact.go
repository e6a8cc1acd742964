package expression

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"pinflow/engine/jsonedit"
)

const (
	mask = "***"
	// A secret of up to shortSecret bytes is hidden only as a whole word, or it would riddle every number and word.
	shortSecret = 3
)

// Conceal has Redact take a secret out of texts, as it does with those that expressions have read.
func (s *Scope) Conceal(secret string) {
	if secret != "" && !slices.Contains(s.concealed, secret) {
		s.concealed = append(s.concealed, secret)
	}
}

// ConcealAs conceals all that another scope does.
func (s *Scope) ConcealAs(other *Scope) {
	// A forked hop starts with its parent's list, and both only add to it.
	shared := 0
	for shared < min(len(s.concealed), len(other.concealed)) && s.concealed[shared] == other.concealed[shared] {
		shared++
	}
	if shared == len(s.concealed) {
		s.concealed = slices.Clip(other.concealed)
		return
	}
	for _, secret := range other.concealed[shared:] {
		s.Conceal(secret)
	}
}

// Redact replaces each concealed secret by ***, also where it is escaped for a URL or JSON.
func (s *Scope) Redact(text string) string {
	if len(s.concealed) == 0 {
		return text
	}
	// All places are marked first: replacing one secret could leave part of another that overlaps it.
	hidden := make([]bool, len(text))
	for _, secret := range s.concealed {
		for _, form := range escapedForms(secret) {
			markAll(hidden, text, form)
		}
	}
	var redacted strings.Builder
	for i, hide := range hidden {
		if !hide {
			redacted.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			redacted.WriteString(mask)
		}
	}
	return redacted.String()
}

func markAll(hidden []bool, text, form string) {
	for from := 0; ; {
		at := strings.Index(text[from:], form)
		if at < 0 {
			return
		}
		from += at + len(form)
		if len(form) <= shortSecret && (inWord(text, from-len(form)-1) || inWord(text, from)) {
			continue
		}
		for i := from - len(form); i < from; i++ {
			hidden[i] = true
		}
	}
}

func inWord(text string, at int) bool {
	return at >= 0 && at < len(text) && text[at] < utf8.RuneSelf && unicode.In(rune(text[at]), unicode.Letter, unicode.Digit)
}

func escapedForms(secret string) []string {
	inside := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	query, inJSON := url.QueryEscape(secret), inside(string(jsonedit.AppendString(nil, secret)))
	htmlSafe, _ := json.Marshal(secret)
	return []string{
		secret, query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(secret),
		(&url.URL{Path: secret}).EscapedPath(), url.User(secret).String(),
		inJSON, strings.ReplaceAll(inJSON, "/", `\/`), inside(string(htmlSafe)), inside(strconv.Quote(secret)),
	}
}
