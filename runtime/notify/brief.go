package notify

import (
	"strings"
	"unicode"

	"pinflow/engine/record"
)

// What is left of a message, in bytes. With JSON's escapes and a card around it, the whole stays under Teams' 28 KB.
const (
	briefTitle = 140
	briefText  = 2000
	briefError = 2800
	briefFacts = 10
	briefLabel = 40
	briefValue = 200
	briefLink  = 1000
)

// Brief gives as much of a message as people read at a glance, without control characters. The link leads to the rest.
func (m *Message) Brief() Message {
	brief := *m
	brief.Title, brief.LinkText = line(m.Title, briefTitle), line(m.LinkText, briefLabel)
	brief.Text, brief.Error = lines(m.Text, briefText), lines(m.Error, briefError)
	if brief.Title == "" {
		brief.Title = "Pinflow"
	}
	if brief.LinkText == "" {
		brief.LinkText = "Open in Pinflow"
	}
	if len(m.Link) > briefLink {
		brief.Link = ""
	}
	brief.Facts = nil
	for _, fact := range m.Facts {
		if fact = (Fact{line(fact.Label, briefLabel), line(fact.Value, briefValue)}); fact.Value != "" && len(brief.Facts) < briefFacts {
			brief.Facts = append(brief.Facts, fact)
		}
	}
	return brief
}

func lines(text string, limit int) string {
	return strings.TrimSpace(strings.Map(func(c rune) rune {
		switch {
		case c == '\r':
			return -1
		case c != '\n' && unicode.IsControl(c):
			return ' '
		}
		return c
	}, record.Cut(text, limit)))
}

func line(text string, limit int) string {
	return strings.Join(strings.Fields(lines(text, limit)), " ")
}
