package mask

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestLineKeepsTheCauseAndNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"HttpRequestException: 503: ServiceUnavailable: try in 12 s\ncause": "HttpRequestException: 503: ServiceUnavailable: try in <n> s",
		"FlowException: order 404: can't find 'Red shoes', or A-17.":        "FlowException: order <n>: can't find '…', or <id>.",
		"X: mail to a.b@example.com at 2027-01-05T10:00:00Z failed":         "X: mail to <email> at <id> failed",
		"X: calling https://example.com/a?key=abc,d: refused (10.0.0.1:80)": "X: calling <url>: refused (<n>)",
		"X: Bearer abcdef, password=open and the token expired":             "X: Bearer <secret>, password=<secret> and the token expired",
		"X: " + strings.Repeat("aB", 20):                                    "X: <secret>",
		`X: {"error":"no sku \"red\" in 7","name":"Red","id":12}`:           `X: {"error":"no sku '…' in <n>","name":"…","id":<n>}`,
		"X: {\n  \"message\": \"too late\",\n  \"city\": \"Köln\"\n}":       `X: { "message": "too late", "city": "…" }`,
		`X: open "Red shoes": no such file`:                                 `X: open "…": no such file`,
		`X: "never closed`:                                                  `X: "…"`,
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q)\n got %s\nwant %s", text, got, want)
		}
	}
}

func FuzzLineIsShortText(f *testing.F) {
	f.Add(`X: {"error":"` + strings.Repeat("ü ", 2000))
	f.Add("'\\")
	f.Fuzz(func(t *testing.T, text string) {
		if got := Line(text); len(got) > longestLine+len("…") || !utf8.ValidString(got) || strings.Contains(got, "\n") {
			t.Errorf("got %q", got)
		}
	})
}
