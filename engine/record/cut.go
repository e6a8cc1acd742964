package record

import "strings"

// Cut shortens a text to at most limit bytes and an ellipsis, between two characters.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
