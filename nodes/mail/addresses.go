package mail

import (
	"errors"
	"fmt"
	netmail "net/mail"
	"regexp"
	"strings"
	"unicode"

	"pinflow/engine/expression"
	"pinflow/engine/record"
)

const (
	maxRecipients   = 100
	maxAddressBytes = 254
	// maxHeaderText keeps a text without spaces, which cannot be folded, within a mail's longest line.
	maxHeaderText = 250
)

// listEntry is the text between commas, semicolons and line breaks that are not in quotes.
var listEntry = regexp.MustCompile(`(?:"(?:[^"\\]|\\.)*"|[^,;\r\n])+`)

// addresses gives those that a From or To names. The list is taken apart while marks stand for
// the record's values, so a value is a name, a part of an address or one address, and never more.
func addresses(text expression.Text, scope *expression.Scope) ([]*netmail.Address, error) {
	var marked []string
	list, err := text.Fill(func(dst []byte, i int) ([]byte, error) {
		part := text.Parts()[i]
		value, err := part.Eval(scope)
		if part.FromRecord() {
			mark := fmt.Sprintf("\ue000%d\ue001", i)
			marked, value = append(marked, mark, strings.TrimSpace(value)), mark
		}
		return append(dst, value...), err
	})
	if err != nil {
		return nil, err
	}
	return parseList(string(list), strings.NewReplacer(marked...))
}

func parseList(list string, values *strings.Replacer) (found []*netmail.Address, err error) {
	for _, entry := range listEntry.FindAllString(list, -1) {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		address := parseEntry(entry, values)
		if address == nil {
			return nil, fmt.Errorf("%q is not one mail address", oneLine(values.Replace(entry)))
		}
		found = append(found, address)
	}
	switch {
	case len(found) == 0:
		return nil, errors.New("there is no mail address")
	case len(found) > maxRecipients:
		return nil, fmt.Errorf("a mail can have %d recipients at most", maxRecipients)
	}
	return found, nil
}

func parseEntry(entry string, values *strings.Replacer) *netmail.Address {
	address, err := netmail.ParseAddress(entry)
	switch {
	case err == nil:
		address.Name, address.Address = values.Replace(address.Name), values.Replace(address.Address)
	case strings.Contains(entry, "@"):
		return nil
	default:
		// The record gives the address. If the designer has put a name before it, that stays a name.
		name, mailbox, named := strings.Cut(strings.TrimSuffix(entry, ">"), "<")
		if !named {
			mailbox = entry
		}
		if address, err = netmail.ParseAddress(values.Replace(mailbox)); err != nil {
			return nil
		}
		if named {
			address.Name = values.Replace(strings.Trim(name, ` "`))
		}
	}
	if !isBare(address.Address) {
		return nil
	}
	address.Name = oneLine(address.Name)
	return address
}

// isBare reports whether a text is an address and nothing else.
func isBare(text string) bool {
	parsed, err := netmail.ParseAddress(text)
	return err == nil && parsed.Address == text && len(text) <= maxAddressBytes
}

// oneLine makes a text fit for a header.
func oneLine(text string) string {
	words := strings.FieldsFunc(record.Cut(text, maxHeaderText), func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) })
	return strings.Join(words, " ")
}
