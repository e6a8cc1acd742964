package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

func steersTerminal(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }

// escapeWith replaces each character that could steer a terminal or fake a line.
func escapeWith(text string, escape func(rune) string) string {
	var shown strings.Builder
	for _, r := range text {
		if steersTerminal(r) {
			shown.WriteString(escape(r))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// escaped gives text as one line, with such characters as \n and \x1b.
func escaped(text string) string {
	return escapeWith(text, func(r rune) string { return strings.Trim(strconv.QuoteRune(r), "'") })
}

// escapedJSON gives JSON of the same value. Only its strings can hold such characters, apart from line breaks.
func escapedJSON(text string) string {
	return escapeWith(text, func(r rune) string {
		if r == '\n' {
			return "\n"
		}
		return fmt.Sprintf(`\u%04x`, r)
	})
}

func printJSON(value any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := fmt.Print(escapedJSON(text.String()))
	return err
}

func newTable() *tabwriter.Writer { return tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0) }

// printBlock indents a text under a heading, so that none of its lines can pass for the command's own.
func printBlock(heading, text string) {
	if text == "" {
		return
	}
	fmt.Printf("\n%s\n", heading)
	for line := range strings.Lines(text) {
		fmt.Println("  " + escaped(strings.TrimSuffix(line, "\n")))
	}
}
