// Package mask takes the values out of an error's text, so that what is left names its cause.
package mask

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// longestRead and longestLine bound the work and the result.
	longestRead, longestLine = 1000, 240
	// A word of this length is no word of any language.
	longestWord = 32
)

// explaining are the keys of a JSON answer whose values say what went wrong, and so stay.
var explaining = map[string]bool{
	"error": true, "errors": true, "message": true, "msg": true, "code": true, "type": true,
	"title": true, "detail": true, "reason": true, "description": true, "error_description": true,
}

// credentialWords are followed by a credential.
var credentialWords = map[string]bool{
	"bearer": true, "basic": true, "token": true, "password": true, "secret": true, "key": true, "apikey": true, "api_key": true,
}

// Line gives the first line of a text with quoted text, numbers, ids, addresses and credentials
// replaced. An HTTP status stays, as in "503:", and so do the keys of a JSON answer and its message.
func Line(text string) string {
	line, rest, _ := strings.Cut(text[:min(len(text), longestRead)], "\n")
	if strings.HasSuffix(strings.TrimSpace(line), "{") {
		line = strings.Join(strings.Fields(line+rest), " ") // an indented JSON answer
	}
	var masked strings.Builder
	write(&masked, strings.ToValidUTF8(line, ""))
	if masked.Len() > longestLine {
		return strings.ToValidUTF8(masked.String()[:longestLine], "") + "…"
	}
	return strings.TrimSpace(masked.String())
}

func write(out *strings.Builder, text string) {
	var key, previous string
	for text != "" {
		c, size := utf8.DecodeRuneInString(text)
		switch {
		case c == '"' || c == '\'' || c == '`':
			var inside string
			inside, text = cutQuoted(text)
			isKey := strings.HasPrefix(strings.TrimLeft(text, " "), ":") && inObject(out.String())
			out.WriteRune(c)
			if isKey || explaining[key] {
				write(out, strings.ReplaceAll(inside, `\"`, `'`))
			} else {
				out.WriteString("…")
			}
			out.WriteRune(c)
			if key, previous = "", ""; isKey {
				key = strings.ToLower(inside)
			}
		case unicode.IsLetter(c) || unicode.IsDigit(c):
			word := text[:wordLength(text)]
			text = text[len(word):]
			out.WriteString(replacement(word, previous, text))
			previous = strings.ToLower(word) + text[:min(len(text), 1)]
		default:
			out.WriteRune(c)
			text = text[size:]
		}
	}
}

func inObject(before string) bool {
	before = strings.TrimRight(before, " ")
	return strings.HasSuffix(before, "{") || strings.HasSuffix(before, ",")
}

// cutQuoted splits a text that starts with a quote. One that is never closed runs to the end.
func cutQuoted(text string) (inside, rest string) {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return text[1:i], text[i+1:]
		}
	}
	return text[1:], ""
}

// wordLength takes in the marks that join the parts of one value, such as an address or a date.
func wordLength(text string) int {
	ends := " \t\r\"`,;(){}[]<>="
	if before, _, isURL := strings.Cut(text, "://"); isURL && !strings.ContainsAny(before, ends) {
		ends = " \t\r\"`<>"
	}
	if end := strings.IndexAny(text, ends); end >= 0 {
		text = text[:end]
	}
	return len(strings.TrimRight(text, ".:!?',)"))
}

// replacement judges a word by itself, the word before it with its next character, and the text after it.
func replacement(word, previous, after string) string {
	digits := strings.ContainsFunc(word, unicode.IsDigit)
	name, separator := strings.TrimRight(previous, " :="), strings.TrimLeftFunc(previous, func(c rune) bool { return !strings.ContainsRune(" :=", c) })
	switch {
	case strings.Contains(word, "://"):
		return "<url>"
	case strings.Contains(word, "@"):
		return "<email>"
	case credentialWords[name] && (separator != " " || name == "bearer" || name == "basic"):
		return "<secret>"
	case len(word) == 3 && strings.Trim(word, "0123456789") == "" && strings.HasPrefix(after, ": ") && strings.HasSuffix(previous, "exception:"):
		return word
	case digits && !strings.ContainsFunc(word, unicode.IsLetter):
		return "<n>"
	case digits:
		return "<id>"
	case len(word) >= longestWord && !strings.HasSuffix(word, "Exception") && !strings.ContainsFunc(word, isBeyondASCII):
		return "<secret>"
	}
	return word
}

func isBeyondASCII(c rune) bool { return c > unicode.MaxASCII }
