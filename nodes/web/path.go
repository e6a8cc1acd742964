package web

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Prefix is where the router serves.
const Prefix = "/in/"

var parameterPart = regexp.MustCompile(`^\{([A-Za-z_][\w-]*)\}$`)

// pattern is a Path, split at its slashes.
type pattern []segment

type segment struct {
	// text is the parameter's name, or what the segment must be.
	text      string
	parameter bool
}

func parsePattern(path string) (pattern, error) {
	var p pattern
	for part := range strings.SplitSeq(strings.Trim(path, "/"), "/") {
		s := segment{text: part}
		switch name := parameterPart.FindStringSubmatch(part); {
		case name != nil:
			s = segment{text: name[1], parameter: true}
			if slices.Contains(p, s) {
				return nil, fmt.Errorf("the parameter %s is there twice", part)
			}
		case part == "" || part == "." || part == "..":
			return nil, errors.New("each part of the path needs a name, as in orders/{id}")
		case strings.ContainsAny(part, "{}"):
			return nil, fmt.Errorf("%q is no parameter: one is a name in braces and fills a whole part, as in orders/{id}", part)
		case strings.ContainsAny(part, "?#"):
			return nil, errors.New("the path cannot hold ? or #; a caller's query is in meta.query")
		}
		p = append(p, s)
	}
	return p, nil
}

// address is the same for patterns that match the same requests.
func (p pattern) address() string {
	parts := make([]string, len(p))
	for i, s := range p {
		if parts[i] = s.text; s.parameter {
			parts[i] = "{}"
		}
	}
	return Prefix + strings.Join(parts, "/")
}

func (p pattern) literal() bool {
	return !slices.ContainsFunc(p, func(s segment) bool { return s.parameter })
}

func (p pattern) matches(parts []string) bool {
	return slices.EqualFunc(p, parts, func(s segment, part string) bool {
		return s.parameter && part != "" || !s.parameter && s.text == part
	})
}

// compare puts the pattern first that has a literal where the other has its first differing parameter.
func (p pattern) compare(other pattern) int {
	return slices.CompareFunc(p, other, func(a, b segment) int {
		switch {
		case a.parameter == b.parameter:
			return 0
		case a.parameter:
			return 1
		default:
			return -1
		}
	})
}
