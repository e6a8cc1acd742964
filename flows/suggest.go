package flows

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// suggestionBudget bounds the letters that one Read compares, so that thousands
// of broken wires among thousands of nodes still take linear time.
const suggestionBudget = 20_000_000

// suggester finds the name that a user most likely meant.
type suggester struct{ spent int }

// hint ends a message about an unknown name: the near name, else a short list of all of them.
func (s *suggester) hint(written string, known []string) string {
	if near := s.nearest(written, known); near != "" {
		return "; did you mean " + quoted(near) + "?"
	}
	if len(known) == 0 || len(known) > 20 {
		return ""
	}
	return "; use one of " + strings.Join(known, ", ")
}

func (s *suggester) nearest(written string, known []string) string {
	written = strings.ToLower(clip(written))
	best, bestDistance := "", 0
	for _, name := range known {
		if s.spent += (len(written) + 4) * (len(name) + 4); s.spent > suggestionBudget {
			return ""
		}
		lower := strings.ToLower(name)
		distance := levenshtein.ComputeDistance(written, lower)
		shorter := min(len(written), len(lower))
		isTypo := distance <= max(2, len(written)/3) && distance < shorter
		isPart := shorter >= 3 && (strings.Contains(lower, written) || strings.Contains(written, lower))
		if (distance == 0 || isTypo || isPart) && (best == "" || distance < bestDistance) {
			best, bestDistance = name, distance
		}
	}
	return best
}
