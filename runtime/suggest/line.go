package suggest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/runtime/mask"
	"pinflow/runtime/store"
)

// knownCauses are the only words of a message that may be repeated.
var knownCauses = []string{
	"connection refused", "connection reset", "connection was closed", "broken pipe", "no such host", "no route to host",
	"network is unreachable", "did not answer", "timeout", "timed out", "certificate", "rate limit", "too many requests", "quota",
	"unavailable", "try again", "busy", "locked", "deadlock", "unauthorized", "forbidden", "not found", "invalid", "duplicate",
	"no space left", "permission denied", "read-only file system", "no such file", "too many open files", "is missing or null", "not JSON",
}

// lineOf names a failure's kind. A message can quote the record or an answer in plain words, which no mask
// can tell from its own. So none of it is copied: the line is built from the type, the status, known causes,
// and the message of a Throw as it is written in the flow.
func lineOf(failure *record.Error, thrown string) string {
	if failure.Status != 0 {
		line, name := fmt.Sprintf("%s: %d: ", failure.Type, failure.Status), strings.ReplaceAll(http.StatusText(failure.Status), " ", "")
		switch {
		case failure.Type == record.TypeCircuitOpen:
			return line + name + ": circuit open"
		case strings.Contains(failure.Message, ": "+name+":"):
			return line + name
		}
		return line + "…" // the code of another protocol
	}
	if written := literalPart(thrown); strings.Trim(strings.ReplaceAll(written, unknownValue, ""), " :") != "" {
		return failure.Type + ": " + written
	}
	first, _, _ := strings.Cut(strings.ToLower(failure.Message), "\n")
	for _, cause := range knownCauses {
		if strings.Contains(first, strings.ToLower(cause)) {
			return failure.Type + ": … " + cause + " …"
		}
	}
	return failure.Type + ": …"
}

const unknownValue = "<value>"

// literalPart masks a text of the flow, with a placeholder for each expression.
func literalPart(text string) string {
	// The mask keeps a status that follows an exception's name.
	const lead = "Exception: "
	written := lead
	for {
		before, _, found := strings.Cut(text, "{{")
		if written += before; !found {
			break
		}
		written, text = written+unknownValue, text[len(before):]
		length := expression.Length(text)
		if length == 0 {
			break
		}
		text = text[length:]
	}
	return strings.TrimSpace(strings.TrimPrefix(mask.Line(written), strings.TrimSpace(lead)))
}

// thrownMessages has the Message of each Throw node, by revision and node.
type thrownMessages map[int]map[string]string

// of gives the Message of the Throw that raised a failure, or nothing.
func (t thrownMessages) of(ctx context.Context, s *Suggester, x *store.Exchange) string {
	if x.Error.Type == record.TypeExpression {
		return ""
	}
	if t[x.Revision] == nil {
		t[x.Revision] = map[string]string{}
		revision, _ := s.Flows.Revision(ctx, x.Flow, x.Revision) // without it the line only says less
		if flow, _ := s.Catalogue.Read("", revision.Document); flow != nil {
			for _, node := range flow.Nodes {
				var config struct{ Message string }
				if node.Type == "throw" && json.Unmarshal(node.Config, &config) == nil {
					t[x.Revision][node.ID] = config.Message
				}
			}
		}
	}
	return t[x.Revision][x.Error.Node]
}
