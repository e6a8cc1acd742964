package web

import (
	"regexp"
	"strings"

	"pinflow/engine/jsonedit"
)

var (
	// An address and a quoted value may hold commas and semicolons (RFC 8288).
	linkValue     = regexp.MustCompile(`<([^>]*)>((?:"(?:[^"\\]|\\.)*"|[^,"])*)`)
	linkParameter = regexp.MustCompile(`;\s*([^\s;=]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^\s;]*)`)
	queryValue    = regexp.MustCompile(`[?&][^=&#]+=[^&#]*`)
)

// appendLinks writes a Link header as an object that has the first address of each relation.
// It masks the query parameters whose names are hidden.
func appendLinks(dst []byte, header string, hidden func(name string) bool) []byte {
	dst = append(dst, '{')
	seen := map[string]bool{}
	for _, link := range linkValue.FindAllStringSubmatch(header, -1) {
		address := queryValue.ReplaceAllStringFunc(link[1], func(pair string) string {
			if name, _, _ := strings.Cut(pair, "="); hidden(name[1:]) {
				return name + "=***"
			}
			return pair
		})
		for _, relation := range relationsIn(link[2]) {
			if !seen[relation] {
				seen[relation], dst = true, jsonedit.AppendString(appendKey(dst, relation), address)
			}
		}
	}
	return append(dst, '}')
}

func relationsIn(parameters string) []string {
	// Each relation repeats the address, so a header must not name thousands.
	const most = 8
	for _, parameter := range linkParameter.FindAllStringSubmatch(parameters, -1) {
		if strings.EqualFold(parameter[1], "rel") {
			relations := strings.Fields(strings.ToLower(strings.Trim(parameter[2], `"'`)))
			return relations[:min(len(relations), most)]
		}
	}
	return nil
}
